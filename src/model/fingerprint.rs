//! Hashes that detect whether a large value has changed.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

/// A 64-bit XXH3 hash, displayed as 16 hexadecimal digits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint(u64);

impl Fingerprint {
    /// Hashes `value` through its `Hash` implementation.
    pub fn from_hashable(value: &(impl Hash + ?Sized)) -> Self {
        let mut hasher = Xxh3Default::new();
        value.hash(&mut hasher);
        Self(hasher.finish())
    }

    /// Returns the hash as an integer.
    pub fn to_bits(self) -> u64 {
        self.0
    }

    /// Returns the hash that `xxhsum -H3` prints for `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(xxh3_64(bytes))
    }

    /// Hashes the `Debug` output of a small `value` that contains floats, which lack `Hash`. That output is lossless.
    pub fn from_debug(value: &impl fmt::Debug) -> Self {
        Self::from_bytes(format!("{value:?}").as_bytes())
    }
}

impl From<&Xxh3Default> for Fingerprint {
    fn from(hasher: &Xxh3Default) -> Self {
        Self(hasher.digest())
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}
