//! The reasons that an edit of the setup is refused.

use crate::disk::OverwriteError;
use crate::model::text::quote_value;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum SetupEditError {
    #[error("the {key} table cannot be saved: {refusal}")]
    #[diagnostic(code(setup::overwrites_input), help("Give each role a separate file"))]
    OverwritesInput { key: &'static str, refusal: OverwriteError },

    #[error("{} is not a file", quote_value(.path))]
    #[diagnostic(code(setup::missing_file), help("Enter an absolute path, or one relative to the project directory"))]
    MissingFile { path: String },

    #[error("{} exists, but is not the {key} file", quote_value(.path))]
    #[diagnostic(code(setup::unassigned_file), help("Under Files, assign the role `{key}` to the file to edit"))]
    UnassignedFile { path: String, key: &'static str },

    #[error("column {number} has no header, so [columns] cannot name it")]
    #[diagnostic(code(setup::unnamed_column), help("Add a header to the table"))]
    UnnamedColumn { number: usize },

    #[error("the role of column {} follows from its header alone", quote_value(.name))]
    #[diagnostic(code(setup::fixed_column_role), help("Rename or remove the column"))]
    FixedColumnRole { name: String },

    #[error("column {} would not be read as counts", quote_value(.name))]
    #[diagnostic(code(setup::not_a_sample), help("Select a numeric column of the count table"))]
    NotASample { name: String },

    #[error("{} would still be a control, by its name, a prefix, a list or the control column", quote_value(.name))]
    #[diagnostic(code(setup::remains_control), help("Change that rule, or first select the true controls"))]
    RemainsControl { name: String },

    #[error("the {header} of {} would not be read back as {}", quote_value(.sample_name), quote_value(.label))]
    #[diagnostic(
        code(setup::unreadable_label),
        help("Use another label, or a sheet with the columns `sample` and `{header}`")
    )]
    UnreadableLabel { sample_name: String, header: &'static str, label: String },

    #[error("`{table}` is not a table")]
    #[diagnostic(code(setup::not_a_table), help("Correct or remove the line"))]
    NotATable { table: &'static str },

    #[error("{0}")]
    #[diagnostic(code(setup::invalid_toml), help("Correct the settings file"))]
    InvalidToml(#[from] toml_edit::TomlError),
}
