//! The metadata that shows whether a file changed.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// The timestamp resolution of file systems that store whole seconds: 1 s on Lustre and ext3, 2 s on FAT.
const COARSE_TIMESTAMP_RESOLUTION: Duration = Duration::from_secs(2);
/// The longest kernel tick, which is the timestamp resolution of the other file systems.
const FINE_TIMESTAMP_RESOLUTION: Duration = Duration::from_millis(10);

/// The metadata that every write to a file changes. The device number is omitted: it differs between NFS clients.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileMetadata {
    /// The inode number.
    pub inode: u64,
    /// The size in bytes.
    pub size: u64,
    /// The mtime, since the Unix epoch.
    modified: Duration,
    /// The ctime. Unlike the mtime it cannot be restored, but `chmod`, `ln` and `mv` also update it.
    status_changed: Duration,
}

/// Returns zero for a `timestamp` in the future, which clock skew against a file server can produce.
fn compute_age(timestamp: Duration) -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH + timestamp).unwrap_or_default()
}

impl FileMetadata {
    /// Opens the regular file at `path`, and returns it with its metadata. Opening makes an NFS client revalidate the
    /// attributes, whereas stat(2) may return cached ones for 30 s.
    pub fn open_file(path: &Path) -> io::Result<(File, Self)> {
        // Opening a FIFO would block until it has a writer.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        let status_changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        Ok((file, Self { inode: metadata.ino(), size: metadata.len(), modified, status_changed }))
    }

    /// Returns `None` if `open_file` fails.
    pub fn from_path(path: &Path) -> Option<Self> {
        Self::open_file(path).ok().map(|(_, metadata)| metadata)
    }

    /// Returns the time since the ctime.
    pub fn get_status_change_age(&self) -> Duration {
        compute_age(self.status_changed)
    }

    /// Returns what a `chmod` or a move leaves unchanged.
    pub fn get_size_and_mtime(&self) -> (u64, Duration) {
        (self.size, self.modified)
    }

    /// Returns whether only the inode or the ctime may differ, as after `chmod` or `mv`.
    pub fn has_same_size_and_mtime(&self, other: &Self) -> bool {
        self.get_size_and_mtime() == other.get_size_and_mtime()
    }

    /// Returns how much longer a write could receive the same ctime, and so leave this metadata unchanged.
    pub fn get_remaining_tick_duration(&self) -> Duration {
        let is_coarse = self.status_changed.subsec_nanos() == 0;
        let resolution = if is_coarse { COARSE_TIMESTAMP_RESOLUTION } else { FINE_TIMESTAMP_RESOLUTION };
        resolution.saturating_sub(self.get_status_change_age())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remaining_tick_duration_depends_on_timestamp_resolution() {
        let get_remaining =
            |status_changed| FileMetadata { status_changed, ..FileMetadata::default() }.get_remaining_tick_duration();
        let future_seconds = UNIX_EPOCH.elapsed().unwrap().as_secs() + 86_400;
        assert_eq!(get_remaining(Duration::new(future_seconds, 0)), COARSE_TIMESTAMP_RESOLUTION);
        assert_eq!(get_remaining(Duration::new(future_seconds, 1)), FINE_TIMESTAMP_RESOLUTION);
        assert_eq!(get_remaining(Duration::from_secs(1_000_000)), Duration::ZERO);
    }
}
