//! One scan of a run folder: its format, tiles and cycles, and the metadata of the files that are asked for.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::DirEntry;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, UNIX_EPOCH};

use foldhash::HashMap;

use super::error::BaseCallError;
use super::filter::{LaneRange, read_tile_index};
use crate::disk::FileMetadata;
use crate::model::text::quote_value;
use crate::model::{
    BASE_CALLS_DIRECTORY, BaseCallFormat, Diagnostic, LanePool, RunFolder, TileId, build_lane_path,
    build_tile_index_path,
};

/// The instrument writes the first after the last base calls, and the second after their transfer.
const COMPLETION_MARKERS: [&str; 2] = ["RTAComplete.txt", "CopyComplete.txt"];
/// The rate is measured over this many cycles.
const TIMED_CYCLE_COUNT: usize = 10;
/// A shorter interval between cycles is that of a copy.
const MIN_SECONDS_PER_CYCLE: f64 = 0.1;

/// A file that holds data of a tile.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TileFile {
    Filter,
    Calls { cycle: u16 },
}

/// What a run folder contained at one moment.
#[derive(Default)]
pub struct RunListing {
    /// The run folder as it is opened, and as it is shown.
    directory: PathBuf,
    shown_directory: PathBuf,
    pub format: Option<BaseCallFormat>,
    /// The tiles that have a file, and those that `RunInfo.xml` lists in the lanes that have a directory.
    pub tiles: BTreeSet<TileId>,
    lane_ranges: HashMap<TileId, LaneRange>,
    /// The mtime of the directory or file of each cycle of each lane.
    cycle_times_by_lane: BTreeMap<u8, BTreeMap<u16, f64>>,
    pub has_completion_marker: bool,
    /// The latest ctime of a marker, a lane directory or an entry of a cycle, since the Unix epoch.
    last_change_time: Duration,
    /// The defects that concern a whole lane.
    pub errors: Vec<(PathBuf, BaseCallError)>,
    /// For a file that tiles share, the tile number is replaced by the surface or by 0.
    metadata_by_file: RefCell<HashMap<(TileId, TileFile), Option<FileMetadata>>>,
    io_duration: Cell<Duration>,
}

/// Yields the entries of `directory` with their names, except temporary files. Yields nothing if it cannot be read.
fn iterate_entries(directory: &Path) -> impl Iterator<Item = (String, DirEntry)> + use<> {
    let entries = directory.read_dir().into_iter().flatten().flatten();
    let named_entries = entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry)));
    named_entries.filter(|(name, _)| !name.starts_with(['.', '_']) && !name.contains(".tmp"))
}

fn parse_tile_file_name(name: &str, suffix: &str) -> Option<TileId> {
    TileId::from_name(name.strip_circumfix("s_", suffix)?)
}

impl RunListing {
    /// Lists the lanes of `run` that have a pool. `run.path` is relative to `root_directory`.
    pub fn scan_directory(root_directory: &Path, run: &RunFolder) -> Self {
        let (start_time, directory) = (Instant::now(), root_directory.join(&run.path));
        let mut listing = Self { directory: directory.clone(), shown_directory: run.path.clone(), ..Self::default() };
        for marker in COMPLETION_MARKERS {
            listing.has_completion_marker |= listing.record_change_time(&directory.join(marker)).is_some();
        }
        let lane_names = iterate_entries(&directory.join(BASE_CALLS_DIRECTORY));
        let lanes: BTreeSet<u8> = lane_names.filter_map(|(name, _)| name.strip_prefix('L')?.parse().ok()).collect();
        for lane in lanes.into_iter().filter(|&lane| run.pools.iter().any(|pool| pool.includes_lane(lane))) {
            listing.scan_lane(lane);
            listing.tiles.extend(run.info.listed_tiles.iter().filter(|tile| tile.lane == lane));
        }
        listing.io_duration.set(start_time.elapsed());
        listing
    }

    /// Returns the mtime of `path` in seconds, or `None` if it does not exist.
    fn record_change_time(&mut self, path: &Path) -> Option<f64> {
        let metadata = path.metadata().ok()?;
        let change_time = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        self.last_change_time = self.last_change_time.max(change_time);
        Some(metadata.mtime() as f64 + 1e-9 * metadata.mtime_nsec() as f64)
    }

    fn scan_lane(&mut self, lane: u8) {
        let lane_directory = self.directory.join(build_lane_path(lane));
        self.record_change_time(&lane_directory);
        let (mut cycle_times, mut unknown_names) = (BTreeMap::new(), BTreeSet::new());
        for (name, entry) in iterate_entries(&lane_directory) {
            let bgzf_cycle = name.strip_suffix(".bcl.bgzf");
            if let Some(Ok(cycle)) = bgzf_cycle.or(name.strip_circumfix('C', ".1")).map(str::parse::<u16>) {
                cycle_times.extend(self.record_change_time(&entry.path()).map(|time| (cycle, time)));
                self.format = self.format.or(bgzf_cycle.map(|_| BaseCallFormat::Bgzf));
            } else if let Some(tile) = parse_tile_file_name(&name, ".filter").filter(|tile| tile.lane == lane) {
                self.tiles.insert(tile);
            } else if name.contains("bcl") && !name.contains(".bci") {
                unknown_names.insert(name);
            }
        }
        if self.format == Some(BaseCallFormat::Bgzf) {
            self.scan_tile_index(lane);
        } else if let Some(cycle) = cycle_times.keys().next() {
            unknown_names.extend(self.scan_cycle_directory(&lane_directory.join(format!("C{cycle}.1")), lane));
        }
        if let (None, Some(name)) = (self.format, unknown_names.first()) {
            let variant = format!("the base-call file {}", quote_value(name));
            self.errors.push((build_lane_path(lane), BaseCallError::UnsupportedFormat { variant }));
        }
        self.cycle_times_by_lane.insert(lane, cycle_times);
    }

    fn scan_tile_index(&mut self, lane: u8) {
        let path = build_tile_index_path(lane);
        match read_tile_index(&self.directory.join(&path)) {
            Ok(ranges) => {
                for (number, range) in ranges {
                    self.tiles.insert(TileId { lane, number });
                    self.lane_ranges.insert(TileId { lane, number }, range);
                }
            }
            Err(error) => self.errors.push((path, error)),
        }
    }

    /// Records the format and the tiles that the file names show, and returns the names of other base-call files.
    fn scan_cycle_directory(&mut self, directory: &Path, lane: u8) -> Vec<String> {
        let mut unknown_names = Vec::new();
        for (name, _) in iterate_entries(directory) {
            let find_format = |(suffix, format)| Some((parse_tile_file_name(&name, suffix)?, format));
            let formats = [(".bcl", BaseCallFormat::Bcl), (".bcl.gz", BaseCallFormat::GzippedBcl)];
            if let Some((tile, format)) = formats.into_iter().find_map(find_format) {
                self.tiles.extend((tile.lane == lane).then_some(tile));
                // The uncompressed files outrank gzipped copies, whatever the order of the entries.
                self.format = self.format.filter(|_| format != BaseCallFormat::Bcl).or(Some(format));
            } else if name.strip_circumfix('L', ".cbcl").and_then(TileId::from_name).is_some() {
                self.format = Some(BaseCallFormat::Cbcl);
            } else if name.contains("bcl") {
                unknown_names.push(name);
            }
        }
        unknown_names
    }

    /// Returns the last cycle that has any file, or 0.
    pub fn get_current_cycle(&self) -> u16 {
        self.cycle_times_by_lane.values().filter_map(|times| times.keys().next_back().copied()).max().unwrap_or(0)
    }

    /// Returns the median interval between the last cycles of the first lane.
    pub fn estimate_seconds_per_cycle(&self) -> Option<f64> {
        let cycle_times = self.cycle_times_by_lane.values().next()?;
        let times: Vec<f64> = cycle_times.values().rev().take(TIMED_CYCLE_COUNT + 1).copied().collect();
        let mut intervals: Vec<f64> = times.array_windows().map(|[later, earlier]| later - earlier).collect();
        intervals.sort_by(f64::total_cmp);
        intervals.get(intervals.len() / 2).copied().filter(|&seconds| seconds >= MIN_SECONDS_PER_CYCLE)
    }

    /// Returns the time since a file was last added to a lane.
    pub fn get_idle_duration(&self) -> Duration {
        (UNIX_EPOCH + self.last_change_time).elapsed().unwrap_or_default()
    }

    /// Returns the time spent on listing directories and reading metadata.
    pub fn get_io_duration(&self) -> Duration {
        self.io_duration.get()
    }

    /// Returns the number of clusters of `tile`, to within the size of a filter's header.
    pub fn estimate_cluster_count(&self, tile: TileId) -> u64 {
        let get_filter_size = || self.get_metadata(tile, TileFile::Filter).map_or(0, |metadata| metadata.size);
        self.get_lane_range(tile).map_or_else(get_filter_size, |range| range.cluster_count)
    }

    /// Returns the tiles of `pool` in ascending order.
    pub fn list_pool_tiles(&self, pool: &LanePool) -> Vec<TileId> {
        self.tiles.iter().copied().filter(|tile| pool.includes_lane(tile.lane)).collect()
    }

    /// Returns the clusters of `tile` in the files of its lane, if the format is BGZF.
    pub fn get_lane_range(&self, tile: TileId) -> Option<LaneRange> {
        self.lane_ranges.get(&tile).copied()
    }

    /// Returns the path of `file`, relative to the run folder.
    fn build_relative_path(&self, tile: TileId, file: TileFile) -> PathBuf {
        let format = self.format.unwrap_or(BaseCallFormat::Bcl);
        match file {
            TileFile::Filter => format.build_filter_path(tile),
            TileFile::Calls { cycle } => format.build_calls_path(tile, cycle),
        }
    }

    /// Returns the path by which `file` is opened.
    pub fn build_path(&self, tile: TileId, file: TileFile) -> PathBuf {
        self.directory.join(self.build_relative_path(tile, file))
    }

    /// Returns `error` with the path of `file`.
    pub fn locate_error(&self, tile: TileId, file: TileFile, error: &BaseCallError) -> Diagnostic {
        self.locate_error_at(&self.build_relative_path(tile, file), error)
    }

    /// Returns `error` with `path`, which is relative to the run folder.
    pub fn locate_error_at(&self, path: &Path, error: &BaseCallError) -> Diagnostic {
        Diagnostic::from(error.clone()).in_file(&self.shown_directory.join(path).to_string_lossy())
    }

    /// Returns the metadata of `file` as of the first call, or `None` if it cannot be opened.
    pub fn get_metadata(&self, tile: TileId, file: TileFile) -> Option<FileMetadata> {
        if let TileFile::Calls { cycle } = file {
            self.cycle_times_by_lane.get(&tile.lane)?.get(&cycle)?;
        }
        let number = match (self.format?, file) {
            (BaseCallFormat::Bgzf, _) => self.get_lane_range(tile).map(|_| 0)?,
            (BaseCallFormat::Cbcl, TileFile::Calls { .. }) => tile.get_surface(),
            _ => tile.number,
        };
        let read_metadata = || {
            let start_time = Instant::now();
            let metadata = FileMetadata::from_path(&self.build_path(tile, file));
            self.io_duration.update(|duration| duration + start_time.elapsed());
            metadata
        };
        *self.metadata_by_file.borrow_mut().entry((TileId { number, ..tile }, file)).or_insert_with(read_metadata)
    }
}
