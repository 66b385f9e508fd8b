//! Converts SAM and BAM to interleaved FASTQ text, so that every later step is shared with FASTQ files.

mod bam;
mod barcode_names;
mod converter;
mod error;
mod record;
mod sam;
mod templates;

pub use barcode_names::{find_barcode_name, strip_kit_name};
pub use converter::AlignmentConverter;
pub use error::AlignmentError;
