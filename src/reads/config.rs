//! The parameters of counting.

use std::sync::Arc;

use super::constructs::{ConstructIndex, LibraryIndex};
use super::matching::GuideIndex;
use super::second_guide::SecondGuide;
use crate::model::Fingerprint;
use crate::model::settings::ReadSettings;

/// Enough unmatched reads per file to rank their most frequent sequences.
const DEFAULT_MAX_UNMATCHED_READS: u64 = 2000;
/// Identifies the serialized layout of a cache entry. Increment it when that changes.
const CACHE_FORMAT_VERSION: u32 = 3;

/// Everything that a file's counts depend on, besides the file.
#[derive(Debug, Clone)]
pub struct CountConfig {
    /// The library's sequences or, if there are `constructs`, their first spacers.
    pub index: Arc<GuideIndex>,
    /// `None` for a library of single guides.
    pub constructs: Option<Arc<ConstructIndex>>,
    /// A guide of another library, whose combinations with `index` are counted too. No cache stores those counts.
    pub second_guide: Option<SecondGuide>,
    /// The `[reads]` section of the settings.
    pub settings: ReadSettings,
    /// The number of unmatched reads per file whose sequences are recorded.
    pub max_unmatched_reads: u64,
    /// The maximum number of reads to count per file.
    pub read_limit: u64,
}

impl CountConfig {
    /// Returns a configuration that counts every read.
    pub fn new(index: Arc<GuideIndex>, settings: ReadSettings) -> Self {
        Self {
            index,
            constructs: None,
            second_guide: None,
            settings,
            max_unmatched_reads: DEFAULT_MAX_UNMATCHED_READS,
            read_limit: u64::MAX,
        }
    }

    /// Returns a configuration that counts every read, for a library of single guides or of constructs.
    pub fn from_library(library: &LibraryIndex, settings: ReadSettings) -> Self {
        Self { constructs: library.constructs.clone(), ..Self::new(Arc::clone(&library.guides), settings) }
    }

    /// Returns the number of distinct sequences or constructs, each of which has a count.
    pub(super) fn get_sequence_count(&self) -> usize {
        self.constructs.as_ref().map_or(self.index.get_sequence_count(), |constructs| constructs.count_constructs())
    }

    /// Returns whether a read has a second spacer that may be in the other mate.
    pub(super) fn requires_both_mates(&self) -> bool {
        self.constructs.is_some() || self.second_guide.as_ref().is_some_and(SecondGuide::is_in_second_mate)
    }

    /// Converts a count per distinct sequence or construct to a count per guide.
    pub(super) fn expand_to_guides(&self, sequence_counts: &[u64]) -> Vec<f64> {
        match &self.constructs {
            Some(constructs) => constructs.expand_to_guides(sequence_counts),
            None => self.index.expand_to_guides(sequence_counts),
        }
    }

    /// Returns a fingerprint of the parameters that affect one file's counts, which keys the cache.
    pub fn compute_fingerprint(&self) -> Fingerprint {
        let match_settings = ReadSettings { quiet_seconds: 0, ..self.settings.clone() };
        let limits = (self.max_unmatched_reads, self.read_limit);
        let library = self.constructs.as_ref().map_or(self.index.fingerprint, |constructs| constructs.fingerprint);
        Fingerprint::from_hashable(&(CACHE_FORMAT_VERSION, library, match_settings, limits))
    }
}
