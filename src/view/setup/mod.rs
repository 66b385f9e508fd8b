//! Describes a project's setup for the workbench and for `check`, and the forms that correct it.

mod answers;
mod field;
mod forms;
mod quantiles;
mod sections;
mod summary;

pub use answers::{FormStep, resolve_answer};
pub use field::SetupField;
pub use forms::build_form;
pub use sections::{SetupRow, SetupSection, build_sections};
pub use summary::{build_summary, describe_questions};
