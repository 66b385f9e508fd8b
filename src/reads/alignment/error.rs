//! The errors of reading a SAM or BAM file.

use std::io;

const COPY_HELP: &str = "Check the file with `samtools view`, or copy it again";

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum AlignmentError {
    #[error("the file does not start with the BAM signature")]
    #[diagnostic(code(alignment::not_bam), help("Give the file the extension of its format"))]
    MissingSignature,
    #[error("the BAM field `{field}` is {value}, which exceeds the limit of {max_value}")]
    #[diagnostic(code(alignment::field_too_large), help("{COPY_HELP}"))]
    FieldTooLarge { field: &'static str, value: usize, max_value: usize },
    #[error("a SAM line exceeds the limit of {} MiB", .max_bytes >> 20)]
    #[diagnostic(code(alignment::line_too_long), help("{COPY_HELP}"))]
    LineTooLong { max_bytes: usize },
    #[error("{location} is not a valid alignment record ({source})")]
    #[diagnostic(code(alignment::invalid_record), help("{COPY_HELP}"))]
    InvalidRecord { location: String, source: io::Error },
    #[error("the records that precede their mates exceed the limit of {} MiB", .max_bytes >> 20)]
    #[diagnostic(code(alignment::distant_mates), help("Group the records by name with `samtools collate`"))]
    DistantMates { max_bytes: usize },
    #[error("the `BC` tags have more than {max_count} barcode names")]
    #[diagnostic(code(alignment::too_many_barcodes), help("Remove the tag with `samtools view -x BC`"))]
    TooManyBarcodes { max_count: usize },
}
