//! The problems that the loader finds in a project as a whole, as opposed to those within one file.

use crate::model::text::{format_count, format_name_list, quote_value};

const DESIGN_HELP: &str =
    "Add bins.tsv for a sorting screen or design.tsv for a growth screen; Setup (7) or `guidewatch init` drafts them";

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum LoadProblem {
    #[error("there are neither counts nor reads")]
    #[diagnostic(
        code(engine::missing_counts),
        help("Add counts.tsv, or library.tsv and FASTQ files; `guidewatch init` finds files with other names")
    )]
    MissingCounts,
    #[error("there are reads, such as {}, but no library to count them with", quote_value(read_path))]
    #[diagnostic(code(engine::missing_library), help("Add library.tsv, with the columns guide, sequence and gene"))]
    MissingLibrary { read_path: String },
    #[error("there is a library, but no FASTQ file of any sample")]
    #[diagnostic(
        code(engine::missing_reads),
        help("Put the samples' FASTQ files in this directory or below it, or add counts.tsv")
    )]
    MissingReads,
    #[error("there is nothing to fit, since the project has neither bins nor a design")]
    #[diagnostic(code(engine::missing_design), help("{DESIGN_HELP}"))]
    MissingDesign,
    /// With reads, the counts and their quality control are a result even without a fit.
    #[error("there is nothing to fit, since the project has neither bins nor a design")]
    #[diagnostic(code(engine::counts_only), severity(Warning), help("{DESIGN_HELP}"))]
    CountsOnly,
    #[error("the count table is used, and the FASTQ files beside it are not counted")]
    #[diagnostic(code(engine::reads_ignored), severity(Advice))]
    ReadsIgnored,
    #[error("the last change removed {}: {}", format_count(guide_ids.len(), "guide"), format_name_list(guide_ids))]
    #[diagnostic(code(engine::guides_removed), severity(Warning), help("Check that the file was written completely"))]
    GuidesRemoved { guide_ids: Vec<String> },
}
