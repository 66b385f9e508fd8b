//! `guidewatch run`: computes a project's results once, continuously or as Slurm jobs.

use std::ffi::OsString;

use clap::Args;

use super::error::CommandResult;
use super::fail_on::FailureThreshold;
use super::project_args::ProjectArgs;
use super::watch::{WatchOptions, watch_project};
use super::{batch, slurm};
use crate::engine::LiveOptions;

/// The arguments of `guidewatch run`.
#[derive(Args)]
#[allow(clippy::struct_excessive_bools, reason = "each field is a flag")]
pub struct RunArgs {
    #[command(flatten)]
    project: ProjectArgs,
    /// Exit with 1 if the verdict of the run is at least this severe. With --slurm, the fit job does
    #[arg(long, value_name = "LEVEL")]
    fail_on: Option<FailureThreshold>,
    /// Keep running, and recompute when input files change
    #[arg(long, conflicts_with = "slurm")]
    pub watch: bool,
    /// With --watch, detect changes only by polling, without file system events
    #[arg(long, requires = "watch")]
    poll: bool,
    /// With --watch, exit once every input is complete and the results are saved
    #[arg(long, requires = "watch", conflicts_with = "slurm")]
    until_complete: bool,
    #[arg(long, requires = "watch", conflicts_with = "slurm", value_name = "COMMAND")]
    #[arg(help = "With --watch, run this shell command when the verdict changes. \
                  It reads $GUIDEWATCH_VERDICT and $GUIDEWATCH_REASONS")]
    on_verdict: Option<OsString>,
    /// Submit the counting as a Slurm job array, and the fits as a dependent job
    #[arg(long)]
    slurm: bool,
    /// Options for sbatch, as in `-- --partition short --time 30`
    #[arg(last = true, requires = "slurm", value_name = "SBATCH OPTIONS")]
    sbatch_arguments: Vec<OsString>,
}

impl RunArgs {
    /// `thread_count` is the value of `--threads`, which is passed on to Slurm jobs.
    pub fn run_command(self, thread_count: Option<u16>) -> CommandResult {
        let paths = self.project.to_project_paths();
        if self.slurm {
            slurm::submit_jobs(&paths, &self.sbatch_arguments, thread_count, self.fail_on)
        } else if self.watch {
            let options = WatchOptions {
                live_options: LiveOptions { ignores_events: self.poll, ..LiveOptions::default() },
                exits_when_complete: self.until_complete,
                verdict_script: self.on_verdict,
                failure_threshold: self.fail_on,
            };
            watch_project(&paths, options)
        } else {
            batch::compute_and_save_results(&paths, self.fail_on)
        }
    }
}
