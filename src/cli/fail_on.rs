//! `--fail-on`: converts the verdict of a run to an exit code.

use clap::ValueEnum;

use super::error::CommandResult;
use crate::snapshot::Snapshot;
use crate::stats::qc::RunStatus;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("the verdict of the run is {}, and --fail-on is {}", status.get_label(), threshold.get_label())]
#[diagnostic(code(cli::verdict_threshold), help("`verdict_reasons` in run.json lists the reasons"))]
struct VerdictError {
    status: RunStatus,
    threshold: FailureThreshold,
}

/// The least severe verdict that fails a command.
#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum FailureThreshold {
    /// The verdict is warn or no-go
    Warn,
    /// The verdict is no-go
    #[value(alias = "no-go")]
    Fail,
}

impl FailureThreshold {
    /// Returns the value of the flag.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Warn => "warn",
            Self::Fail => "fail",
        }
    }

    /// Fails if the verdict of `snapshot` is at least this severe.
    pub fn check_verdict(self, snapshot: &Snapshot) -> CommandResult {
        let min_status = match self {
            Self::Warn => RunStatus::Warn,
            Self::Fail => RunStatus::NoGo,
        };
        match snapshot.get_verdict() {
            Some(verdict) if verdict.status >= min_status => {
                Err(VerdictError { status: verdict.status, threshold: self }.into())
            }
            _ => Ok(()),
        }
    }
}
