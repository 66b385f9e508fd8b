//! The clusters of a simulated flow cell, whose bases are generated one cycle at a time.

use std::iter::repeat_n;

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::model::{Sample, StringArena};
use crate::simulate::fastq::{LEFT_FLANK, RIGHT_FLANK, STAGGER_COUNT};
use crate::stats::numeric::random::{self, SeededRng};

pub const INDEX_LENGTH: usize = 10;
/// Any two indexes differ in this many bases, so that one error leaves a read unambiguous.
const MIN_INDEX_DISTANCE: usize = 3;
/// What a read of an adapter dimer has after the primer.
const ADAPTER: &[u8] = b"AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC";
/// The number of clusters of each other insert, per cluster of a guide.
const ARTIFACT_RATIOS: [(Insert, f64); 3] =
    [(Insert::Random, 0.03), (Insert::AdapterDimer, 0.01), (Insert::EmptyVector, 0.005)];
/// The number of clusters with an unlisted index, and of those that fail the filter, per cluster of a guide.
const UNDETERMINED_RATIO: f64 = 0.02;
const FAILING_RATIO: f64 = 0.15;
/// Per base of a data read.
const ERROR_RATE: f64 = 0.003;
/// The fraction of clusters with one miscalled index base. No cluster has two, on which converters' rules differ.
const INDEX_ERROR_RATE: f64 = 0.05;
/// The fraction of correct calls in the middle quality bin.
const MEDIUM_QUALITY_RATE: f64 = 0.06;

#[derive(Clone, Copy)]
enum Insert {
    Guide(u32),
    Random,
    AdapterDimer,
    EmptyVector,
}

#[derive(Clone, Copy)]
pub struct Cluster {
    insert: Insert,
    /// `u16::MAX` for random indexes.
    sample_index: u16,
    stagger: u8,
    /// The position of the miscalled base in both indexes together. It is past their end if there is none.
    index_error_position: u8,
    pub passes_filter: bool,
}

/// A position in the reads of a cluster.
#[derive(Clone, Copy)]
pub enum ReadPosition {
    /// In the amplicon, from the promoter.
    Forward(usize),
    /// In its reverse complement.
    Reverse(usize),
    /// In both indexes together, as sequenced.
    Index(usize),
}

/// The molecules of a pooled library.
pub struct ClusterSource {
    pub spacers: StringArena,
    /// Both indexes of each sample together, as sequenced.
    pub sequenced_indexes: Vec<Vec<u8>>,
}

pub fn complement_base(base: u8) -> u8 {
    b"TGCA"[usize::from(encode_base(base))]
}

/// Maps A, C, G and T to 0, 1, 2 and 3.
fn encode_base(base: u8) -> u8 {
    ((base >> 1) ^ (base >> 2)) & 3
}

/// Returns `count` indexes that are `MIN_INDEX_DISTANCE` apart.
pub fn generate_indexes(count: usize, rng: &mut SeededRng) -> Vec<Vec<u8>> {
    let mut indexes: Vec<Vec<u8>> = Vec::new();
    while indexes.len() < count {
        let candidate: Vec<u8> = (0..INDEX_LENGTH).map(|_| b"ACGT"[random::draw_index(rng, 4)]).collect();
        let measure_distance = |index: &Vec<u8>| index.iter().zip(&candidate).filter(|(a, b)| a != b).count();
        if indexes.iter().all(|index| measure_distance(index) >= MIN_INDEX_DISTANCE) {
            indexes.push(candidate);
        }
    }
    indexes
}

/// Returns a passing cluster for each read that `samples` count, and other clusters, in random order. Failing clusters
/// make their number a multiple of `tile_count`.
pub fn generate_clusters(samples: &[Sample], tile_count: usize, rng: &mut SeededRng) -> Vec<Cluster> {
    let build_cluster = |insert, sample_index| Cluster {
        insert,
        sample_index,
        stagger: 0,
        index_error_position: u8::MAX,
        passes_filter: true,
    };
    let mut clusters = Vec::new();
    for (sample_index, sample) in (0..).zip(samples) {
        let guide_counts = (0..).map(Insert::Guide).zip(sample.counts.iter().copied());
        let artifact_counts = ARTIFACT_RATIOS.map(|(insert, ratio)| (insert, ratio * sample.total_count));
        for (insert, count) in guide_counts.chain(artifact_counts) {
            clusters.extend(repeat_n(build_cluster(insert, sample_index), count as usize));
        }
    }
    let sample_cluster_count = clusters.len();
    let scale_count = |ratio: f64| (ratio * sample_cluster_count as f64) as usize;
    clusters.extend(repeat_n(build_cluster(Insert::Random, u16::MAX), scale_count(UNDETERMINED_RATIO)));
    // A failing cluster copies a passing one, so that ignoring the filter changes the counts.
    let total_count = (clusters.len() + scale_count(FAILING_RATIO) + 1).next_multiple_of(tile_count);
    while clusters.len() < total_count {
        let original = clusters.get(random::draw_index(rng, sample_cluster_count)).copied();
        clusters.push(Cluster { passes_filter: false, ..original.unwrap_or(build_cluster(Insert::Random, u16::MAX)) });
    }
    for cluster in &mut clusters {
        cluster.stagger = random::draw_index(rng, STAGGER_COUNT) as u8;
        if rng.random_bool(INDEX_ERROR_RATE) {
            cluster.index_error_position = random::draw_index(rng, 2 * INDEX_LENGTH) as u8;
        }
    }
    clusters.shuffle(rng);
    clusters
}

impl ClusterSource {
    /// Returns the base of `cluster` at `position`, or `None` if it is random.
    fn get_base(&self, cluster: Cluster, position: ReadPosition) -> Option<u8> {
        let [first, second, third] = match cluster.insert {
            Insert::Guide(guide) => [LEFT_FLANK, self.spacers[guide as usize].as_bytes(), RIGHT_FLANK],
            Insert::EmptyVector => [LEFT_FLANK, b"", RIGHT_FLANK],
            Insert::AdapterDimer => [&LEFT_FLANK[..LEFT_FLANK.len() - STAGGER_COUNT], ADAPTER, b""],
            Insert::Random => [&b""[..]; 3],
        };
        let iterate_bases = || first.iter().chain(second).chain(third).copied();
        match position {
            ReadPosition::Forward(offset) => iterate_bases().nth(offset + usize::from(cluster.stagger)),
            ReadPosition::Reverse(offset) => iterate_bases().nth_back(offset).map(complement_base),
            ReadPosition::Index(offset) => Some(self.sequenced_indexes.get(usize::from(cluster.sample_index))?[offset]),
        }
    }

    /// Returns the call of `cluster` at `position`: the base in bits 0 and 1, and the quality bin above.
    pub fn call_base(&self, cluster: Cluster, position: ReadPosition, rng: &mut SeededRng) -> u8 {
        let bits = rng.next_u64();
        let (random_base, fraction) = (bits as u8 & 3, (bits >> 32) as f64 / f64::from(u32::MAX));
        let is_miscalled = match position {
            ReadPosition::Index(offset) => offset == usize::from(cluster.index_error_position),
            _ => fraction < ERROR_RATE,
        };
        let base = self.get_base(cluster, position).map_or(random_base, encode_base);
        match (is_miscalled, random_base) {
            (true, 0) => 0,
            (true, _) => (1 << 2) | (base ^ random_base),
            (false, _) if fraction < MEDIUM_QUALITY_RATE => (2 << 2) | base,
            (false, _) => (3 << 2) | base,
        }
    }
}
