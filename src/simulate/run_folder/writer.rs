//! Writes the files of a simulated run in the order of an instrument.

use std::fmt::Write as _;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use rayon::prelude::*;

use super::clusters::{
    Cluster, ClusterSource, INDEX_LENGTH, ReadPosition, complement_base, generate_clusters, generate_indexes,
};
use super::formats::{
    compress_gzip, encode_bcl, encode_bgzf, encode_cbcl, encode_filter, encode_locations, encode_words,
};
use crate::disk;
use crate::model::{BaseCallFormat, RUN_INFO_FILE, Sample, StringArena, TileId, build_tile_index_path};
use crate::stats::numeric::random;

/// The name of the run folder in a simulated project.
pub const RUN_DIRECTORY: &str = "run";
const FLOW_CELL: &str = "SIMULATED";
const DATA_READ_LENGTH: usize = 75;
const SURFACE_COUNT: usize = 2;
/// The filter depends on the cycles up to this one. Later CBCL files omit the failing clusters.
const FILTER_CYCLE: u16 = 25;
/// The bounds of the number of tiles per surface. A tile number has two digits for it.
const MIN_TILES_PER_SURFACE: usize = 2;
const MAX_TILES_PER_SURFACE: usize = 99;
const READS_PER_TILE: usize = 500_000;

/// The instrument and the recipe of a simulated run.
#[derive(Debug, Clone, Copy)]
pub struct RunSpec {
    pub format: BaseCallFormat,
    pub lane_count: u8,
    /// Whether a second data read follows the index reads.
    pub is_paired: bool,
}

/// A flow cell with a pool of samples, each with two indexes.
pub struct SimulatedRun {
    spec: RunSpec,
    seed: u64,
    source: ClusterSource,
    /// The data rows of the sample sheet.
    sheet_rows: String,
    /// Sorted. Each has the same number of `clusters`.
    tiles: Vec<TileId>,
    clusters: Vec<Cluster>,
}

fn write_file(directory: &Path, path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
    let path = directory.join(path);
    disk::create_directory_tree(disk::get_parent_directory(&path))?;
    std::fs::write(path, bytes)
}

impl SimulatedRun {
    /// Prepares as many passing clusters of each guide as `samples` count. `spacers` has the sequence of each guide.
    pub fn new(spec: RunSpec, samples: &[Sample], spacers: StringArena, seed: u64) -> Self {
        let mut rng = random::create_rng(("run folder", seed));
        let [first_indexes, second_indexes] = [(); 2].map(|()| generate_indexes(samples.len(), &mut rng));
        let (mut sheet_rows, mut sequenced_indexes) = (String::new(), Vec::new());
        for ((sample, first), mut second) in samples.iter().zip(first_indexes).zip(second_indexes) {
            let [first_text, second_text] = [&first, &second].map(|index| String::from_utf8_lossy(index));
            _ = writeln!(sheet_rows, "{},{first_text},{second_text}", sample.name);
            // The instruments that write these formats read index 2 from the opposite strand.
            if matches!(spec.format, BaseCallFormat::Bgzf | BaseCallFormat::Cbcl) {
                second = second.into_iter().rev().map(complement_base).collect();
            }
            sequenced_indexes.push([first, second].concat());
        }
        let read_count = samples.iter().map(|sample| sample.total_count).sum::<f64>() as usize;
        let tiles_per_surface = (read_count / READS_PER_TILE / SURFACE_COUNT / usize::from(spec.lane_count))
            .clamp(MIN_TILES_PER_SURFACE, MAX_TILES_PER_SURFACE) as u32;
        let mut tiles = Vec::new();
        for lane in 1..=spec.lane_count {
            for surface in 1..=SURFACE_COUNT as u32 {
                tiles
                    .extend((1..=tiles_per_surface).map(|index| TileId { lane, number: 1000 * surface + 100 + index }));
            }
        }
        let clusters = generate_clusters(samples, tiles.len(), &mut rng);
        Self { spec, seed, source: ClusterSource { spacers, sequenced_indexes }, sheet_rows, tiles, clusters }
    }

    /// Returns the length of each read, and whether it is an index read.
    fn list_reads(&self) -> Vec<(usize, bool)> {
        let reads = [(DATA_READ_LENGTH, false), (INDEX_LENGTH, true), (INDEX_LENGTH, true), (DATA_READ_LENGTH, false)];
        reads[..3 + usize::from(self.spec.is_paired)].to_vec()
    }

    /// Returns the number of cycles of all reads.
    pub fn get_cycle_count(&self) -> u16 {
        self.list_reads().iter().map(|(length, _)| *length as u16).sum()
    }

    fn get_tile_cluster_count(&self) -> usize {
        self.clusters.len() / self.tiles.len()
    }

    /// Returns the tiles of each lane, with their clusters.
    fn list_lanes(&self) -> Vec<Vec<(TileId, &[Cluster])>> {
        let tiles: Vec<_> =
            self.tiles.iter().copied().zip(self.clusters.chunks(self.get_tile_cluster_count())).collect();
        tiles.chunk_by(|(first, _), (second, _)| first.lane == second.lane).map(<[_]>::to_vec).collect()
    }

    /// Writes a cycle to `directory` every `cycle_duration`, and then the completion markers. Returns early if `stop`
    /// receives a message or is disconnected.
    ///
    /// # Errors
    /// If a write fails.
    pub fn write_cycles(&self, directory: &Path, cycle_duration: Duration, stop: &Receiver<()>) -> io::Result<()> {
        let start_time = Instant::now();
        for cycle in 1..=self.get_cycle_count() {
            if stop.recv_deadline(start_time + cycle_duration * cycle.into()) != Err(RecvTimeoutError::Timeout) {
                return Ok(());
            }
            self.write_cycle(directory, cycle)?;
        }
        ["RTAComplete.txt", "CopyComplete.txt"].iter().try_for_each(|name| write_file(directory, name, b""))
    }

    /// Writes `RunInfo.xml` and `SampleSheet.csv`, which precede the first cycle.
    ///
    /// # Errors
    /// If a write fails.
    pub fn write_metadata(&self, directory: &Path) -> io::Result<()> {
        let sheet_header = if self.spec.format == BaseCallFormat::Cbcl {
            "[Header]\nFileFormatVersion,2\n\n[BCLConvert_Data]\nSample_ID,Index,Index2\n"
        } else {
            "[Header]\nIEMFileVersion,4\n\n[Data]\nSample_ID,index,index2\n"
        };
        disk::create_directory_tree(directory)?;
        let sheet = format!("{sheet_header}{}", self.sheet_rows);
        disk::write_atomically(&directory.join("SampleSheet.csv"), sheet.as_bytes())?;
        disk::write_atomically(&directory.join(RUN_INFO_FILE), self.format_run_info().as_bytes())
    }

    fn format_run_info(&self) -> String {
        let (mut reads, mut tiles) = (String::new(), String::new());
        for (number, (length, is_index)) in (1..).zip(self.list_reads()) {
            let flag = if is_index { 'Y' } else { 'N' };
            _ = writeln!(reads, r#"<Read Number="{number}" NumCycles="{length}" IsIndexedRead="{flag}"/>"#);
        }
        // A MiSeq, which writes uncompressed files, lists no tiles.
        for tile in self.tiles.iter().filter(|_| self.spec.format != BaseCallFormat::Bcl) {
            _ = writeln!(tiles, "<Tile>{tile}</Tile>");
        }
        let (seed, lane_count) = (self.seed, self.spec.lane_count);
        let tile_count = self.tiles.len() / SURFACE_COUNT / usize::from(lane_count);
        format!(
            r#"<?xml version="1.0"?>
<RunInfo Version="5">
<Run Id="simulated_{seed}" Number="{seed}">
<Flowcell>{FLOW_CELL}</Flowcell>
<Reads>
{reads}</Reads>
<FlowcellLayout LaneCount="{lane_count}" SurfaceCount="{SURFACE_COUNT}" SwathCount="1" TileCount="{tile_count}">
<TileSet><Tiles>
{tiles}</Tiles></TileSet>
</FlowcellLayout>
</Run>
</RunInfo>
"#
        )
    }

    /// Writes the base calls of the 1-based `cycle`, and after `FILTER_CYCLE` also the filters and the locations.
    ///
    /// # Errors
    /// If a write fails.
    pub fn write_cycle(&self, directory: &Path, cycle: u16) -> io::Result<()> {
        for tiles in self.list_lanes() {
            let mut files = self.encode_lane_calls(&tiles, cycle);
            if cycle == FILTER_CYCLE {
                files.extend(self.encode_lane_filters(&tiles));
            }
            files.iter().try_for_each(|(path, bytes)| write_file(directory, path, bytes))?;
        }
        Ok(())
    }

    fn encode_lane_calls(&self, tiles: &[(TileId, &[Cluster])], cycle: u16) -> Vec<(PathBuf, Vec<u8>)> {
        let (format, offset) = (self.spec.format, usize::from(cycle - 1));
        let position = match offset.checked_sub(DATA_READ_LENGTH) {
            None => ReadPosition::Forward(offset),
            Some(offset) if offset < 2 * INDEX_LENGTH => ReadPosition::Index(offset),
            Some(offset) => ReadPosition::Reverse(offset - 2 * INDEX_LENGTH),
        };
        let is_filtered = format == BaseCallFormat::Cbcl && cycle > FILTER_CYCLE;
        let call_tile = |&(tile, clusters): &(TileId, &[Cluster])| {
            let mut rng = random::create_rng(("calls", self.seed, tile, cycle));
            let calls = clusters.iter().map(|&cluster| (cluster, self.source.call_base(cluster, position, &mut rng)));
            let stored_calls = calls.filter(|(cluster, _)| cluster.passes_filter || !is_filtered);
            (tile, stored_calls.map(|(_, nibble)| nibble).collect::<Vec<u8>>())
        };
        let tile_calls: Vec<(TileId, Vec<u8>)> = tiles.par_iter().map(call_tile).collect();
        let build_path = |tile| format.build_calls_path(tile, cycle);
        match format {
            BaseCallFormat::Bcl | BaseCallFormat::GzippedBcl => {
                let encode_tile = |(tile, nibbles): &(TileId, Vec<u8>)| {
                    let bytes = encode_bcl(nibbles);
                    (build_path(*tile), if format == BaseCallFormat::Bcl { bytes } else { compress_gzip(&bytes) })
                };
                tile_calls.par_iter().map(encode_tile).collect()
            }
            BaseCallFormat::Bgzf => {
                let path = build_path(tiles[0].0);
                let [bytes, index] =
                    encode_bgzf(&tile_calls.into_iter().map(|(_, nibbles)| nibbles).collect::<Vec<_>>());
                vec![(path.with_added_extension("bci"), index), (path, bytes)]
            }
            BaseCallFormat::Cbcl => {
                let encode_surface = |tiles: &[(TileId, Vec<u8>)]| {
                    let blocks: Vec<_> = tiles.iter().map(|(tile, nibbles)| (tile.number, nibbles.clone())).collect();
                    (build_path(tiles[0].0), encode_cbcl(&blocks, is_filtered))
                };
                tile_calls.par_chunks(tiles.len() / SURFACE_COUNT).map(encode_surface).collect()
            }
        }
    }

    fn encode_lane_filters(&self, tiles: &[(TileId, &[Cluster])]) -> Vec<(PathBuf, Vec<u8>)> {
        let (format, cluster_count) = (self.spec.format, self.get_tile_cluster_count());
        let lane = tiles[0].0.lane;
        let mut files = Vec::new();
        for tiles in tiles.chunks(if format == BaseCallFormat::Bgzf { tiles.len() } else { 1 }) {
            let flags = tiles.iter().flat_map(|(_, clusters)| clusters.iter().map(|cluster| cluster.passes_filter));
            files.push((format.build_filter_path(tiles[0].0), encode_filter(flags)));
            let locations_path = match format {
                BaseCallFormat::Cbcl => "s.locs".to_owned(),
                BaseCallFormat::Bgzf => format!("L{lane:03}/s_{lane}.locs"),
                BaseCallFormat::Bcl | BaseCallFormat::GzippedBcl => format!("L{lane:03}/s_{}.locs", tiles[0].0),
            };
            let locations_path = Path::new("Data/Intensities").join(locations_path);
            if files.iter().all(|(path, _)| *path != locations_path) {
                files.push((locations_path, encode_locations(tiles.len() * cluster_count)));
            }
        }
        if format == BaseCallFormat::Bgzf {
            let records = tiles.iter().flat_map(|(tile, _)| [tile.number as usize, cluster_count]);
            files.push((build_tile_index_path(lane), encode_words(records)));
        }
        files
    }
}
