//! Joins the records of each template, and writes them as two FASTQ records.

use indexmap::IndexMap;

use super::error::AlignmentError;
use super::record::SequencedRead;
use crate::model::limits::MAX_UNPAIRED_BYTES;

/// Precedes the `BC` tag in a header, as it precedes the index in Illumina's.
pub const MATE_DESCRIPTIONS: [&[u8]; 2] = [b" 1:N:0:", b" 2:N:0:"];
/// The approximate memory of one entry of `unpaired_reads`, without the contents of its vectors.
const ENTRY_OVERHEAD_BYTES: usize = 256;

/// A template without a second mate gets an empty one, so that paired and unpaired records can share a file.
#[derive(Default)]
pub struct TemplateWriter {
    /// The reads whose mate has not occurred yet, by name.
    unpaired_reads: IndexMap<Vec<u8>, SequencedRead, foldhash::fast::RandomState>,
    unpaired_bytes: usize,
}

impl TemplateWriter {
    pub fn has_unpaired_reads(&self) -> bool {
        !self.unpaired_reads.is_empty()
    }

    /// Appends the template of `read` to `text` if `read` completes it.
    pub fn add_read(&mut self, read: SequencedRead, text: &mut Vec<u8>) -> Result<(), AlignmentError> {
        if !read.flags.is_segmented() {
            write_template(&read, None, text);
            return Ok(());
        }
        if let Some(earlier_read) = self.unpaired_reads.swap_remove(&read.name) {
            self.unpaired_bytes -= estimate_size(&earlier_read);
            if earlier_read.get_mate_index() != read.get_mate_index() {
                write_template(&read, Some(&earlier_read), text);
                return Ok(());
            }
            write_template(&earlier_read, None, text);
        }
        self.unpaired_bytes += estimate_size(&read);
        if self.unpaired_bytes > MAX_UNPAIRED_BYTES {
            return Err(AlignmentError::DistantMates { max_bytes: MAX_UNPAIRED_BYTES });
        }
        self.unpaired_reads.insert(read.name.clone(), read);
        Ok(())
    }

    /// Appends each read whose mate is not in the file to `text`.
    pub fn flush_unpaired_reads(&mut self, text: &mut Vec<u8>) {
        for read in std::mem::take(self).unpaired_reads.values() {
            write_template(read, None, text);
        }
    }
}

fn estimate_size(read: &SequencedRead) -> usize {
    ENTRY_OVERHEAD_BYTES + 2 * (read.name.len() + read.bases.len()) + read.barcode.len()
}

fn write_template(read: &SequencedRead, mate: Option<&SequencedRead>, text: &mut Vec<u8>) {
    let empty_read = SequencedRead::default();
    let mut mates = [mate.unwrap_or(&empty_read); 2];
    mates[read.get_mate_index()] = read;
    for (mate, description) in mates.into_iter().zip(MATE_DESCRIPTIONS) {
        let header: [&[u8]; 4] = [b"@", &read.name, description, &read.barcode];
        for part in header.into_iter().chain([b"\n", &mate.bases[..], b"\n+\n", &mate.qualities, b"\n"]) {
            text.extend_from_slice(part);
        }
    }
}
