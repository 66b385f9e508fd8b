//! Holds the records of one file until the other files of the source have delivered theirs.

use crate::reads::batch::Segment;

/// The lengths of one record's fields, which are consecutive in the queue's text.
#[derive(Clone, Copy)]
struct RecordLengths {
    header: u32,
    bases: u32,
    qualities: u32,
}

impl RecordLengths {
    fn sum_lengths(self) -> usize {
        (self.header + self.bases + self.qualities) as usize
    }
}

/// A first-in, first-out queue of owned records.
#[derive(Default)]
pub struct RecordQueue {
    text: Vec<u8>,
    records: Vec<RecordLengths>,
}

impl RecordQueue {
    pub fn count_records(&self) -> usize {
        self.records.len()
    }

    pub fn push_records(&mut self, segments: &[Segment]) {
        for segment in segments {
            self.text.extend_from_slice(segment.header);
            self.text.extend_from_slice(segment.get_bases());
            self.text.extend_from_slice(segment.qualities);
            let [header, bases, qualities] =
                [segment.header.len(), segment.length, segment.qualities.len()].map(|length| length as u32);
            self.records.push(RecordLengths { header, bases, qualities });
        }
    }

    pub fn iter_records(&self) -> impl Iterator<Item = Segment<'_>> {
        let mut remainder = self.text.as_slice();
        self.records.iter().map(move |lengths| {
            let (header, padded_bases) = remainder.split_at(lengths.header as usize);
            let (qualities, rest) = padded_bases[lengths.bases as usize..].split_at(lengths.qualities as usize);
            remainder = rest;
            Segment { header, padded_bases, length: lengths.bases as usize, qualities }
        })
    }

    /// Removes the first `record_count` records.
    pub fn discard_records(&mut self, record_count: usize) {
        let byte_count: usize = self.records.drain(..record_count).map(RecordLengths::sum_lengths).sum();
        self.text.drain(..byte_count);
    }
}
