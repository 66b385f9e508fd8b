//! The errors of reading a FASTQ file.

use std::io;

use crate::reads::alignment::AlignmentError;

const FORMAT_HELP: &str = "Check that it is a FASTQ file with four lines per read, or copy it again";

/// Text that is not valid FASTQ, or exceeds a size limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
pub enum FormatError {
    #[error("a record does not start with `@`")]
    #[diagnostic(code(fastq::missing_header), help("{FORMAT_HELP}"))]
    MissingHeader,
    #[error("the line after a read's bases does not start with `+`")]
    #[diagnostic(code(fastq::missing_separator), help("{FORMAT_HELP}"))]
    MissingSeparator,
    #[error("its lines end with a carriage return (CR) alone (expected LF or CR LF)")]
    #[diagnostic(code(fastq::bare_carriage_return), help("Convert the uncompressed text with `tr '\\r' '\\n'`"))]
    BareCarriageReturn,
    #[error("the record exceeds the limit of {} MiB", .max_bytes >> 20)]
    #[diagnostic(code(fastq::record_too_long), help("{FORMAT_HELP}"))]
    RecordTooLong { max_bytes: usize },
    #[error("the line exceeds the limit of {} MiB", .max_bytes >> 20)]
    #[diagnostic(code(fastq::line_too_long), help("{FORMAT_HELP}"))]
    LineTooLong { max_bytes: usize },
    #[error("consecutive blank lines exceed the limit of {} MiB", .max_bytes >> 20)]
    #[diagnostic(code(fastq::too_many_blank_lines), help("{FORMAT_HELP}"))]
    TooManyBlankLines { max_bytes: usize },
    #[error("the file is truncated: it ends inside a record or a compressed block")]
    #[diagnostic(code(fastq::truncated), help("Copy it again, or wait until it has been written"))]
    Truncated,
}

/// A failure to obtain a file's text.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum DecodeError {
    #[error("the file cannot be read: {0}")]
    #[diagnostic(code(fastq::unreadable), help("Check its path and permissions"))]
    Unreadable(#[from] io::Error),
    #[error("the gzip data is corrupt ({0})")]
    #[diagnostic(code(fastq::corrupt_gzip), help("Copy the file again"))]
    CorruptGzip(io::Error),
    #[error("the zstd data is corrupt or unsupported ({0})")]
    #[diagnostic(
        code(fastq::corrupt_zstd),
        help("Copy the file again, or compress it without `--long` or a dictionary")
    )]
    CorruptZstd(io::Error),
    #[error("the bzip2 data is corrupt ({0})")]
    #[diagnostic(code(fastq::corrupt_bzip2), help("Copy the file again"))]
    CorruptBzip2(io::Error),
    #[error("{name} files cannot be read")]
    #[diagnostic(code(fastq::unsupported_format), help("Convert it to FASTQ or BAM with {conversion}"))]
    UnsupportedFormat { name: &'static str, conversion: &'static str },
    #[error(transparent)]
    #[diagnostic(transparent)]
    Alignment(#[from] AlignmentError),
    /// The text ends inside the line, or the run of blank lines, that exceeds its limit.
    #[error(transparent)]
    #[diagnostic(transparent)]
    LineLimit(FormatError),
}
