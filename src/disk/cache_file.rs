//! Stores values that can be recomputed, with a checksum that rejects damaged or outdated files.

use std::io::{BufWriter, IntoInnerError, Write};
use std::path::Path;
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::atomic::AtomicFileWriter;
use crate::model::Fingerprint;

const WRITE_BUFFER_BYTES: usize = 256 << 10;

/// The checksum covers the program version, so that a cache written by another version is rebuilt.
fn compute_checksum(key: Fingerprint, body_checksum: Fingerprint) -> [u8; 8] {
    Fingerprint::from_hashable(&(env!("CARGO_PKG_VERSION"), key, body_checksum)).to_bits().to_le_bytes()
}

/// Serializes `value`, and atomically replaces `path` with it. Loading requires the same `key`.
pub fn store_cache_file(path: &Path, key: Fingerprint, value: &impl Serialize) -> io::Result<()> {
    let mut buffered_writer = BufWriter::with_capacity(WRITE_BUFFER_BYTES, AtomicFileWriter::new(path)?);
    let serialization = postcard::to_io(value, &mut buffered_writer).map(drop);
    // postcard discards the cause of a failed write, which flushing the buffer reports again.
    let mut writer = buffered_writer.into_inner().map_err(IntoInnerError::into_error)?;
    serialization.map_err(io::Error::other)?;
    writer.write_all(&compute_checksum(key, writer.get_checksum()))?;
    writer.commit_file()
}

/// Returns `None` if the file is missing, damaged, or stored under a different `key`.
pub fn load_cache_file<T: DeserializeOwned>(path: &Path, key: Fingerprint) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (body, _) = bytes
        .split_last_chunk()
        .filter(|(body, checksum)| compute_checksum(key, Fingerprint::from_bytes(body)) == **checksum)?;
    postcard::from_bytes(body).ok()
}
