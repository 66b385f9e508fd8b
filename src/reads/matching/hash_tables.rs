//! Hash tables keyed by packed sequences. A library's tables exceed the CPU cache, so unlike `HashMap` they can
//! prefetch the entry of a key.

use prefetch_index::prefetch_index;

/// The key of an empty slot. No packed sequence has it.
const EMPTY_KEY: u64 = 0;
/// The inverse of the maximum load factor, which keeps probe sequences short.
const SLOTS_PER_KEY: usize = 3;

/// A library sequence.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, packed(4))]
pub struct Entry {
    pub key: u64,
    pub sequence_index: u32,
}

/// Maps `key` to `0..table_size`, by Fibonacci hashing and a multiply-shift range reduction.
#[inline(always)]
fn hash_key(key: u64, table_size: usize) -> usize {
    let hash = (key ^ key >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((u128::from(hash) * table_size as u128) >> 64) as usize
}

/// A fixed-capacity map from a key to one sequence index, with linear probing.
#[derive(Debug)]
pub struct SlotTable {
    slots: Vec<Entry>,
}

impl SlotTable {
    /// Creates a table for at most `capacity` keys.
    pub fn new(capacity: usize) -> Self {
        Self { slots: vec![Entry::default(); SLOTS_PER_KEY * capacity + 1] }
    }

    /// Returns the index of the slot that holds `key`, or of the empty slot where it belongs.
    #[inline(always)]
    fn find_slot(&self, key: u64) -> usize {
        let mut index = hash_key(key, self.slots.len());
        while self.slots[index].key != key && self.slots[index].key != EMPTY_KEY {
            index = if index + 1 == self.slots.len() { 0 } else { index + 1 };
        }
        index
    }

    /// Returns the sequence index of `key`, after inserting `new_sequence_index` if `key` is absent.
    pub fn get_or_insert(&mut self, key: u64, new_sequence_index: u32) -> u32 {
        let index = self.find_slot(key);
        if self.slots[index].key == EMPTY_KEY {
            self.slots[index] = Entry { key, sequence_index: new_sequence_index };
        }
        self.slots[index].sequence_index
    }

    #[inline(always)]
    pub fn get_sequence_index(&self, key: u64) -> Option<u32> {
        let entry = self.slots[self.find_slot(key)];
        (entry.key != EMPTY_KEY).then_some(entry.sequence_index)
    }

    #[inline(always)]
    pub fn prefetch_slot(&self, key: u64) {
        prefetch_index(&self.slots, hash_key(key, self.slots.len()));
    }
}

/// An immutable multimap whose buckets are contiguous in one array.
#[derive(Debug)]
pub struct BucketTable {
    /// Bucket `i` is `entries[start_offsets[i]..start_offsets[i + 1]]`.
    start_offsets: Vec<u32>,
    entries: Vec<Entry>,
}

impl BucketTable {
    /// Builds the table from `(bucket_key, entry)` pairs, by counting sort.
    pub fn new(pairs: impl ExactSizeIterator<Item = (u64, Entry)> + Clone) -> Self {
        let bucket_count = pairs.len().max(1);
        let mut offsets = vec![0; bucket_count + 1];
        for (bucket_key, _) in pairs.clone() {
            offsets[hash_key(bucket_key, bucket_count)] += 1;
        }
        for bucket_index in 1..=bucket_count {
            offsets[bucket_index] += offsets[bucket_index - 1];
        }
        // Each offset is now the end of its bucket. Filling the bucket backwards moves it to the start.
        let mut entries = vec![Entry::default(); pairs.len()];
        for (bucket_key, entry) in pairs {
            let offset = &mut offsets[hash_key(bucket_key, bucket_count)];
            *offset -= 1;
            entries[*offset as usize] = entry;
        }
        Self { start_offsets: offsets, entries }
    }

    /// Returns the entries of `bucket_key`, together with those of any key that collides with it.
    #[inline(always)]
    pub fn get_bucket(&self, bucket_key: u64) -> &[Entry] {
        let bucket_index = hash_key(bucket_key, self.start_offsets.len() - 1);
        &self.entries[self.start_offsets[bucket_index] as usize..self.start_offsets[bucket_index + 1] as usize]
    }

    #[inline(always)]
    pub fn prefetch_bucket(&self, bucket_key: u64) {
        prefetch_index(self.get_bucket(bucket_key), 0);
    }
}
