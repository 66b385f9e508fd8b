//! Decodes the passing reads of one tile, a block at a time.

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;

use super::bgzf::BlockPosition;
use super::cycle_reader::CycleReader;
use super::error::BaseCallError;
use super::filter::{ClusterFilter, read_filter};
use super::listing::{RunListing, TileFile};
use super::read_block::ReadBlock;
use crate::disk::FileMetadata;
use crate::model::{BaseCallFormat, CycleSegment, TileId};

/// The number of clusters that are decoded together. With 80 cycles, their calls take 1.3 MB.
const CLUSTERS_PER_BLOCK: usize = 16 << 10;

/// The cycles to decode: the first `length` of each segment.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct CycleSelection {
    pub cycles: Vec<u16>,
    /// The indices in `cycles` of each segment.
    pub columns_by_segment: Vec<Range<usize>>,
}

impl CycleSelection {
    /// `lengths` has an entry for each of `segments`.
    pub fn new(segments: &[CycleSegment], lengths: &[usize]) -> Self {
        let mut selection = Self::default();
        for (segment, &length) in segments.iter().zip(lengths) {
            let start = selection.cycles.len();
            selection.cycles.extend(segment.cycles.clone().take(length));
            selection.columns_by_segment.push(start..selection.cycles.len());
        }
        selection
    }

    /// Yields the files that decoding a tile reads.
    pub fn iterate_files(&self) -> impl Iterator<Item = TileFile> {
        [TileFile::Filter].into_iter().chain(self.cycles.iter().map(|&cycle| TileFile::Calls { cycle }))
    }
}

/// A defect, and the file that has it.
#[derive(Debug)]
pub struct TileError {
    pub file: TileFile,
    pub error: BaseCallError,
}

fn locate_in_cycle(cycle: u16) -> impl Fn(BaseCallError) -> TileError {
    move |error| TileError { file: TileFile::Calls { cycle }, error }
}

/// The last position in the BGZF file of each lane and cycle, with the file's metadata at that time.
pub type SeekPositions = HashMap<(u8, u16), (Option<FileMetadata>, BlockPosition)>;

/// The decoding state of one tile. Apart from the filter, its size is independent of the tile's.
pub struct TileReader {
    filter: ClusterFilter,
    next_cluster: usize,
    readers: Vec<(u16, CycleReader)>,
    columns: Vec<Vec<u8>>,
}

impl TileReader {
    /// Opens the files of `cycles`, which must not be empty, and validates their headers.
    pub fn open_files(
        listing: &RunListing,
        tile: TileId,
        cycles: &[u16],
        positions: &mut SeekPositions,
    ) -> Result<Self, TileError> {
        let (format, lane_range) = (listing.format.unwrap_or(BaseCallFormat::Bcl), listing.get_lane_range(tile));
        let filter = read_filter(&listing.build_path(tile, TileFile::Filter), lane_range)
            .map_err(|error| TileError { file: TileFile::Filter, error })?;
        let mut readers = Vec::new();
        // The last cycle is the likeliest to be incomplete.
        for &cycle in cycles.iter().rev() {
            let path = listing.build_path(tile, TileFile::Calls { cycle });
            let reader = if let Some(range) = lane_range {
                let metadata = listing.get_metadata(tile, TileFile::Calls { cycle });
                let entry = positions.entry((tile.lane, cycle)).or_default();
                if entry.0 != metadata {
                    *entry = (metadata, BlockPosition::default());
                }
                CycleReader::open_lane_range(&path, range, &mut entry.1)
            } else {
                CycleReader::open_tile(&path, format, tile.number, &filter)
            };
            readers.push((cycle, reader.map_err(locate_in_cycle(cycle))?));
        }
        readers.reverse();
        Ok(Self { filter, next_cluster: 0, readers, columns: vec![Vec::new(); cycles.len()] })
    }

    /// Appends the next reads to `block`. After the last, verifies the checksums and returns `false`.
    fn append_reads(&mut self, block: &mut ReadBlock) -> Result<bool, TileError> {
        let remaining_flags = &self.filter.flags[self.next_cluster..];
        let flags = &remaining_flags[..remaining_flags.len().min(CLUSTERS_PER_BLOCK)];
        let passing_count = flags.iter().copied().map(usize::from).sum();
        let decode_cycle = |((cycle, reader), calls): (&mut (u16, CycleReader), &mut Vec<u8>)| {
            let result = if flags.is_empty() {
                reader.verify_checksum()
            } else {
                reader.read_calls(flags, passing_count, calls)
            };
            result.map_err(locate_in_cycle(*cycle)).err()
        };
        if let Some(error) = self.readers.par_iter_mut().zip(&mut self.columns).find_map_first(decode_cycle) {
            return Err(error);
        }
        block.append_columns(&mut self.columns, passing_count);
        self.next_cluster += flags.len();
        Ok(!flags.is_empty())
    }

    /// Appends reads to `block` until it has at least `read_count` or the tile ends.
    pub fn fill_block(mut self, block: &mut ReadBlock, read_count: usize) -> Result<(), TileError> {
        while block.get_read_count() < read_count && self.append_reads(block)? {}
        Ok(())
    }

    /// Passes each block to `consume` while the next is decoded, until the tile ends or `consume` returns `false`.
    pub fn consume_blocks(mut self, mut consume: impl FnMut(&ReadBlock) -> bool + Send) -> Result<(), TileError> {
        let (mut block, mut next_block) = (ReadBlock::default(), ReadBlock::default());
        let mut has_block = self.append_reads(&mut block)?;
        while has_block {
            next_block.clear_reads();
            let (continues, has_next_block) = rayon::join(|| consume(&block), || self.append_reads(&mut next_block));
            has_block = has_next_block? && continues;
            std::mem::swap(&mut block, &mut next_block);
        }
        Ok(())
    }
}
