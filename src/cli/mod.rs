//! The command-line interface, with one module per command.

mod batch;
mod check;
mod console;
mod count;
mod demo;
mod design;
mod error;
mod evaluate;
mod fail_on;
mod init;
mod inline_design;
mod mageck_compat;
mod mageck_report;
mod maude;
mod mle;
mod output_prefix;
mod pair_guides;
mod pathway;
mod project_args;
mod report;
mod rra;
mod run;
mod simulate;
mod simulation_values;
mod slurm;
mod slurm_task;
mod value_enums;
mod value_parsers;
mod verdict_command;
mod watch;
mod workbench;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::parser::ValueSource;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use error::{CommandResult, UsageError, build_write_error};

/// More threads give little speedup, and would take cores from other users of a shared node.
const MAX_DEFAULT_THREAD_COUNT: usize = 16;

/// A terminal workbench for pooled CRISPR screens
///
/// Without a command, guidewatch watches a project directory, counts guides as reads arrive, refits when files
/// change, and displays the results. Try `guidewatch demo`.
#[derive(Parser)]
#[command(
    name = "guidewatch",
    version,
    disable_version_flag = true,
    max_term_width = 110,
    override_usage = "guidewatch [DIR] [OPTIONS]\n       guidewatch <COMMAND> [OPTIONS]"
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    workbench: workbench::WorkbenchArgs,
    /// Number of threads [default: the available cores, at most 16 outside Slurm]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print version
    #[arg(short = 'V', visible_short_alias = 'v', long, action = clap::ArgAction::Version)]
    version: Option<bool>,
}

#[derive(Subcommand)]
enum Command {
    /// Open the workbench on a simulated sequencing run
    Demo(demo::DemoArgs),
    /// Generate configuration files from the contents of a directory
    Init(init::InitArgs),
    /// Validate a project, using only the first reads of each file
    Check(check::CheckArgs),
    /// Compute a project's results non-interactively
    Run(run::RunArgs),
    /// Write a self-contained HTML report
    Report(report::ReportArgs),
    /// Fit MAUDE to a count table
    Maude(maude::MaudeArgs),
    /// Fit MAGeCK-MLE, with the flags and outputs of `mageck mle`
    Mle(mle::MleArgs),
    /// Rank genes by robust rank aggregation, with the flags and outputs of `mageck test`
    Test(rra::TestArgs),
    /// Count guides, with the flags and outputs of `mageck count`
    Count(Box<count::CountArgs>),
    /// Test gene sets, with the flags and outputs of `mageck pathway`
    Pathway(pathway::PathwayArgs),
    /// Write a synthetic project and its true effects
    Simulate(simulate::SimulateArgs),
    /// Compare bin layouts before a sort
    Design(design::DesignArgs),
    /// Apply the MAUDE paper's evaluation criteria to a sorting screen
    Evaluate(evaluate::EvaluateArgs),
    /// Print a shell completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page, or write one page per command into a directory
    Man { directory: Option<PathBuf> },
    #[command(hide = true)]
    SlurmTask(slurm_task::SlurmTaskArgs),
    #[command(hide = true)]
    Plot {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<std::ffi::OsString>,
    },
}

impl Command {
    fn is_long_running(&self) -> bool {
        matches!(self, Self::Demo(_) | Self::Run(run::RunArgs { watch: true, .. }))
    }
}

/// The standard library respects the affinity mask and the cgroup, but not every cluster sets those.
fn get_default_thread_count() -> usize {
    let limit = crate::slurm::get_allocated_cpu_count().map_or(MAX_DEFAULT_THREAD_COUNT, NonZero::get);
    std::thread::available_parallelism().map_or(1, NonZero::get).min(limit)
}

fn build_command() -> clap::Command {
    Cli::command()
        .mut_subcommand("mle", mle::add_unsupported_flags)
        .mut_subcommand("test", |test| mageck_compat::add_unsupported_flags(test, rra::UNSUPPORTED_FLAGS))
}

/// Returns whether an argument of the workbench precedes a command, which would silently ignore it.
fn has_argument_before_command(matches: &clap::ArgMatches) -> bool {
    let is_given = |argument: &clap::Arg| {
        !argument.is_global_set() && matches.value_source(argument.get_id().as_str()) == Some(ValueSource::CommandLine)
    };
    matches.subcommand().is_some() && Cli::command().get_arguments().any(is_given)
}

fn configure_thread_pool(cli: &Cli) {
    let thread_count = cli.threads.map_or_else(get_default_thread_count, usize::from);
    let mut builder = rayon::ThreadPoolBuilder::new().num_threads(thread_count);
    // The main thread of a batch command joins the pool, which avoids waking a worker for each small step.
    if !cli.command.as_ref().is_none_or(Command::is_long_running) {
        builder = builder.use_current_thread();
    }
    _ = builder.build_global();
}

fn print_completions(shell: clap_complete::Shell) -> CommandResult {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "guidewatch", &mut script);
    console::print_bytes(&script)
}

fn print_man_page() -> CommandResult {
    let mut page = Vec::new();
    _ = clap_mangen::Man::new(Cli::command()).render(&mut page);
    console::print_bytes(&page)
}

fn write_man_pages(directory: &Path) -> CommandResult {
    crate::disk::create_directory_tree(directory)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), directory))
        .map_err(|error| build_write_error(directory, error))
}

fn dispatch_command(matches: &clap::ArgMatches) -> CommandResult {
    let cli = Cli::from_arg_matches(matches).unwrap_or_else(|error| error.exit());
    if has_argument_before_command(matches) {
        return Err(UsageError::ArgumentBeforeCommand.into());
    }
    configure_thread_pool(&cli);
    let Some(command) = cli.command else { return cli.workbench.run_command() };
    match command {
        Command::Demo(arguments) => arguments.run_command(),
        Command::Init(arguments) => arguments.run_command(),
        Command::Check(arguments) => arguments.run_command(),
        Command::Run(arguments) => arguments.run_command(cli.threads),
        Command::Report(arguments) => arguments.run_command(),
        Command::Maude(arguments) => arguments.run_command(),
        Command::Mle(arguments) => arguments.run_command(),
        Command::Test(arguments) => arguments.run_command(),
        Command::Count(arguments) => arguments.run_command(),
        Command::Pathway(arguments) => arguments.run_command(),
        Command::Simulate(arguments) => arguments.run_command(),
        Command::Design(arguments) => arguments.run_command(),
        Command::Evaluate(arguments) => arguments.run_command(),
        Command::SlurmTask(arguments) => arguments.run_command(),
        Command::Plot { .. } => Err(UsageError::UnsupportedPlot.into()),
        Command::Completions { shell } => print_completions(shell),
        Command::Man { directory: Some(directory) } => write_man_pages(&directory),
        Command::Man { directory: None } => print_man_page(),
    }
}

/// Parses the process's arguments and runs the command.
pub fn main() -> ExitCode {
    console::report_exit_code(dispatch_command(&build_command().get_matches()))
}
