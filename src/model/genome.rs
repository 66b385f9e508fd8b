//! Genomic positions and intervals. Every coordinate is 1-based and inclusive; the BED parser converts to this form.

use serde::{Deserialize, Serialize};

use super::StringArena;

/// One base. Positions are ordered by chromosome index, then by coordinate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GenomicPosition {
    /// An index into `Guides::chromosomes`.
    pub chromosome_index: u32,
    pub coordinate: u32,
}

/// The bases from `start` to `end` of one chromosome.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GenomicInterval {
    pub chromosome_index: u32,
    pub start: u32,
    pub end: u32,
}

impl GenomicInterval {
    /// Returns the interval from `first` to `last`, which must be on the same chromosome.
    pub fn from_endpoints(first: GenomicPosition, last: GenomicPosition) -> Self {
        Self { chromosome_index: first.chromosome_index, start: first.coordinate, end: last.coordinate }
    }

    /// Returns the number of bases.
    pub fn get_length(&self) -> u64 {
        (u64::from(self.end) + 1).saturating_sub(self.start.into())
    }

    /// Adds `margin` bases at each end, saturating at the range of `u32`.
    #[must_use]
    pub fn expand_by(self, margin: u32) -> Self {
        Self { start: self.start.saturating_sub(margin), end: self.end.saturating_add(margin), ..self }
    }

    /// Returns whether the intervals share a base.
    pub fn overlaps_interval(&self, other: &Self) -> bool {
        self.chromosome_index == other.chromosome_index && self.start <= other.end && other.start <= self.end
    }

    /// Formats the interval as `chromosome:start-end`.
    pub fn format_label(&self, chromosomes: &StringArena) -> String {
        format!("{}:{}-{}", &chromosomes[self.chromosome_index as usize], self.start, self.end)
    }
}

/// One row of a BED file.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Feature {
    pub name: String,
    pub chromosome: String,
    pub start: u32,
    pub end: u32,
}

/// The rows of one BED file.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Track {
    pub name: String,
    pub features: Vec<Feature>,
}

impl Track {
    /// Yields each feature that is on one of `chromosomes`, with its interval.
    pub fn resolve_features<'a>(
        &'a self,
        chromosomes: &'a StringArena,
    ) -> impl Iterator<Item = (GenomicInterval, &'a Feature)> {
        let mut cached_indices = foldhash::HashMap::default();
        let keys: Vec<String> = chromosomes.iter().map(normalize_chromosome).collect();
        self.features.iter().filter_map(move |feature| {
            let find_index = || {
                let key = normalize_chromosome(&feature.chromosome);
                keys.iter().position(|other| *other == key)
            };
            let chromosome_index = (*cached_indices.entry(&feature.chromosome).or_insert_with(find_index))? as u32;
            Some((GenomicInterval { chromosome_index, start: feature.start, end: feature.end }, feature))
        })
    }
}

/// Returns whether the names are equal after [`normalize_chromosome`].
pub fn is_same_chromosome(left: &str, right: &str) -> bool {
    normalize_chromosome(left) == normalize_chromosome(right)
}

/// Returns one key for UCSC's and Ensembl's names of a chromosome: `chr12` is `12`, and `chrM` is `MT`.
pub fn normalize_chromosome(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    match name.strip_prefix("chr").unwrap_or(&name) {
        "m" => "mt".to_owned(),
        key => key.to_owned(),
    }
}

/// Returns the first of `names` for each chromosome, and updates `positions` to index the result.
pub fn merge_chromosome_names(names: &StringArena, positions: &mut [Option<GenomicPosition>]) -> StringArena {
    let (mut merged_names, mut index_by_key) = (StringArena::default(), foldhash::HashMap::default());
    let find_merged_index = |name| {
        *index_by_key.entry(normalize_chromosome(name)).or_insert_with(|| {
            merged_names.push(name);
            merged_names.len() as u32 - 1
        })
    };
    let merged_indices: Vec<u32> = names.iter().map(find_merged_index).collect();
    for position in positions.iter_mut().flatten() {
        position.chromosome_index = merged_indices[position.chromosome_index as usize];
    }
    merged_names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merges_the_names_of_one_chromosome() {
        let names: StringArena = ["chr1", "MT", "1", "chrM", "chr11", "Chr1"].into_iter().collect();
        let mut positions =
            [0, 1, 2, 3, 4, 5].map(|chromosome_index| Some(GenomicPosition { chromosome_index, coordinate: 1 }));
        assert_eq!(Vec::from_iter(merge_chromosome_names(&names, &mut positions).iter()), ["chr1", "MT", "chr11"]);
        assert_eq!(positions.map(|position| position.unwrap().chromosome_index), [0, 1, 0, 1, 2, 0]);
    }
}
