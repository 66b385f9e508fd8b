//! Reads a range of a file, plain or gzipped, in constant memory.

use std::fs::File;
use std::io::ErrorKind;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use sirocco::inflate::Decoder;

use super::error::BaseCallError;
use crate::disk::FileMetadata;

const INPUT_BUFFER_BYTES: u64 = 64 << 10;
/// The decoder's 32 KiB of history, and its output.
const WINDOW_BYTES: usize = 96 << 10;
/// The maximum decompressed size of a BGZF block.
pub const MAX_BLOCK_BYTES: u64 = 64 << 10;

/// An open file of a run folder.
pub struct BinaryFile {
    file: File,
    pub size: u64,
}

impl BinaryFile {
    pub fn open_path(path: &Path) -> Result<Self, BaseCallError> {
        let (file, metadata) = FileMetadata::open_file(path)?;
        Ok(Self { file, size: metadata.size })
    }

    /// Returns `length` bytes from `offset`. It allocates only if the file is that long.
    pub fn read_range(&self, offset: u64, length: u64) -> Result<Vec<u8>, BaseCallError> {
        if offset + length > self.size {
            return Err(BaseCallError::Truncated);
        }
        let mut bytes = vec![0; length as usize];
        match self.file.read_exact_at(&mut bytes, offset) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(BaseCallError::Truncated),
            result => Ok(result.map(|()| bytes)?),
        }
    }

    /// Fails unless the file has exactly `expected_size` bytes.
    pub fn check_size(&self, expected_size: u64) -> Result<(), BaseCallError> {
        match self.size.cmp(&expected_size) {
            std::cmp::Ordering::Less => Err(BaseCallError::Truncated),
            std::cmp::Ordering::Equal => Ok(()),
            std::cmp::Ordering::Greater => Err(BaseCallError::TrailingData),
        }
    }
}

/// Returns the little-endian `u32` at `offset` of `bytes`, widened so that sums of fields cannot overflow.
pub fn get_u32(bytes: &[u8], offset: usize) -> u64 {
    u32::from_le_bytes(std::array::from_fn(|index| bytes[offset + index])).into()
}

struct GzipState {
    decoder: Box<Decoder>,
    window: Vec<u8>,
    input: Vec<u8>,
    consumed_bytes: usize,
    /// Whether a member has started and its checksum is not yet verified.
    is_inside_member: bool,
}

/// The decompressed bytes of a file range. The file is opened for each read, so a tile of hundreds of cycles needs no
/// more file descriptors than threads.
pub struct ByteStream {
    path: PathBuf,
    unread_range: Range<u64>,
    gzip: Option<GzipState>,
    output: Vec<u8>,
    taken_bytes: usize,
}

impl ByteStream {
    /// If `is_gzipped`, `range` must start at a gzip member.
    pub fn new(path: &Path, range: Range<u64>, is_gzipped: bool) -> Self {
        let gzip = is_gzipped.then(|| GzipState {
            decoder: Box::new(Decoder::new(sirocco::Format::Gzip)),
            window: vec![0; WINDOW_BYTES],
            input: Vec::new(),
            consumed_bytes: 0,
            is_inside_member: false,
        });
        Self { path: path.to_owned(), unread_range: range, gzip, output: Vec::new(), taken_bytes: 0 }
    }

    /// Returns the next `length` bytes.
    pub fn take_bytes(&mut self, length: usize) -> Result<&[u8], BaseCallError> {
        while self.output.len() - self.taken_bytes < length {
            if !self.extend_output()? {
                return Err(BaseCallError::Truncated);
            }
        }
        self.taken_bytes += length;
        Ok(&self.output[self.taken_bytes - length..self.taken_bytes])
    }

    /// Fails if any byte follows those taken. Verifies the remaining checksums.
    pub fn verify_end(&mut self) -> Result<(), BaseCallError> {
        while self.taken_bytes == self.output.len() {
            if !self.extend_output()? {
                return Ok(());
            }
        }
        Err(BaseCallError::TrailingData)
    }

    /// Verifies the checksum of the BGZF block that holds the last byte taken.
    pub fn verify_block(&mut self) -> Result<(), BaseCallError> {
        while self.gzip.as_ref().is_some_and(|gzip| gzip.is_inside_member) {
            if (self.output.len() - self.taken_bytes) as u64 > MAX_BLOCK_BYTES {
                return Err(BaseCallError::TrailingData);
            }
            self.extend_output()?;
        }
        Ok(())
    }

    /// Appends any number of bytes to `output`. Returns `false` at the end of the range.
    fn extend_output(&mut self) -> Result<bool, BaseCallError> {
        self.output.drain(..std::mem::take(&mut self.taken_bytes));
        let Some(gzip) = &mut self.gzip else {
            let input = read_input(&self.path, &mut self.unread_range)?;
            self.output.extend_from_slice(&input);
            return Ok(!input.is_empty());
        };
        if gzip.consumed_bytes == gzip.input.len() {
            (gzip.input, gzip.consumed_bytes) = (read_input(&self.path, &mut self.unread_range)?, 0);
            if gzip.input.is_empty() && !gzip.is_inside_member {
                return Ok(false);
            }
        }
        let input = &gzip.input[gzip.consumed_bytes..];
        let progress = gzip.decoder.decompress(input, &mut gzip.window, self.unread_range.is_empty())?;
        self.output.extend_from_slice(progress.output);
        gzip.consumed_bytes += progress.consumed;
        gzip.is_inside_member = !progress.done;
        if progress.full {
            gzip.decoder.make_room(&mut gzip.window);
        }
        Ok(true)
    }
}

/// Removes the next bytes from `range`, and returns them.
fn read_input(path: &Path, range: &mut Range<u64>) -> Result<Vec<u8>, BaseCallError> {
    if range.is_empty() {
        return Ok(Vec::new());
    }
    let length = INPUT_BUFFER_BYTES.min(range.end - range.start);
    let bytes = BinaryFile::open_path(path)?.read_range(range.start, length)?;
    range.start += length;
    Ok(bytes)
}
