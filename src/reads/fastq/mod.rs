//! The read source for FASTQ files, which may be compressed, and for files that are converted to FASTQ.

mod bzip2;
mod decoder;
mod decompressor;
mod error;
mod gzip;
mod line_limits;
mod parser;
mod source;
mod zstd;

pub use source::FastqSource;
