//! Generates a project's setup files from the content of its tables and the names of its samples.

mod classification;
mod discovery;
mod file_roles;
mod output;
mod proposal_files;

pub(super) use classification::list_samples;
pub use discovery::build_scaffold;
pub(super) use file_roles::assign_roles_by_content;
pub use output::ProjectScaffold;
