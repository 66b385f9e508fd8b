//! Deterministic random numbers. A seed derives from what is being computed, never from a thread or an order.

use std::hash::Hash;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use crate::model::Fingerprint;

/// The generator of every random draw.
pub type SeededRng = Xoshiro256PlusPlus;

/// Returns a generator seeded with the hash of `key`. Changing a key, even a string in it, changes results.
pub fn create_rng(key: impl Hash) -> SeededRng {
    SeededRng::seed_from_u64(Fingerprint::from_hashable(&key).to_bits())
}

/// Draws a uniform index from `0..count`. It omits rand's rejection step, for a relative bias of `count / 2^64`.
#[inline(always)]
pub fn draw_index(rng: &mut SeededRng, count: usize) -> usize {
    ((u128::from(rng.next_u64()) * count as u128) >> 64) as usize
}
