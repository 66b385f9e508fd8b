//! An Illumina run folder: what its metadata declares, and how far it has been sequenced and counted.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprint;
use super::pool::PoolBarcodes;
use super::reads::ReadStats;
use super::sample::Sample;

/// The file that identifies a run folder. The instrument writes it before the first cycle.
pub const RUN_INFO_FILE: &str = "RunInfo.xml";
/// The directory of the lane directories, relative to the run folder.
pub const BASE_CALLS_DIRECTORY: &str = "Data/Intensities/BaseCalls";
/// The sample name of the barcodes that a sample sheet lists for other projects. No sample has it.
pub const OTHER_PROJECTS_SAMPLE: &str = "";

/// How an instrument stores its base calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BaseCallFormat {
    /// One file per cycle and tile.
    Bcl,
    /// `Bcl`, with each file gzipped.
    GzippedBcl,
    /// One block-compressed file per cycle and lane.
    Bgzf,
    /// One file per cycle and surface of a lane, with a gzip member per tile.
    Cbcl,
}

impl BaseCallFormat {
    /// Returns the value of `simulate --run-folder`, which views also show.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Bcl => "bcl",
            Self::GzippedBcl => "bcl.gz",
            Self::Bgzf => "bgzf",
            Self::Cbcl => "cbcl",
        }
    }

    /// Returns the path of the base calls of `tile` in the 1-based `cycle`, relative to the run folder.
    pub fn build_calls_path(self, tile: TileId, cycle: u16) -> PathBuf {
        let TileId { lane, number } = tile;
        build_lane_path(lane).join(match self {
            Self::Bcl => format!("C{cycle}.1/s_{lane}_{number}.bcl"),
            Self::GzippedBcl => format!("C{cycle}.1/s_{lane}_{number}.bcl.gz"),
            Self::Bgzf => format!("{cycle:04}.bcl.bgzf"),
            Self::Cbcl => format!("C{cycle}.1/L{lane:03}_{}.cbcl", tile.get_surface()),
        })
    }

    /// Returns the path of the filter file that covers `tile`, relative to the run folder.
    pub fn build_filter_path(self, TileId { lane, number }: TileId) -> PathBuf {
        let name = if self == Self::Bgzf { format!("s_{lane}.filter") } else { format!("s_{lane}_{number}.filter") };
        build_lane_path(lane).join(name)
    }
}

/// Returns the directory of the base calls of `lane`, relative to the run folder.
pub fn build_lane_path(lane: u8) -> PathBuf {
    format!("{BASE_CALLS_DIRECTORY}/L{lane:03}").into()
}

/// Returns the path of the list of tiles in the BGZF files of `lane`, relative to the run folder.
pub fn build_tile_index_path(lane: u8) -> PathBuf {
    build_lane_path(lane).join(format!("s_{lane}.bci"))
}

/// One imaged area of a flow cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TileId {
    pub lane: u8,
    pub number: u32,
}

impl TileId {
    /// Parses `LANE_NUMBER`.
    pub fn from_name(name: &str) -> Option<Self> {
        let (lane, number) = name.split_once('_')?;
        Some(Self { lane: lane.parse().ok()?, number: number.parse().ok()? })
    }

    /// Returns the first digit of the tile number.
    pub fn get_surface(self) -> u32 {
        self.number / 10_u32.pow(self.number.checked_ilog10().unwrap_or(0))
    }
}

impl fmt::Display for TileId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}_{}", self.lane, self.number)
    }
}

/// The cycles of one segment of every read, such as R1 or I2.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CycleSegment {
    /// Cycles count from 1, continuously over all segments.
    pub cycles: Range<u16>,
    pub is_index: bool,
}

/// The content of `RunInfo.xml`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct RunInfo {
    pub run_id: String,
    pub run_number: Option<u32>,
    pub flow_cell: Option<String>,
    /// The reads in sequencing order. There is at least one.
    pub reads: Vec<CycleSegment>,
    pub lane_count: Option<u8>,
    /// The product of the flow cell's dimensions. An instrument may image fewer tiles.
    pub tiles_per_lane: Option<usize>,
    /// Sorted. Empty if the file does not list tiles.
    pub listed_tiles: Vec<TileId>,
}

impl RunInfo {
    /// Returns the number of cycles of all reads.
    pub fn get_cycle_count(&self) -> u16 {
        self.reads.last().map_or(0, |read| read.cycles.end - 1)
    }
}

/// The lanes that contain the same samples.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct LanePool {
    /// Empty means every lane.
    pub lanes: Vec<u8>,
    /// The reads of the run after `OverrideCycles`, in sequencing order.
    pub segments: Vec<CycleSegment>,
    /// The samples that belong to the project. There is at least one.
    pub sample_names: Vec<String>,
    /// Includes those of `OTHER_PROJECTS_SAMPLE`. `None` if every read belongs to the only sample.
    pub barcodes: Option<PoolBarcodes>,
}

impl LanePool {
    /// Returns whether the pool is sequenced in `lane`.
    pub fn includes_lane(&self, lane: u8) -> bool {
        self.lanes.is_empty() || self.lanes.contains(&lane)
    }
}

/// A run folder to count.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RunFolder {
    /// Absolute, or relative to the project directory.
    pub path: PathBuf,
    pub info: RunInfo,
    /// The pools that have a sample of the project. No lane is in two.
    pub pools: Vec<LanePool>,
}

impl RunFolder {
    /// Yields the name of each of the project's samples, once per pool.
    pub fn iterate_sample_names(&self) -> impl Iterator<Item = &str> {
        self.pools.iter().flat_map(|pool| &pool.sample_names).map(String::as_str)
    }
}

/// What the cycles so far determine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum RunStage {
    /// The guide's cycles or the filter files do not exist yet.
    AwaitingGuides,
    /// Guides are counted, but the index cycles do not exist yet.
    Pooled,
    /// Guides are counted per sample.
    Demultiplexed,
}

/// The reads of a run's counted tiles, without regard to samples.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PooledReads {
    pub stats: ReadStats,
    /// The count of each guide.
    pub guide_counts: Sample,
    /// The bases of the first reads, in the segment that holds the guide.
    pub first_reads: Vec<String>,
}

/// The progress of a run folder.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SequencingRun {
    pub run_id: String,
    /// The run folder as it is shown to the user.
    pub path: String,
    /// `None` before the first base calls.
    pub format: Option<BaseCallFormat>,
    pub stage: RunStage,
    /// The last cycle that has any file.
    pub current_cycle: u16,
    pub cycle_count: u16,
    /// The cycle after which `pooled_reads` exist. `None` until a guide has been found in the reads.
    pub pooled_cycle: Option<u16>,
    /// The cycle after which samples are counted. It rises if the guide turns out to end after the index reads.
    pub samples_cycle: u16,
    /// The tiles that `pooled_reads` and, from the stage `Demultiplexed`, the samples' counts cover.
    pub counted_tile_count: usize,
    /// The expected tiles of the lanes that have a sample of the project.
    pub tile_count: usize,
    /// The counted fraction of the tiles that have each sample. A sample is absent until it is counted in a tile.
    pub counted_fraction_by_sample: BTreeMap<String, f64>,
    /// From the modification times of the last cycles. `None` if those do not show the instrument's rate.
    pub seconds_per_cycle: Option<f64>,
    /// `None` until a tile is counted. From the stage `Demultiplexed`, it omits the samples of other projects.
    pub pooled_reads: Option<PooledReads>,
    /// Whether the counts are final. That can precede the last cycle.
    pub is_complete: bool,
}

impl SequencingRun {
    /// Returns a fingerprint of everything but the rate, which varies with the clock.
    pub fn compute_fingerprint(&self) -> Fingerprint {
        let reads =
            self.pooled_reads.as_ref().map(|reads| (reads.stats.mapping_counts, reads.guide_counts.fingerprint));
        let cycles = (self.current_cycle, self.cycle_count, self.pooled_cycle, self.samples_cycle);
        let tiles = (self.counted_tile_count, self.tile_count);
        Fingerprint::from_debug(&(&self.path, self.format, self.stage, cycles, tiles, reads, self.is_complete))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_follow_the_instrument_conventions() {
        let tile = TileId::from_name("2_21104").unwrap();
        for (format, expected_calls, expected_filter) in [
            (BaseCallFormat::Bcl, "C12.1/s_2_21104.bcl", "s_2_21104.filter"),
            (BaseCallFormat::GzippedBcl, "C12.1/s_2_21104.bcl.gz", "s_2_21104.filter"),
            (BaseCallFormat::Bgzf, "0012.bcl.bgzf", "s_2.filter"),
            (BaseCallFormat::Cbcl, "C12.1/L002_2.cbcl", "s_2_21104.filter"),
        ] {
            let lane_path = PathBuf::from("Data/Intensities/BaseCalls/L002");
            assert_eq!(format.build_calls_path(tile, 12), lane_path.join(expected_calls));
            assert_eq!(format.build_filter_path(tile), lane_path.join(expected_filter));
        }
    }
}
