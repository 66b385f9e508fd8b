//! `guidewatch demo`: opens the workbench on a simulated sequencing run in a temporary directory.

use std::io;
use std::time::Duration;

use clap::Args;

use super::error::{CommandResult, build_write_error};
use super::value_parsers::build_range_parser;
use super::workbench::{AppearanceArgs, open_workbench};
use crate::disk::TemporaryDirectory;
use crate::engine::{LiveOptions, ProjectPaths};
use crate::model::BaseCallFormat;
use crate::simulate::ScreenKind;
use crate::simulate::demo::{Demo, build_demo_screen};
use crate::simulate::run_folder::{RUN_DIRECTORY, RunSpec};

/// With a second read, the samples are known halfway through the run.
const DEMO_RUN: RunSpec = RunSpec { format: BaseCallFormat::Cbcl, lane_count: 1, is_paired: true };

/// The arguments of `guidewatch demo`.
#[derive(Args)]
pub struct DemoArgs {
    /// Kind of screen
    #[arg(default_value = "tiling")]
    kind: ScreenKind,
    /// Show a paired-end Illumina run folder as its cycles arrive, instead of growing FASTQ files
    #[arg(long)]
    run_folder: bool,
    /// Duration of the simulated sequencing run
    #[arg(long, default_value_t = 60.0, value_parser = build_range_parser(0.1, 86_400.0))]
    seconds: f64,
    #[command(flatten)]
    appearance: AppearanceArgs,
}

impl DemoArgs {
    /// Appends reads on a second thread while the workbench is open.
    pub fn run_command(self) -> CommandResult {
        let appearance = self.appearance.resolve_appearance()?;
        let convert_error = |error| build_write_error(&std::env::temp_dir(), error);
        let temporary_directory = TemporaryDirectory::new().map_err(convert_error)?;
        let directory = temporary_directory.get_path().join("demo");
        let paths = ProjectPaths { project_directory: directory.clone(), output_directory: None };
        let duration = Duration::from_secs_f64(self.seconds);
        let (shutdown_sender, shutdown_receiver) = crossbeam_channel::bounded(0);
        let screen = build_demo_screen(self.kind);
        let write_reads: Box<dyn FnOnce() -> io::Result<()> + Send> = if self.run_folder {
            let run = screen.prepare_run(&directory, DEMO_RUN).map_err(convert_error)?;
            let (run_directory, cycle_duration) =
                (directory.join(RUN_DIRECTORY), duration / run.get_cycle_count().into());
            run.write_metadata(&run_directory).map_err(convert_error)?;
            Box::new(move || run.write_cycles(&run_directory, cycle_duration, &shutdown_receiver))
        } else {
            let demo = Demo::create_project(screen, &directory).map_err(convert_error)?;
            Box::new(move || demo.stream_reads(&directory, duration, &shutdown_receiver))
        };
        std::thread::scope(|scope| {
            let writer_thread = scope.spawn(write_reads);
            let workbench_result = open_workbench(&paths, LiveOptions::default(), appearance);
            drop(shutdown_sender);
            let writer_result = writer_thread.join().unwrap_or(Ok(()));
            workbench_result.and(writer_result.map_err(convert_error))
        })
    }
}
