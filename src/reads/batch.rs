//! Reads in a form that is independent of the file format.

/// The number of reads from which the positions of barcodes, and the order of two spacers, are inferred.
pub const INFERENCE_READ_COUNT: usize = 5000;

/// The bases and quality scores of one segment of one read, such as R1, R2, I1 or I2.
#[derive(Debug, Clone, Copy)]
pub struct Segment<'a> {
    /// The read's name, optionally followed by whitespace and a description.
    pub header: &'a [u8],
    /// The bases, followed by any number of arbitrary bytes, so that a fixed-size load may extend past the bases.
    pub padded_bases: &'a [u8],
    /// The number of bases.
    pub length: usize,
    /// Phred+33 scores. There are at most `length`.
    pub qualities: &'a [u8],
}

impl<'a> Segment<'a> {
    /// Returns the bases without the padding.
    #[inline(always)]
    pub fn get_bases(&self) -> &'a [u8] {
        &self.padded_bases[..self.length]
    }

    /// Returns the name that both mates of a pair share: the header without its description and mate suffix.
    pub fn get_template_name(&self) -> &'a [u8] {
        let name = &self.header[..memchr::memchr3(b' ', b'\t', b'\r', self.header).unwrap_or(self.header.len())];
        match name {
            [stem @ .., b'/', b'1' | b'2'] => stem,
            // SRA names are `RUN.SPOT` or `RUN.SPOT.MATE`, so only a second dot starts a mate suffix.
            [stem @ .., b'.', b'1' | b'2'] if stem.contains(&b'.') => stem,
            _ => name,
        }
    }
}

/// The role of a segment in its read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum SegmentKind {
    /// R1 or R2, which may hold guides and inline barcodes.
    Template,
    /// I1 or I2.
    Index,
}

/// Consecutive reads of one source, stored as one column per segment. The columns are synchronized: index `i` of each
/// belongs to the same read.
#[derive(Debug)]
pub struct ReadBatch<'a> {
    columns: Vec<Vec<Segment<'a>>>,
}

impl<'a> ReadBatch<'a> {
    /// Creates a batch from columns of the same length. The column of a segment that is not used may be empty.
    pub fn new(columns: Vec<Vec<Segment<'a>>>) -> Self {
        let batch = Self { columns };
        debug_assert!(batch.columns.iter().all(|column| column.is_empty() || column.len() == batch.count_reads()));
        batch
    }

    pub fn count_reads(&self) -> usize {
        self.columns.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// Returns segment `segment_index` of every read.
    #[inline(always)]
    pub fn get_segments(&self, segment_index: usize) -> &[Segment<'a>] {
        &self.columns[segment_index]
    }

    /// Yields the segments of one read.
    pub fn iter_read(&self, read_index: usize) -> impl Iterator<Item = &Segment<'a>> {
        self.columns.iter().filter_map(move |column| column.get(read_index))
    }

    /// Keeps the first `read_count` reads.
    pub fn truncate_reads(&mut self, read_count: usize) {
        for column in &mut self.columns {
            column.truncate(read_count);
        }
    }

    /// Returns a batch of the first `read_count` reads.
    pub fn copy_first_reads(&self, read_count: usize) -> Self {
        Self { columns: self.columns.iter().map(|column| column[..read_count.min(column.len())].to_vec()).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn template_name_omits_the_description_and_mate_suffix() {
        for (header, expected) in [
            ("@a:1 1:N:0", "@a:1"),
            ("@a/2", "@a"),
            ("@SRR1.7.2 x", "@SRR1.7"),
            ("@SRR1.2", "@SRR1.2"),
            ("@a/3", "@a/3"),
        ] {
            let segment = Segment { header: header.as_bytes(), padded_bases: b"", length: 0, qualities: b"" };
            assert_eq!(segment.get_template_name(), expected.as_bytes(), "{header}");
        }
    }
}
