//! Parses the filter files, which mark the clusters that pass the instrument's quality filter, and a lane's tile index.

use std::path::Path;

use super::byte_stream::{BinaryFile, get_u32};
use super::error::{BaseCallError, check_field, check_limit};
use crate::model::limits::{MAX_RUN_TILES, MAX_TILE_CLUSTERS};

const FILTER_VERSION: u64 = 3;
const HEADER_BYTES: u64 = 12;
/// A legacy header holds only the cluster count.
const LEGACY_HEADER_BYTES: u64 = 4;
const TILE_RECORD_BYTES: usize = 8;

/// The clusters of one tile within files that cover a lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct LaneRange {
    pub first_cluster: u64,
    pub cluster_count: u64,
    pub lane_cluster_count: u64,
}

/// Which clusters of a tile pass the filter.
pub struct ClusterFilter {
    /// 1 for each passing cluster, and otherwise 0.
    pub flags: Vec<u8>,
    pub passing_count: u64,
}

/// Reads the flags of the clusters in `range`, or else of all clusters.
pub fn read_filter(path: &Path, range: Option<LaneRange>) -> Result<ClusterFilter, BaseCallError> {
    let file = BinaryFile::open_path(path)?;
    let (header_bytes, file_cluster_count) = match get_u32(&file.read_range(0, LEGACY_HEADER_BYTES)?, 0) {
        0 => {
            let header = file.read_range(0, HEADER_BYTES)?;
            match get_u32(&header, 4) {
                // A preallocated file holds zeros.
                version @ (0 | FILTER_VERSION) => check_field("version", version, FILTER_VERSION)?,
                version => {
                    return Err(BaseCallError::UnsupportedFormat { variant: format!("filter version {version}") });
                }
            }
            (HEADER_BYTES, get_u32(&header, 8))
        }
        cluster_count => (LEGACY_HEADER_BYTES, cluster_count),
    };
    let (first_cluster, cluster_count) =
        range.map_or((0, file_cluster_count), |range| (range.first_cluster, range.cluster_count));
    check_limit("cluster count", cluster_count, MAX_TILE_CLUSTERS)?;
    if let Some(range) = range {
        check_field("cluster count", file_cluster_count, range.lane_cluster_count)?;
    }
    file.check_size(header_bytes + file_cluster_count)?;
    let mut flags = file.read_range(header_bytes + first_cluster, cluster_count)?;
    for flag in &mut flags {
        *flag &= 1;
    }
    let passing_count = flags.iter().copied().map(u64::from).sum();
    Ok(ClusterFilter { flags, passing_count })
}

/// Returns the number and the clusters of each tile that `s_LANE.bci` lists.
pub fn read_tile_index(path: &Path) -> Result<Vec<(u32, LaneRange)>, BaseCallError> {
    let file = BinaryFile::open_path(path)?;
    check_limit("tile count", file.size / TILE_RECORD_BYTES as u64, MAX_RUN_TILES as u64)?;
    let bytes = file.read_range(0, file.size)?;
    let (records @ [_, ..], []) = bytes.as_chunks::<TILE_RECORD_BYTES>() else { return Err(BaseCallError::Truncated) };
    let lane_cluster_count = records.iter().map(|record| get_u32(record, 4)).sum();
    let (mut tiles, mut first_cluster) = (std::collections::BTreeMap::new(), 0);
    for record in records {
        let cluster_count = get_u32(record, 4);
        tiles.insert(get_u32(record, 0) as u32, LaneRange { first_cluster, cluster_count, lane_cluster_count });
        first_cluster += cluster_count;
    }
    check_field("number of distinct tiles", tiles.len() as u64, records.len() as u64)?;
    Ok(tiles.into_iter().collect())
}
