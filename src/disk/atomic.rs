//! Replaces a file atomically, so that readers never see partial content.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use xxhash_rust::xxh3::Xxh3Default;

use super::paths::get_parent_directory;
use super::permissions::{copy_permissions, inherit_group_permissions, is_writable_directory};
use super::temporary::create_temporary_file;
use crate::model::Fingerprint;

/// Writes a temporary file in the parent directory of `path`, then renames it to `path`.
///
/// The parent directory must exist. A replaced file keeps its mode, and a new file follows its directory's group
/// permissions.
pub struct AtomicFileWriter {
    path: PathBuf,
    file: NamedTempFile,
    hasher: Xxh3Default,
    byte_count: u64,
}

impl AtomicFileWriter {
    /// Creates the temporary file. `path` is unchanged until `commit_file`.
    pub fn new(path: &Path) -> io::Result<Self> {
        let directory = get_parent_directory(path);
        let file = create_temporary_file(directory)?;
        match path.metadata() {
            Ok(original) if original.is_file() => copy_permissions(file.as_file(), &original),
            _ => inherit_group_permissions(file.as_file(), directory),
        }
        Ok(Self { path: path.to_owned(), file, hasher: Xxh3Default::new(), byte_count: 0 })
    }

    /// Returns the number of bytes written so far.
    pub fn get_byte_count(&self) -> u64 {
        self.byte_count
    }

    /// Returns the XXH3 checksum of the bytes written so far.
    pub fn get_checksum(&self) -> Fingerprint {
        Fingerprint::from(&self.hasher)
    }

    /// Renames the temporary file to `path`, replacing any file there.
    pub fn commit_file(self) -> io::Result<()> {
        self.file.persist(self.path).map(drop).map_err(|failure| failure.error)
    }

    /// Renames the temporary file to `path`, or fails with `AlreadyExists`.
    pub(super) fn commit_as_new(self) -> io::Result<()> {
        self.file.persist_noclobber(self.path).map(drop).map_err(|failure| failure.error)
    }
}

impl Write for AtomicFileWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written_count = self.file.as_file_mut().write(bytes)?;
        self.hasher.update(&bytes[..written_count]);
        self.byte_count += written_count as u64;
        Ok(written_count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Replaces `path` with `bytes`.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut writer = AtomicFileWriter::new(path)?;
    writer.write_all(bytes)?;
    writer.commit_file()
}

/// Replaces `path` with `bytes`, which are flushed before the rename. After a power loss, `path` holds either the old or
/// the new content in full.
pub fn write_crash_consistently(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut writer = AtomicFileWriter::new(path)?;
    writer.write_all(bytes)?;
    writer.file.as_file().sync_all()?;
    writer.commit_file()
}

/// Replaces `path` with `bytes`, and returns only when both the content and the directory entry are on stable storage.
pub fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_crash_consistently(path, bytes)?;
    sync_directory(get_parent_directory(path))
}

/// Flushes the entries that lead to `directory`. The first ancestor that this process cannot write ends the walk,
/// because the process cannot have created an entry in it.
pub fn sync_ancestor_directories(directory: &Path) -> io::Result<()> {
    let directory = directory.canonicalize()?;
    let is_syncable = |ancestor: &&Path| is_writable_directory(ancestor) && ancestor.read_dir().is_ok();
    directory.ancestors().skip(1).take_while(is_syncable).try_for_each(sync_directory)
}

/// Flushes the entries of `directory`. fsync(2) gives `EINVAL` on a file system that cannot synchronize directories.
fn sync_directory(directory: &Path) -> io::Result<()> {
    match File::open(directory)?.sync_all() {
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(()),
        result => result,
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn replaced_file_keeps_its_mode() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("table.tsv");
        for mode in [0o600, 0o664, 0o444] {
            write_atomically(&path, b"old").unwrap();
            fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
            write_durably(&path, b"new").unwrap();
            assert_eq!(fs::read(&path).unwrap(), b"new");
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
        }
    }
}
