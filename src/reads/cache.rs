//! Stores the counts of each source between runs, and shares them between processes.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::counts::SourceCounts;
use super::read_layout::ReadLayout;
use super::synchronized::SynchronizedCheckpoint;
use super::tracked_file::CacheKey;
use crate::disk;
use crate::model::Fingerprint;

/// The results for the reads before `checkpoint`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CacheEntry {
    pub checkpoint: SynchronizedCheckpoint,
    pub layout: ReadLayout,
    pub counts: SourceCounts,
}

/// A directory of cached read counts. The default has no directory, and stores nothing.
#[derive(Debug, Clone, Default)]
pub struct CountCache {
    directory: Option<PathBuf>,
}

impl CountCache {
    /// `directory` is created when the first entry is stored. Its parent must exist.
    pub fn new(directory: PathBuf) -> Self {
        Self { directory: Some(directory) }
    }

    pub(super) fn get_directory(&self) -> Option<&Path> {
        self.directory.as_deref()
    }

    fn get_entry_paths(&self, key: CacheKey) -> impl Iterator<Item = PathBuf> {
        let names = [format!("inode-{}.counts", key.inode), format!("content-{}.counts", key.file_probe)];
        names.into_iter().filter_map(|name| Some(self.directory.as_ref()?.join(name)))
    }

    /// Yields the entry stored under the inode first. `parameters` is the fingerprint of all that the counts depend on.
    pub(super) fn load_candidates(&self, key: CacheKey, parameters: Fingerprint) -> impl Iterator<Item = CacheEntry> {
        self.get_entry_paths(key).filter_map(move |path| disk::load_cache_file(&path, parameters))
    }

    /// Ignores errors: a missing entry costs only a recount, and saving the results reports an unwritable directory.
    pub(super) fn store_entry(&self, key: CacheKey, entry: &CacheEntry, parameters: Fingerprint) {
        for path in self.get_entry_paths(key) {
            _ = disk::create_directory(disk::get_parent_directory(&path))
                .and_then(|()| disk::store_cache_file(&path, parameters, entry));
        }
    }

    /// Removes every entry that none of `keys` names.
    pub(super) fn retain_entries(&self, keys: impl Iterator<Item = CacheKey>) {
        let Some(Ok(entries)) = self.directory.as_ref().map(|directory| directory.read_dir()) else { return };
        let retained_paths: foldhash::HashSet<PathBuf> = keys.flat_map(|key| self.get_entry_paths(key)).collect();
        for path in entries.flatten().map(|entry| entry.path()) {
            if path.extension().is_some_and(|extension| extension == "counts") && !retained_paths.contains(&path) {
                _ = std::fs::remove_file(path);
            }
        }
    }
}
