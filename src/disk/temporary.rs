//! Temporary files and directories that a later process removes if their writer is killed.
//!
//! The writer holds an exclusive lock on each. The kernel releases it when the writer dies, so a temporary that can
//! be locked is an orphan.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use tempfile::{Builder, NamedTempFile, TempDir};

use super::permissions::require_writable_directory;

const NAME_PREFIX: &str = ".guidewatch-";
const NAME_SUFFIX: &str = ".tmp";
const RANDOM_CHARACTER_COUNT: usize = 8;
/// On a file system without locks, a temporary that has not been modified for this long is an orphan.
const UNLOCKED_ORPHAN_AGE: Duration = Duration::from_secs(600);

fn create_builder() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(NAME_PREFIX).suffix(NAME_SUFFIX).rand_bytes(RANDOM_CHARACTER_COUNT);
    builder
}

/// Locks a new temporary. Returns false if another process removed it as an orphan first.
fn claim_temporary(file: &File) -> io::Result<bool> {
    _ = file.lock();
    Ok(file.metadata()?.nlink() > 0)
}

/// Creates a locked temporary file in `directory`, with the mode that the umask gives any new file.
pub(super) fn create_temporary_file(directory: &Path) -> io::Result<NamedTempFile> {
    require_writable_directory(directory)?;
    loop {
        let file = create_builder().permissions(Permissions::from_mode(0o666)).tempfile_in(directory)?;
        if claim_temporary(file.as_file())? {
            return Ok(file);
        }
    }
}

/// A locked directory under `TMPDIR` that is removed on drop.
pub struct TemporaryDirectory {
    directory: TempDir,
    _lock: File,
}

impl TemporaryDirectory {
    /// Also removes the orphans in `TMPDIR`.
    pub fn new() -> io::Result<Self> {
        remove_orphaned_temporaries(&std::env::temp_dir());
        loop {
            let directory = create_builder().tempdir()?;
            let lock = File::open(directory.path())?;
            if claim_temporary(&lock)? {
                return Ok(Self { directory, _lock: lock });
            }
        }
    }

    /// Returns the directory's path.
    pub fn get_path(&self) -> &Path {
        self.directory.path()
    }
}

/// Removes the temporaries in `directory` whose writer has died.
pub fn remove_orphaned_temporaries(directory: &Path) {
    for entry in directory.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let random_part = name.to_str().and_then(|name| name.strip_circumfix(NAME_PREFIX, NAME_SUFFIX));
        if random_part.is_some_and(|part| part.len() == RANDOM_CHARACTER_COUNT) {
            _ = remove_if_orphaned(&entry.path());
        }
    }
}

fn remove_if_orphaned(path: &Path) -> io::Result<()> {
    let metadata = path.symlink_metadata()?;
    let is_own_directory = metadata.is_dir() && metadata.uid() == rustix::process::geteuid().as_raw();
    if !metadata.is_file() && !is_own_directory {
        return Ok(());
    }
    // A shared lock needs only read access on NFS. It is held until the removal is done.
    let file = File::open(path)?;
    let is_orphaned = match file.try_lock_shared() {
        Ok(()) => true,
        Err(TryLockError::WouldBlock) => false,
        Err(TryLockError::Error(_)) => metadata.modified()?.elapsed().is_ok_and(|age| age > UNLOCKED_ORPHAN_AGE),
    };
    match (is_orphaned, is_own_directory) {
        (false, _) => Ok(()),
        (true, false) => fs::remove_file(path),
        (true, true) => fs::remove_dir_all(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removes_orphans_and_keeps_live_temporaries_and_user_files() {
        let directory = tempfile::tempdir().unwrap();
        let live_file = create_temporary_file(directory.path()).unwrap();
        let (orphan, orphan_path) = create_temporary_file(directory.path()).unwrap().keep().unwrap();
        orphan.unlock().unwrap();
        let user_file = directory.path().join(".guidewatch-backup");
        fs::write(&user_file, "").unwrap();
        remove_orphaned_temporaries(directory.path());
        assert_eq!([live_file.path(), &user_file, &orphan_path].map(Path::exists), [true, true, false]);
    }
}
