//! Checksums of a file's first bytes, which tell whether counts still apply after the file's metadata changed.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::time::Instant;

use xxhash_rust::xxh3::Xxh3Default;

use crate::model::Fingerprint;

const PROBE_BYTES: u64 = 4096;
const CHUNK_BYTES: u64 = 1 << 20;

/// Hashes the first and last `PROBE_BYTES` of the first `length` bytes. Different probes prove different content;
/// equal probes do not prove equal content.
pub fn compute_probe(file: &File, length: u64) -> io::Result<Fingerprint> {
    let mut ends = [(); 2].map(|()| vec![0; length.min(PROBE_BYTES) as usize]);
    file.read_exact_at(&mut ends[0], 0)?;
    file.read_exact_at(&mut ends[1], length.saturating_sub(PROBE_BYTES))?;
    Ok(Fingerprint::from_hashable(&(length, ends)))
}

/// An incremental checksum of the first `length` bytes of a file.
#[derive(Default)]
pub struct PrefixHasher {
    hasher: Xxh3Default,
    length: u64,
}

impl PrefixHasher {
    pub fn get_length(&self) -> u64 {
        self.length
    }

    pub fn get_checksum(&self) -> Fingerprint {
        Fingerprint::from(&self.hasher)
    }

    pub fn append_bytes(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
        self.length += bytes.len() as u64;
    }

    /// Extends the prefix to `target_length`, or until `deadline` has passed. Each call hashes at least one chunk.
    pub fn hash_file(&mut self, file: &File, target_length: u64, deadline: Option<Instant>) -> io::Result<()> {
        let mut chunk = Vec::new();
        while self.length < target_length {
            chunk.resize(CHUNK_BYTES.min(target_length - self.length) as usize, 0);
            file.read_exact_at(&mut chunk, self.length)?;
            self.append_bytes(&chunk);
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
        }
        Ok(())
    }
}
