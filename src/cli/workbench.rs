//! `guidewatch DIR`: connects the live engine to the terminal user interface.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use clap::Args;

use super::error::CommandResult;
use super::project_args::ProjectArgs;
use crate::engine::{AutosaveEngine, LiveOptions, ProjectPaths};
use crate::export::results_directory::ReportPolicy;
use crate::project::input_files;
use crate::save::save_snapshot;
use crate::tui::{self, Appearance, Event, ProjectCallbacks};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum TerminalError {
    #[error("the workbench needs a terminal as its standard input and output")]
    #[diagnostic(
        code(cli::no_terminal),
        help("Use `guidewatch run DIR` to compute without a terminal, or `ssh -t` to allocate one")
    )]
    Missing,
    #[error("terminal I/O failed: {source}")]
    #[diagnostic(code(cli::terminal_io), help("Use `guidewatch run DIR` to compute without a terminal"))]
    Io { source: io::Error },
}

/// The arguments that apply if no command is given.
#[derive(Args)]
pub struct WorkbenchArgs {
    #[command(flatten)]
    project: ProjectArgs,
    /// Compute nothing, and display the results of another process, for example on a login node
    #[arg(long)]
    follow: bool,
    /// Detect changes only by polling, without file system events
    #[arg(long, conflicts_with = "follow")]
    poll: bool,
    #[command(flatten)]
    appearance: AppearanceArgs,
}

/// The display options of the workbench and of the demo.
#[derive(Args)]
pub struct AppearanceArgs {
    /// dark, light, 16-colour, colour-blind, mono, or the name or path of a custom theme
    #[arg(long, env = "GUIDEWATCH_THEME")]
    theme: Option<String>,
    /// Use only ASCII characters
    #[arg(long, env = "GUIDEWATCH_ASCII", value_parser = clap::builder::FalseyValueParser::new())]
    ascii: bool,
    /// Scroll with the mouse wheel, which disables text selection
    #[arg(long)]
    mouse: bool,
}

impl AppearanceArgs {
    /// Fails if there is no terminal, or if the theme cannot be loaded.
    pub fn resolve_appearance(&self) -> CommandResult<Appearance> {
        if !io::stdout().is_terminal() || !io::stdin().is_terminal() {
            return Err(TerminalError::Missing.into());
        }
        Ok(Appearance::from_environment(self.theme.as_deref(), self.ascii, self.mouse)?)
    }
}

impl WorkbenchArgs {
    /// Opens the workbench, unless the project directory is unreadable.
    pub fn run_command(self) -> CommandResult {
        let paths = self.project.to_project_paths();
        input_files::list_file_names(&paths.project_directory)?;
        let options = LiveOptions { is_follower_only: self.follow, ignores_events: self.poll };
        open_workbench(&paths, options, self.appearance.resolve_appearance()?)
    }
}

/// Runs the engine and the user interface until the user quits, then waits for the last save.
pub fn open_workbench(paths: &ProjectPaths, options: LiveOptions, appearance: Appearance) -> CommandResult {
    let paths = paths.resolve_project_path();
    let (event_sender, event_receiver) = crossbeam_channel::unbounded();
    let snapshot_sender = event_sender.clone();
    let engine = AutosaveEngine::start_threads(
        &paths,
        options,
        move |snapshot| _ = snapshot_sender.send(Event::Snapshot(snapshot)),
        |paths, snapshot| save_snapshot(paths, snapshot, ReportPolicy::RefreshExisting),
    );
    let export_paths = paths.clone();
    let (request_sender, setup_requests) = crossbeam_channel::unbounded();
    let callbacks = ProjectCallbacks {
        send_setup_request: Box::new(move |request| _ = request_sender.send(request)),
        edit_exclusions: Box::new(|added, removed| {
            paths.edit_exclusions(added, removed).inspect(|_| engine.request_reload())
        }),
        edit_reviews: Box::new(|added, removed| {
            paths.edit_reviews(added, removed).inspect(|_| engine.request_reload())
        }),
        check_export_path: Arc::new(move |path, snapshot| export_paths.check_named_output(path, snapshot)),
    };
    let response_sender = event_sender.clone();
    // The scope ends once `callbacks` is dropped and the queued edits are stored.
    let terminal_result = std::thread::scope(|scope| {
        scope.spawn(|| {
            let send_response = |response| _ = response_sender.send(Event::Setup(response));
            paths.serve_setup_requests(&setup_requests, || engine.request_reload(), send_response);
        });
        tui::run_workbench(appearance, event_sender, &event_receiver, callbacks)
    });
    let save_result = engine.stop_threads();
    terminal_result.map_err(|source| TerminalError::Io { source })?;
    Ok(save_result?)
}
