//! The verdict of a run as text: each reason, and the action that it calls for.

mod layout;
mod reasons;

pub use layout::{build_verdict_summary, describe_verdict, get_run_status_style};
pub use reasons::{ReasonText, describe_reasons};
