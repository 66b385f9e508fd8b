//! Encodes base calls and filters as Illumina's instruments store them.

use sirocco::Format;
use sirocco::deflate::Level;

/// The quality score of each CBCL bin. Bin 0 is a no-call.
pub const BIN_QUALITIES: [u8; 4] = [0, 11, 25, 37];
/// The decompressed size of a BGZF block, which leaves room for incompressible data.
const BGZF_BLOCK_BYTES: usize = 0xff00;
const GZIP_HEADER_BYTES: usize = 10;
const BGZF_HEADER: [u8; 16] = [0x1f, 0x8b, 8, 4, 0, 0, 0, 0, 0, 0xff, 6, 0, b'B', b'C', 2, 0];
const COMPRESSION_LEVEL: Level = Level::new(2);

/// Returns the little-endian bytes of `values`, as `u32`.
pub fn encode_words(values: impl IntoIterator<Item = usize>) -> Vec<u8> {
    values.into_iter().flat_map(|value| (value as u32).to_le_bytes()).collect()
}

pub fn compress_gzip(bytes: &[u8]) -> Vec<u8> {
    sirocco::compress(Format::Gzip, COMPRESSION_LEVEL, bytes)
}

/// Returns a BCL stream. Each of `nibbles` holds a base in bits 0 and 1, and a quality bin above.
pub fn encode_bcl(nibbles: &[u8]) -> Vec<u8> {
    let encode_call = |nibble: &u8| match BIN_QUALITIES[usize::from(nibble >> 2)] {
        0 => 0,
        quality => (quality << 2) | (nibble & 3),
    };
    encode_words([nibbles.len()]).into_iter().chain(nibbles.iter().map(encode_call)).collect()
}

/// Returns the BGZF file of a lane, and its index of the tiles' virtual offsets.
pub fn encode_bgzf(nibbles_by_tile: &[Vec<u8>]) -> [Vec<u8>; 2] {
    let (stream, mut bytes, mut block_offsets) = (encode_bcl(&nibbles_by_tile.concat()), Vec::new(), Vec::new());
    for block in stream.chunks(BGZF_BLOCK_BYTES).chain([&[][..]]) {
        let body = &compress_gzip(block)[GZIP_HEADER_BYTES..];
        block_offsets.push(bytes.len() as u64);
        bytes.extend(BGZF_HEADER);
        bytes.extend(((BGZF_HEADER.len() + size_of::<u16>() + body.len() - 1) as u16).to_le_bytes());
        bytes.extend(body);
    }
    let (mut index, mut offset) = (encode_words([0, nibbles_by_tile.len()]), size_of::<u32>());
    for nibbles in nibbles_by_tile {
        let virtual_offset = (block_offsets[offset / BGZF_BLOCK_BYTES] << 16) | (offset % BGZF_BLOCK_BYTES) as u64;
        index.extend(virtual_offset.to_le_bytes());
        offset += nibbles.len();
    }
    [bytes, index]
}

/// Returns a CBCL file with the number and the nibbles of each of `tiles`.
pub fn encode_cbcl(tiles: &[(u32, Vec<u8>)], is_filtered: bool) -> Vec<u8> {
    let (mut records, mut blocks) = (Vec::new(), Vec::new());
    for (number, nibbles) in tiles {
        let packed: Vec<u8> = nibbles.chunks(2).map(|pair| pair[0] | (pair.get(1).unwrap_or(&0) << 4)).collect();
        let block = compress_gzip(&packed);
        records.extend(encode_words([*number as usize, nibbles.len(), packed.len(), block.len()]));
        blocks.extend(block);
    }
    let bins = encode_words((0..).zip(BIN_QUALITIES).flat_map(|(bin, quality)| [bin, quality.into()]));
    let fields = [
        vec![2, 2],
        encode_words([BIN_QUALITIES.len()]),
        bins,
        encode_words([tiles.len()]),
        records,
        vec![is_filtered.into()],
    ]
    .concat();
    let header_bytes = size_of::<u16>() + size_of::<u32>() + fields.len();
    [1_u16.to_le_bytes().to_vec(), encode_words([header_bytes]), fields, blocks].concat()
}

pub fn encode_filter(flags: impl Iterator<Item = bool>) -> Vec<u8> {
    let flags: Vec<u8> = flags.map(u8::from).collect();
    [encode_words([0, 3, flags.len()]), flags].concat()
}

/// Returns a `.locs` file that puts `cluster_count` clusters on a grid. Converters need one for the read names.
pub fn encode_locations(cluster_count: usize) -> Vec<u8> {
    const ROW_LENGTH: usize = 2000;
    let coordinates = (0..cluster_count).flat_map(|index| [index % ROW_LENGTH, index / ROW_LENGTH]);
    let mut bytes = encode_words([1, 1_f32.to_bits() as usize, cluster_count]);
    bytes.extend(coordinates.flat_map(|coordinate| (coordinate as f32).to_le_bytes()));
    bytes
}
