//! Generates amplicon reads from a sample's counts, with staggered starts, miscalled bases and reads with no guide.

use std::io::{self, Write};
use std::iter::repeat_n;

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::model::{Sample, StringArena};
use crate::stats::numeric::random::{self, SeededRng};

/// The end of the U6 promoter, and the start of the guide scaffold.
pub(super) const LEFT_FLANK: &[u8] = b"ACTGACTATCTTGTGGAAAGGACGAAACACCG";
pub(super) const RIGHT_FLANK: &[u8] = b"GTTTTAGAGCTAGAAATAGCAAGTTAAAATAAGGCTAGTC";
const GUIDE_LENGTH: usize = 20;
const READ_LENGTH: usize = 64;
/// The number of offsets in the amplicon at which a read can start.
pub(super) const STAGGER_COUNT: usize = 8;
/// Per base.
const ERROR_RATE: f64 = 0.003;
/// The number of random reads per read of a guide.
const RANDOM_READ_RATIO: f64 = 0.04;
/// Phred scores 37 and 11, as FASTQ encodes them.
const HIGH_QUALITY: u8 = b'F';
const LOW_QUALITY: u8 = b',';
/// The buffered text is written when it exceeds this many bytes.
const WRITE_BUFFER_BYTES: usize = 1 << 18;

fn draw_bases(rng: &mut SeededRng, count: usize) -> impl Iterator<Item = u8> {
    (0..count).map(|_| b"ACGT"[rng.next_u32() as usize % 4])
}

/// Returns a random spacer for each of `guide_count` guides.
pub fn generate_sequences(guide_count: usize, seed: u64) -> StringArena {
    let mut rng = random::create_rng(("sequences", seed));
    (0..guide_count).map(|_| draw_bases(&mut rng, GUIDE_LENGTH).map(char::from).collect::<String>()).collect()
}

/// The reads of one sample, in random order.
pub struct ReadGenerator {
    /// The guide of each read that is not yet written, or `None` for a random read.
    pending_guides: Vec<Option<u32>>,
    /// A number in the read names that distinguishes samples.
    tile_id: u64,
    rng: SeededRng,
}

impl ReadGenerator {
    /// Prepares as many reads of each guide as `sample` counts.
    pub fn new(sample: &Sample, seed: u64) -> Self {
        let mut rng = random::create_rng(("fastq", seed, &sample.name));
        let guide_reads =
            (0..).zip(sample.counts.iter()).flat_map(|(guide, &count)| repeat_n(Some(guide), count as usize));
        let random_reads = repeat_n(None, (RANDOM_READ_RATIO * sample.total_count) as usize);
        let mut pending_guides: Vec<_> = guide_reads.chain(random_reads).collect();
        pending_guides.shuffle(&mut rng);
        Self { pending_guides, tile_id: rng.random_range(1000..1_000_000), rng }
    }

    /// Returns the number of reads that are not yet written.
    pub fn count_remaining(&self) -> usize {
        self.pending_guides.len()
    }

    /// Writes up to `max_count` FASTQ records. `sequences` has the spacer of each guide.
    ///
    /// # Errors
    /// If `writer` fails.
    pub fn write_reads(
        &mut self,
        max_count: usize,
        sequences: &StringArena,
        writer: &mut impl Write,
    ) -> io::Result<()> {
        let (mut buffer, mut amplicon) = (Vec::new(), Vec::new());
        for _ in 0..max_count.min(self.count_remaining()) {
            amplicon.clear();
            if let Some(guide) = self.pending_guides.pop().flatten() {
                for part in [LEFT_FLANK, sequences[guide as usize].as_bytes(), RIGHT_FLANK] {
                    amplicon.extend_from_slice(part);
                }
            } else {
                amplicon.extend(draw_bases(&mut self.rng, READ_LENGTH + STAGGER_COUNT));
            }
            let bases = &mut amplicon[random::draw_index(&mut self.rng, STAGGER_COUNT)..][..READ_LENGTH];
            let mut qualities = [HIGH_QUALITY; READ_LENGTH];
            while self.rng.random_bool(ERROR_RATE * READ_LENGTH as f64) {
                let index = random::draw_index(&mut self.rng, READ_LENGTH);
                bases[index] = b"ACGTN"[random::draw_index(&mut self.rng, 5)];
                qualities[index] = LOW_QUALITY;
            }
            writeln!(buffer, "@sim:{}:{}", self.tile_id, self.pending_guides.len())?;
            for part in [bases, &b"\n+\n"[..], &qualities, b"\n"] {
                buffer.extend_from_slice(part);
            }
            if buffer.len() > WRITE_BUFFER_BYTES {
                writer.write_all(&buffer)?;
                buffer.clear();
            }
        }
        writer.write_all(&buffer)
    }
}
