//! Tracks which files of a run folder are usable, as the reads of tiles are requested from it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::error::BaseCallError;
use super::listing::{RunListing, TileFile};
use super::tile_reader::{CycleSelection, SeekPositions, TileError, TileReader};
use crate::disk::FileMetadata;
use crate::model::{CycleSegment, Diagnostic, Fingerprint, LanePool, TileId};

/// A file that could not be read is tried again after this long, because a network file system may recover.
const READ_RETRY_DELAY: Duration = Duration::from_secs(60);

/// Why a file is unusable for one tile. It lapses when the file or the tile's filter changes.
struct Defect {
    error: BaseCallError,
    metadata: [Option<FileMetadata>; 2],
    time: Instant,
}

/// The files of a run folder, of which those with a defect count as missing.
#[derive(Default)]
pub struct TileStore {
    pub listing: RunListing,
    defects: BTreeMap<(TileId, TileFile), Defect>,
    seek_positions: SeekPositions,
}

fn get_defect_metadata(listing: &RunListing, tile: TileId, file: TileFile) -> [Option<FileMetadata>; 2] {
    [file, TileFile::Filter].map(|file| listing.get_metadata(tile, file))
}

impl TileStore {
    /// Replaces the listing, and forgets the defects that may have been removed.
    pub fn set_listing(&mut self, listing: RunListing) {
        self.defects.retain(|&(tile, file), defect| {
            let is_retry_due =
                matches!(defect.error, BaseCallError::Unreadable(_)) && defect.time.elapsed() > READ_RETRY_DELAY;
            !is_retry_due
                && defect.metadata == get_defect_metadata(&listing, tile, file)
                && listing.get_lane_range(tile) == self.listing.get_lane_range(tile)
        });
        self.listing = listing;
    }

    /// Returns the metadata of `file` if it exists and has no known defect.
    fn find_usable_file(&self, tile: TileId, file: TileFile) -> Option<FileMetadata> {
        self.listing.get_metadata(tile, file).filter(|_| !self.defects.contains_key(&(tile, file)))
    }

    /// Returns the number of usable cycles at the start of each of `segments`, which is 0 without a usable filter.
    pub fn count_usable_cycles(&self, tile: TileId, segments: &[CycleSegment], max_lengths: &[usize]) -> Vec<usize> {
        let has_filter = self.find_usable_file(tile, TileFile::Filter).is_some();
        let is_usable = |&cycle: &u16| has_filter && self.find_usable_file(tile, TileFile::Calls { cycle }).is_some();
        let count_cycles = |(segment, &max_length): (&CycleSegment, &usize)| {
            segment.cycles.clone().take(max_length).take_while(is_usable).count()
        };
        segments.iter().zip(max_lengths).map(count_cycles).collect()
    }

    /// Returns a fingerprint of the sizes and mtimes of the files of `selection`, or `None` if one is unusable.
    pub fn compute_signature(&self, tile: TileId, selection: &CycleSelection) -> Option<Fingerprint> {
        let get_stamp = |file| self.find_usable_file(tile, file).map(|metadata| metadata.get_size_and_mtime());
        let stamps = selection.iterate_files().map(get_stamp).collect::<Option<Vec<_>>>()?;
        Some(Fingerprint::from_hashable(&(stamps, self.listing.get_lane_range(tile))))
    }

    /// Passes a reader of `selection` to `read`. After a defect, which is recorded, returns `None`.
    pub fn read_tile<T>(
        &mut self,
        tile: TileId,
        selection: &CycleSelection,
        read: impl FnOnce(TileReader) -> Result<T, TileError>,
    ) -> Option<T> {
        let reader = TileReader::open_files(&self.listing, tile, &selection.cycles, &mut self.seek_positions);
        let record_defect = |TileError { file, error }| {
            let metadata = get_defect_metadata(&self.listing, tile, file);
            self.defects.insert((tile, file), Defect { error, metadata, time: Instant::now() });
        };
        reader.and_then(read).map_err(record_defect).ok()
    }

    /// Returns the first defect in `pool` that is permanent, or whose file has not changed for `min_idle_duration`.
    pub fn find_defect(&self, pool: &LanePool, min_idle_duration: Duration) -> Option<Diagnostic> {
        let is_idle = |metadata: &FileMetadata| metadata.get_status_change_age() >= min_idle_duration;
        let is_reported =
            |defect: &Defect| defect.error.is_permanent() || defect.metadata.iter().flatten().all(is_idle);
        let (&(tile, file), defect) =
            self.defects.iter().find(|((tile, _), defect)| pool.includes_lane(tile.lane) && is_reported(defect))?;
        Some(self.listing.locate_error(tile, file, &defect.error))
    }

    /// Returns the reason why the first missing file of `selection` cannot be opened.
    pub fn find_missing_file(&self, tile: TileId, selection: &CycleSelection) -> Option<Diagnostic> {
        let file = selection.iterate_files().find(|&file| self.listing.get_metadata(tile, file).is_none())?;
        let error = FileMetadata::open_file(&self.listing.build_path(tile, file)).err();
        let error = error.map_or(BaseCallError::MissingTile { number: tile.number }, BaseCallError::from);
        Some(self.listing.locate_error(tile, file, &error))
    }
}
