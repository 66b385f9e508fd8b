//! Incremental decompression of concatenated gzip members, from input that may end at any byte.

use std::io;

use sirocco::Format;
use sirocco::inflate::Decoder;

const WINDOW_BYTES: usize = 256 << 10;

/// The decoder of one member, and its output window.
struct MemberDecoder {
    decoder: Box<Decoder>,
    window: Vec<u8>,
}

impl MemberDecoder {
    fn new() -> Self {
        Self { decoder: Box::new(Decoder::new(Format::Gzip)), window: vec![0; WINDOW_BYTES] }
    }
}

/// A push-based gzip decoder. Between members it has no state, so decoding can resume there in another process.
#[derive(Default)]
pub struct GzipDecoder {
    /// Present while the consumed input ends inside a member.
    current_member: Option<MemberDecoder>,
    /// Reused for the next member, since a BGZF file has one member per 64 KiB.
    spare_member: Option<MemberDecoder>,
}

impl GzipDecoder {
    pub fn is_between_members(&self) -> bool {
        self.current_member.is_none()
    }

    pub fn release_spare_buffers(&mut self) {
        self.spare_member = None;
    }

    /// Appends the decompressed `input` to `output`, and pauses once `output` has at least `max_output_length` bytes.
    /// Returns the number of consumed input bytes.
    pub fn decompress_input(
        &mut self,
        input: &[u8],
        output: &mut Vec<u8>,
        max_output_length: usize,
    ) -> io::Result<usize> {
        let mut remaining = input;
        // With no input left, the decoder's pending output is drained regardless: there may be no further call.
        while output.len() < max_output_length || remaining.is_empty() {
            if self.is_between_members() {
                // Tape archives and some copying tools pad a file with zeros, which gzip(1) ignores.
                remaining = &remaining[remaining.iter().take_while(|&&byte| byte == 0).count()..];
                if remaining.is_empty() {
                    break;
                }
            }
            let MemberDecoder { decoder, window } =
                self.current_member.get_or_insert_with(|| self.spare_member.take().unwrap_or_else(MemberDecoder::new));
            let progress = decoder.decompress(remaining, window, false)?;
            output.extend_from_slice(progress.output);
            remaining = &remaining[progress.consumed..];
            if progress.done {
                self.spare_member = self.current_member.take();
            } else if progress.full {
                decoder.make_room(window);
            } else {
                return Ok(input.len());
            }
        }
        Ok(input.len() - remaining.len())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use flate2::read::MultiGzDecoder;
    use flate2::{Compression, GzBuilder};
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Returns a size below `2^max_exponent` whose logarithm is roughly uniform.
    fn sample_size(rng: &mut Xoshiro256PlusPlus, max_exponent: u32) -> usize {
        let limit = 1 << rng.random_range(0..=max_exponent);
        rng.random_range(0..limit)
    }

    /// Returns a mixture of incompressible bytes, bases, and copies of earlier content.
    fn generate_content(rng: &mut Xoshiro256PlusPlus) -> Vec<u8> {
        let mut content = Vec::new();
        for _ in 0..rng.random_range(0..8) {
            let length = sample_size(rng, 18);
            match rng.random_range(0..3) {
                0 => content.extend((0..length / 8).map(|_| rng.random::<u8>())),
                1 => content.extend((0..length / 4).map(|_| b"ACGT"[rng.random_range(0..4)])),
                _ if content.is_empty() => {}
                _ => {
                    let pattern = content[content.len().saturating_sub(1 + sample_size(rng, 15))..].to_vec();
                    content.extend(pattern.iter().cycle().take(4 * length));
                }
            }
        }
        content
    }

    /// Returns one to four members, with random compression levels, header fields and flush points, and the offset of
    /// the end of each.
    fn generate_members(rng: &mut Xoshiro256PlusPlus) -> (Vec<u8>, Vec<usize>) {
        let (mut compressed, mut end_offsets) = (Vec::new(), Vec::new());
        for _ in 0..rng.random_range(1..=4) {
            let builder = match rng.random_range(0..3) {
                0 => GzBuilder::new(),
                1 => GzBuilder::new().filename("reads.fastq").comment("lane 1"),
                _ => GzBuilder::new().extra(*b"BC\x02\0\0\0"),
            };
            let mut encoder = builder.write(&mut compressed, Compression::new(rng.random_range(0..=9)));
            let content = generate_content(rng);
            let (head, tail) = content.split_at(rng.random_range(0..=content.len()));
            encoder.write_all(head).unwrap();
            if rng.random() {
                encoder.flush().unwrap();
            }
            encoder.write_all(tail).unwrap();
            end_offsets.push(encoder.finish().unwrap().len());
        }
        (compressed, end_offsets)
    }

    /// Decompresses in chunks of random size, with random output limits. Returns the output, and whether the input is
    /// valid and ends between members.
    fn decompress_in_chunks(mut input: &[u8], rng: &mut Xoshiro256PlusPlus) -> (Vec<u8>, bool) {
        let (mut decoder, mut output) = (GzipDecoder::default(), Vec::new());
        while !input.is_empty() {
            let chunk = &input[..input.len().min(1 + sample_size(rng, 14))];
            let max_output_length = output.len() + 1 + sample_size(rng, 20);
            match decoder.decompress_input(chunk, &mut output, max_output_length) {
                Ok(consumed_count) => input = &input[consumed_count..],
                Err(_) => return (output, false),
            }
        }
        (output, decoder.is_between_members())
    }

    /// Returns the output before any error, and whether there was no error.
    fn decompress_with_flate2(input: &[u8]) -> (Vec<u8>, bool) {
        let mut output = Vec::new();
        let is_valid = MultiGzDecoder::new(input).read_to_end(&mut output).is_ok();
        (output, is_valid)
    }

    #[test]
    fn complete_and_truncated_members_decompress_as_with_flate2() {
        for seed in 0..60 {
            let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
            let (compressed, end_offsets) = generate_members(rng);
            let first_end = end_offsets[0];
            let random_end = rng.random_range(1..=compressed.len());
            for end in [compressed.len(), first_end, first_end - 1, first_end - 8, first_end + 3, random_end] {
                let input = &compressed[..end.min(compressed.len())];
                let (output, is_valid) = decompress_in_chunks(input, rng);
                let (expected_output, expected_validity) = decompress_with_flate2(input);
                assert_eq!(is_valid, expected_validity, "seed {seed}, end {end}");
                assert_eq!(is_valid, end_offsets.contains(&input.len()), "seed {seed}, end {end}");
                assert_eq!(output.len(), expected_output.len(), "seed {seed}, end {end}");
                assert!(output == expected_output, "seed {seed}, end {end}");
            }
        }
    }

    #[test]
    fn corrupted_members_are_rejected_as_with_flate2() {
        let mut rejected_count = 0;
        for seed in 0..100 {
            let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
            let (mut compressed, _) = generate_members(rng);
            let index = rng.random_range(0..compressed.len());
            compressed[index] ^= 1 << rng.random_range(0..8);
            let (output, is_valid) = decompress_in_chunks(&compressed, rng);
            let (expected_output, expected_validity) = decompress_with_flate2(&compressed);
            assert_eq!(is_valid, expected_validity, "seed {seed}");
            assert!(!is_valid || output == expected_output, "seed {seed}");
            rejected_count += usize::from(!is_valid);
        }
        assert!(rejected_count > 50);
    }

    #[test]
    fn zero_padding_between_and_after_members_is_ignored() {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
        let (compressed, _) = generate_members(rng);
        let padded = [&compressed[..], &[0; 700]].concat().repeat(2);
        assert_eq!(decompress_in_chunks(&padded, rng), decompress_with_flate2(&compressed.repeat(2)));
    }
}
