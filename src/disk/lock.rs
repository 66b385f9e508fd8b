//! Advisory locks between processes, on flock(2). The kernel releases a lock when its process dies.
//!
//! NFS emulates flock with byte-range locks, so an exclusive lock there needs a descriptor that is open for writing,
//! and a shared lock one that is open for reading.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use rustix::io::Errno;

use super::paths::get_parent_directory;
use super::permissions::{create_file, inherit_group_permissions};

/// An exclusive lock, released on drop.
#[derive(Debug)]
pub struct FileLock {
    _file: File,
}

/// The result of [`FileLock::try_acquire`].
#[derive(Debug)]
pub enum LockAttempt {
    /// This process holds the lock until the value is dropped.
    Acquired(#[allow(dead_code, reason = "it is held for its `Drop`")] FileLock),
    /// Another process holds the lock.
    HeldByAnotherProcess,
    /// No process holds the lock, but this one cannot write the lock file, or the file system has no locks.
    Unavailable,
}

fn open_for_writing(path: &Path) -> io::Result<File> {
    let open_existing = || File::options().read(true).write(true).open(path);
    let file = match open_existing() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => match create_file(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => open_existing(),
            result => result,
        },
        result => result,
    }?;
    // The directory may have become shared after the lock file was created.
    inherit_group_permissions(&file, get_parent_directory(path));
    Ok(file)
}

/// Lustre without the `flock` mount option gives `ENOSYS`, and NFS without a lock manager `ENOLCK`.
fn is_locking_unsupported(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::NOSYS | Errno::NOLCK | Errno::OPNOTSUPP))
}

impl FileLock {
    /// Blocks until the lock at `path` is acquired. Succeeds without exclusion on a file system that has no locks.
    pub fn acquire_blocking(path: &Path) -> io::Result<Self> {
        // A local file system also locks a read-only descriptor. NFS rejects that with `EBADF`.
        let (file, open_error) = match open_for_writing(path) {
            Ok(file) => (file, None),
            Err(error) => match File::open(path) {
                Ok(file) => (file, Some(error)),
                Err(_) => return Err(error),
            },
        };
        loop {
            match file.lock() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if !is_locking_unsupported(&error) => {
                    let error = open_error.unwrap_or(error);
                    return Err(io::Error::new(error.kind(), format!("cannot lock {}: {error}", path.display())));
                }
                _ => return Ok(Self { _file: file }),
            }
        }
    }

    /// Acquires the lock at `path` without blocking. A process that cannot write the lock file only tests the lock,
    /// so that a read-only user never blocks the owner.
    pub fn try_acquire(path: &Path) -> LockAttempt {
        let result = match open_for_writing(path) {
            Ok(file) => file.try_lock().map(|()| LockAttempt::Acquired(Self { _file: file })),
            Err(_) => File::open(path).map_or(Ok(()), |file| file.try_lock_shared()).map(|()| LockAttempt::Unavailable),
        };
        match result {
            Ok(attempt) => attempt,
            Err(TryLockError::WouldBlock) => LockAttempt::HeldByAnotherProcess,
            Err(TryLockError::Error(_)) => LockAttempt::Unavailable,
        }
    }
}

#[cfg(test)]
mod tests {
    use rustix::fs::OFlags;

    use super::*;

    #[test]
    fn lock_is_exclusive_and_open_for_writing() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("test.lock");
        let FileLock { _file: file } = FileLock::acquire_blocking(&path).unwrap();
        assert_eq!(rustix::fs::fcntl_getfl(&file).unwrap() & OFlags::RWMODE, OFlags::RDWR);
        assert!(matches!(FileLock::try_acquire(&path), LockAttempt::HeldByAnotherProcess));
        file.unlock().unwrap();
        assert!(matches!(FileLock::try_acquire(&path), LockAttempt::Acquired(_)));
    }
}
