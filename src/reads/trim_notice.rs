//! Reports that reads were matched against trimmed library sequences.

use crate::model::{Diagnostic, LibraryTrim, SampleReads};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("the reads lack the {trim} of the library's sequences, so they are matched against the remaining spacers")]
#[diagnostic(code(reads::trimmed_library), severity(Advice), help("List only the cloned spacers in the library"))]
struct TrimmedLibraryNotice {
    trim: LibraryTrim,
}

/// Returns a notice of the first library trim that a counted file of `reads` uses.
pub fn report_library_trim(reads: &[SampleReads]) -> Option<Diagnostic> {
    let files = reads.iter().flat_map(|reads| &reads.files).filter(|file| file.skip_reason.is_none());
    let trim = files.flat_map(|file| &file.layouts).map(|layout| layout.library_trim).find(|trim| !trim.is_empty())?;
    Some(TrimmedLibraryNotice { trim }.into())
}
