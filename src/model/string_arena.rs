//! Compact storage for millions of short strings.

use std::ops::Index;

use prefetch_index::prefetch_index;
use serde::{Deserialize, Serialize};

/// A list of strings, concatenated in one buffer of less than 4 GiB.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StringArena {
    text: String,
    /// The exclusive end of each string in `text`.
    end_offsets: Vec<u32>,
}

impl StringArena {
    /// Appends one string.
    ///
    /// # Panics
    ///
    /// Panics if the total length exceeds `u32::MAX`.
    pub fn push(&mut self, string: &str) {
        self.text.push_str(string);
        self.end_offsets.push(u32::try_from(self.text.len()).expect("tables are limited to 2 GiB"));
    }

    /// Appends every string of `other`.
    pub fn append(&mut self, other: &Self) {
        self.end_offsets.extend(other.end_offsets.iter().map(|end| end + self.text.len() as u32));
        self.text.push_str(&other.text);
    }

    /// Returns the number of strings.
    pub fn len(&self) -> usize {
        self.end_offsets.len()
    }

    /// Returns whether there are no strings.
    pub fn is_empty(&self) -> bool {
        self.end_offsets.is_empty()
    }

    /// Yields the strings in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| &self[index])
    }

    /// Prefetches the end of the string at `index`, and the offset of the string at `later_index`.
    #[inline]
    pub fn prefetch_string(&self, index: usize, later_index: usize) {
        prefetch_index(&self.end_offsets, later_index);
        prefetch_index(self.text.as_bytes(), self.end_offsets.get(index).map_or(0, |&end| end as usize));
    }

    /// Returns the index of the first occurrence of `string`, by linear search.
    pub fn find_index(&self, string: &str) -> Option<usize> {
        self.iter().position(|other| other == string)
    }
}

impl Index<usize> for StringArena {
    type Output = str;

    #[inline]
    fn index(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |previous_index| self.end_offsets[previous_index]);
        &self.text[start as usize..self.end_offsets[index] as usize]
    }
}

impl<T: AsRef<str>> FromIterator<T> for StringArena {
    fn from_iter<I: IntoIterator<Item = T>>(strings: I) -> Self {
        let mut arena = Self::default();
        strings.into_iter().for_each(|string| arena.push(string.as_ref()));
        arena
    }
}
