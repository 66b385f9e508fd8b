//! The summed counts of a set of tiles, and their cache.
//!
//! Each process stores the tiles that it has counted since its last checkpoint as one file. Those are disjoint, so
//! their sum resumes a killed count, or joins the tasks of a Slurm job.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::disk;
use crate::model::{Fingerprint, TileId};
use crate::reads::cache::CountCache;
use crate::reads::counts::SourceCounts;

const EXTENSION: &str = "tiles";

/// The signature of the files of each tile.
pub type TileSignatures = BTreeMap<TileId, Fingerprint>;

#[derive(Default, Serialize, Deserialize)]
pub struct TileCounts {
    pub signatures: TileSignatures,
    pub counts: SourceCounts,
}

impl TileCounts {
    /// Adds the tiles of `other`, none of which may be in `self`.
    pub fn merge_from(&mut self, other: &Self) {
        self.signatures.extend(&other.signatures);
        self.counts.merge_from(&other.counts);
    }

    /// Returns whether every tile was counted from the files that have `current_signatures`.
    pub fn is_current(&self, current_signatures: &TileSignatures) -> bool {
        self.signatures.iter().all(|(tile, signature)| current_signatures.get(tile) == Some(signature))
    }
}

/// The cache files of one pool. Write errors are ignored, as for other read counts.
pub struct TileCache {
    pub cache: CountCache,
    pub pool_id: Fingerprint,
}

/// Returns the paths of the files that start with `prefix`, in ascending order.
fn list_cache_files(cache: &CountCache, prefix: &str) -> Vec<PathBuf> {
    let entries = cache.get_directory().into_iter().flat_map(Path::read_dir).flatten().flatten();
    let paths =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix)).map(|entry| entry.path());
    let mut paths =
        Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION)));
    paths.sort();
    paths
}

/// Removes the files of every pool other than `pool_ids`.
pub fn retain_pools(cache: &CountCache, pool_ids: &[Fingerprint]) {
    let retained_paths = Vec::from_iter(pool_ids.iter().flat_map(|id| list_cache_files(cache, &id.to_string())));
    for path in list_cache_files(cache, "").into_iter().filter(|path| !retained_paths.contains(path)) {
        _ = std::fs::remove_file(path);
    }
}

impl TileCache {
    /// Returns the sum of the stored counts of `plan` that are current and disjoint, preferring those with more tiles.
    pub fn load_counts(&self, plan: Fingerprint, current_signatures: &TileSignatures) -> TileCounts {
        let mut total = TileCounts::default();
        for path in list_cache_files(&self.cache, &format!("{}-{plan}", self.pool_id)).into_iter().rev() {
            if let Some(part) = disk::load_cache_file::<TileCounts>(&path, plan)
                && part.is_current(current_signatures)
                && !part.signatures.keys().any(|tile| total.signatures.contains_key(tile))
            {
                total.merge_from(&part);
            }
        }
        total
    }

    /// Stores `part`. If it `is_whole_pool`, removes the pool's other files afterwards.
    pub fn store_counts(&self, plan: Fingerprint, part: &TileCounts, is_whole_pool: bool) {
        let Some(directory) = self.cache.get_directory() else { return };
        let (tile_count, tiles) = (part.signatures.len(), Fingerprint::from_hashable(&part.signatures));
        let path = directory.join(format!("{}-{plan}-{tile_count:06}-{tiles}.{EXTENSION}", self.pool_id));
        let result = disk::create_directory(directory).and_then(|()| disk::store_cache_file(&path, plan, part));
        if result.is_ok() && is_whole_pool {
            for other_path in
                list_cache_files(&self.cache, &self.pool_id.to_string()).into_iter().filter(|other| *other != path)
            {
                _ = std::fs::remove_file(other_path);
            }
        }
    }
}
