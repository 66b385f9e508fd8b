//! Change detection for one file: whether the bytes that were read are still a prefix of its content.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::checksum::{PrefixHasher, compute_probe};
use crate::disk::FileMetadata;
use crate::model::Fingerprint;

/// How an input differs from a checkpoint, judging by its metadata and a probe. The change of several
/// files is the maximum of theirs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum InputChange {
    Unchanged,
    /// The metadata differs, but the size and the probe do not. Only the checksum can confirm the content.
    MetadataChanged,
    /// The input is larger, and the probe of the checkpoint's prefix is the same.
    Extended,
    /// The checkpoint does not describe a prefix of the input.
    Replaced,
}

/// The two names of a cache entry. They only locate candidates, which the caller validates.
#[derive(Debug, Clone, Copy)]
pub struct CacheKey {
    /// Locates the entry after a rename or an append.
    pub inode: u64,
    /// The probe of the entire file, which locates the entry after a copy.
    pub file_probe: Fingerprint,
}

/// A byte offset in one version of a file.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct FileCheckpoint {
    metadata: FileMetadata,
    offset: u64,
    /// The probe of the first `offset` bytes.
    probe: Fingerprint,
    /// The checksum of the first `offset` bytes.
    checksum: Fingerprint,
    /// Whether the results for those bytes are invalid if more follow.
    assumes_end_of_file: bool,
}

impl FileCheckpoint {
    /// Returns the checkpoint at offset 0 of the same version of the file.
    pub fn rewind_to_start(self) -> Self {
        Self { metadata: self.metadata, ..Self::default() }
    }

    fn compare_with_file(&self, file: &File, metadata: FileMetadata) -> InputChange {
        let is_same_version = metadata == self.metadata;
        if self.offset == 0 {
            return if is_same_version { InputChange::Unchanged } else { InputChange::Replaced };
        }
        if metadata.size < self.metadata.size || compute_probe(file, self.offset).ok() != Some(self.probe) {
            InputChange::Replaced
        } else if is_same_version {
            InputChange::Unchanged
        } else if metadata.size == self.metadata.size {
            InputChange::MetadataChanged
        } else if self.assumes_end_of_file {
            InputChange::Replaced
        } else {
            InputChange::Extended
        }
    }
}

/// A file and the offset up to which it has been read. It holds no descriptor, since a run may have thousands of files.
pub struct TrackedFile {
    path: PathBuf,
    /// Its metadata is the latest that was read.
    checkpoint: FileCheckpoint,
    file_probe: Fingerprint,
    hasher: PrefixHasher,
    needs_verification: bool,
    modified_at: Option<Instant>,
    /// Until this instant, a rewrite could leave the metadata unchanged, so the file is not read.
    tick_end: Instant,
}

impl TrackedFile {
    /// Does not access `path`. The file has size 0 until `detect_change` is called.
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            checkpoint: FileCheckpoint::default(),
            file_probe: Fingerprint::default(),
            hasher: PrefixHasher::default(),
            needs_verification: false,
            modified_at: None,
            tick_end: Instant::now(),
        }
    }

    pub fn get_checkpoint(&self) -> FileCheckpoint {
        self.checkpoint
    }

    /// Returns `None` unless the last call of `detect_change` succeeded.
    pub fn get_cache_key(&self) -> Option<CacheKey> {
        let inode = self.checkpoint.metadata.inode;
        (inode != 0).then_some(CacheKey { inode, file_probe: self.file_probe })
    }

    pub fn get_size(&self) -> u64 {
        self.checkpoint.metadata.size
    }

    /// Returns the offset or, during verification, the number of verified bytes.
    pub fn get_processed_bytes(&self) -> u64 {
        if self.needs_verification { self.hasher.get_length() } else { self.checkpoint.offset }
    }

    pub fn get_modification_time(&self) -> Option<Instant> {
        self.modified_at
    }

    pub fn needs_verification(&self) -> bool {
        self.needs_verification
    }

    /// Reads the metadata, and compares the file with the current checkpoint. An error resets all state.
    pub fn detect_change(&mut self) -> io::Result<InputChange> {
        let (file, metadata) =
            FileMetadata::open_file(&self.path).inspect_err(|_| *self = Self::new(self.path.clone()))?;
        let previous = self.checkpoint.metadata;
        if metadata == previous {
            return Ok(InputChange::Unchanged);
        }
        let change = self.checkpoint.compare_with_file(&file, metadata);
        if previous == FileMetadata::default() {
            // The ctime, because `rsync -a` gives a file that has just arrived the mtime of its source.
            self.modified_at = Instant::now().checked_sub(metadata.get_status_change_age());
        } else if !metadata.has_same_size_and_mtime(&previous) {
            self.modified_at = Some(Instant::now());
        }
        // An append keeps the hasher and relies on the probe: rehashing after each one would take quadratic time.
        let is_append = metadata.inode == previous.inode && metadata.size > previous.size;
        if !is_append {
            self.hasher = PrefixHasher::default();
            self.tick_end = Instant::now() + metadata.get_remaining_tick_duration();
        }
        // This fails only if the file was truncated since `metadata` was read, which the next call detects.
        self.file_probe = compute_probe(&file, metadata.size).unwrap_or_default();
        self.checkpoint.metadata = metadata;
        self.needs_verification = self.hasher.get_length() < self.checkpoint.offset;
        Ok(change)
    }

    /// Compares the version of the file that `detect_change` last observed with `checkpoint`.
    pub fn compare_checkpoint(&self, checkpoint: &FileCheckpoint) -> InputChange {
        let Ok(file) = File::open(&self.path) else { return InputChange::Replaced };
        checkpoint.compare_with_file(&file, self.checkpoint.metadata)
    }

    /// Moves to `checkpoint`, which needs verification unless it has the file's current metadata.
    pub fn restore_checkpoint(&mut self, checkpoint: FileCheckpoint) {
        let metadata = self.checkpoint.metadata;
        self.needs_verification = checkpoint.metadata != metadata && checkpoint.offset > 0;
        self.checkpoint = FileCheckpoint { metadata, ..checkpoint };
        self.hasher = PrefixHasher::default();
    }

    /// Hashes the bytes before the offset until `deadline`. Returns `false` if the completed checksum differs.
    pub fn verify_checkpoint(&mut self, deadline: Option<Instant>) -> io::Result<bool> {
        let file = self.open_after_tick()?;
        self.hasher.hash_file(&file, self.checkpoint.offset, deadline)?;
        self.needs_verification = self.hasher.get_length() < self.checkpoint.offset;
        Ok(self.needs_verification || self.hasher.get_checksum() == self.checkpoint.checksum)
    }

    /// Opens the file at the offset, which must not need verification.
    pub fn open_reader(&mut self) -> io::Result<FileReader<'_>> {
        Ok(FileReader { file: self.open_after_tick()?, tracked_file: self })
    }

    fn open_after_tick(&self) -> io::Result<File> {
        std::thread::sleep(self.tick_end.saturating_duration_since(Instant::now()));
        File::open(&self.path)
    }
}

/// Reads a [`TrackedFile`] from its offset up to its last observed size. `finish_reading` completes the checkpoint.
pub struct FileReader<'a> {
    file: File,
    tracked_file: &'a mut TrackedFile,
}

impl FileReader<'_> {
    pub fn has_unread_bytes(&self) -> bool {
        self.tracked_file.checkpoint.offset < self.tracked_file.get_size()
    }

    pub fn get_path(&self) -> &Path {
        &self.tracked_file.path
    }

    pub fn get_offset(&self) -> u64 {
        self.tracked_file.checkpoint.offset
    }

    /// Returns up to `max_byte_count` bytes from offset 0.
    pub fn read_first_bytes(&self, max_byte_count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.tracked_file.get_size().min(max_byte_count as u64) as usize];
        self.file.read_exact_at(&mut bytes, 0)?;
        Ok(bytes)
    }

    /// Makes any growth of the file count as a replacement.
    pub fn forbid_extension(&mut self) {
        self.tracked_file.checkpoint.assumes_end_of_file = true;
    }

    /// Appends up to `max_byte_count` unread bytes to `buffer`, and returns them. Does not advance the offset.
    pub fn peek_bytes<'b>(&mut self, max_byte_count: usize, buffer: &'b mut Vec<u8>) -> io::Result<&'b [u8]> {
        let offset = self.tracked_file.checkpoint.offset;
        let byte_count = (self.tracked_file.get_size() - offset).min(max_byte_count as u64) as usize;
        buffer.reserve(byte_count);
        self.file.seek(SeekFrom::Start(offset))?;
        if (&self.file).take(byte_count as u64).read_to_end(buffer)? < byte_count {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(&buffer[buffer.len() - byte_count..])
    }

    /// Advances the offset past `bytes`, which must be a prefix of what `peek_bytes` returned.
    pub fn consume_bytes(&mut self, bytes: &[u8]) {
        self.tracked_file.hasher.append_bytes(bytes);
        self.tracked_file.checkpoint.offset += bytes.len() as u64;
    }

    /// Updates the checkpoint's checksum and probe to the new offset.
    pub fn finish_reading(self) -> io::Result<()> {
        let TrackedFile { checkpoint, hasher, .. } = self.tracked_file;
        checkpoint.checksum = hasher.get_checksum();
        checkpoint.probe = compute_probe(&self.file, checkpoint.offset)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads `original` in full, replaces the file by one with `content`, and returns the detected change and whether
    /// the checksum is valid.
    fn detect_replacement(original: &[u8], content: &[u8]) -> (InputChange, bool) {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("reads");
        std::fs::write(&path, original).unwrap();
        let mut file = TrackedFile::new(path.clone());
        assert_eq!(file.detect_change().unwrap(), InputChange::Replaced);
        let mut reader = file.open_reader().unwrap();
        let mut buffer = Vec::new();
        let bytes = reader.peek_bytes(usize::MAX, &mut buffer).unwrap();
        reader.consume_bytes(bytes);
        reader.finish_reading().unwrap();
        assert_eq!(file.detect_change().unwrap(), InputChange::Unchanged);

        crate::disk::write_atomically(&path, content).unwrap();
        let change = file.detect_change().unwrap();
        assert!(file.needs_verification());
        (change, file.verify_checkpoint(None).unwrap_or(false))
    }

    #[test]
    fn probe_classifies_changes_and_checksum_detects_a_rewritten_middle() {
        let original = vec![b'A'; 20_000];
        let replace_byte = |index: usize| [&original[..index], b"C", &original[index + 1..]].concat();
        for (content, expected) in [
            (original.clone(), (InputChange::MetadataChanged, true)),
            ([&original[..], b"C"].concat(), (InputChange::Extended, true)),
            (replace_byte(10_000), (InputChange::MetadataChanged, false)),
            (replace_byte(19_999), (InputChange::Replaced, false)),
            (original[1..].to_vec(), (InputChange::Replaced, false)),
        ] {
            assert_eq!(detect_replacement(&original, &content), expected);
        }
    }
}
