//! Selects the samples that each sample is compared with, so that the number of pairs is linear in the samples.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::roles::SampleRole;
use crate::stats::numeric::summary::subsample_indices;

/// Up to this many samples, every pair is compared.
pub const MAX_EXHAUSTIVE_SAMPLE_COUNT: usize = 100;
/// With more, each sample is compared with this many on either side of it, in an order that keeps replicates adjacent.
const NEIGHBOR_COUNT: usize = 4;
/// It is also compared with at most this many unselected samples.
const MAX_UNSELECTED_COUNT: usize = 4;

/// A partition of samples into sets of replicates. A sample of unknown role is alone in its set.
pub struct ReplicateSets {
    sets: Vec<Vec<usize>>,
    set_index_by_sample: Vec<usize>,
}

impl ReplicateSets {
    pub fn new<'a>(roles: impl IntoIterator<Item = &'a SampleRole>) -> Self {
        let (mut sets, mut set_index_by_sample) = (IndexMap::<_, Vec<usize>>::new(), Vec::new());
        for (sample, role) in roles.into_iter().enumerate() {
            let entry = sets.entry((role, (*role == SampleRole::Unknown).then_some(sample)));
            set_index_by_sample.push(entry.index());
            entry.or_default().push(sample);
        }
        Self { sets: sets.into_values().collect(), set_index_by_sample }
    }

    /// Yields the other samples in the set of `sample`, in ascending order.
    pub fn iter_replicates(&self, sample: usize) -> impl Iterator<Item = usize> {
        self.sets[self.set_index_by_sample[sample]].iter().copied().filter(move |&other| other != sample)
    }

    /// Returns whether two samples are in the same set.
    pub fn is_same_set(&self, first: usize, second: usize) -> bool {
        self.set_index_by_sample[first] == self.set_index_by_sample[second]
    }
}

/// Returns the pairs of samples to compare, in ascending order, each with the larger index first.
pub fn list_compared_pairs(roles: &[SampleRole], replicates: &ReplicateSets) -> Vec<[usize; 2]> {
    if roles.len() <= MAX_EXHAUSTIVE_SAMPLE_COUNT {
        return (0..roles.len()).flat_map(|first| (0..first).map(move |second| [first, second])).collect();
    }
    let unselected: Vec<usize> = (0..roles.len()).filter(|&sample| roles[sample].is_unselected()).collect();
    let references = subsample_indices(unselected.len(), MAX_UNSELECTED_COUNT).map(|index| unselected[index]);
    let (order, mut pairs) = (replicates.sets.concat(), BTreeSet::new());
    for (rank, &sample) in order.iter().enumerate() {
        let neighbors = (1..=NEIGHBOR_COUNT).map(|offset| order[(rank + offset) % order.len()]);
        let peers = neighbors.chain(references.clone()).filter(|&peer| peer != sample);
        pairs.extend(peers.map(|peer| [sample.max(peer), sample.min(peer)]));
    }
    pairs.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lists a baseline and then three replicates of each condition, which are `condition_count` samples apart.
    fn list_interleaved_pairs(condition_count: usize) -> Vec<[usize; 2]> {
        let conditions =
            (0..3 * condition_count).map(|index| SampleRole::Condition((index % condition_count).to_string()));
        let roles: Vec<SampleRole> = [SampleRole::Baseline].into_iter().chain(conditions).collect();
        list_compared_pairs(&roles, &ReplicateSets::new(&roles))
    }

    #[test]
    fn narrow_design_compares_every_pair() {
        assert_eq!(list_interleaved_pairs(33).len(), 100 * 99 / 2);
    }

    #[test]
    fn wide_design_compares_replicates_and_the_baseline_in_few_pairs() {
        let pairs = list_interleaved_pairs(333);
        assert!(pairs.len() <= 5 * 1000, "{}", pairs.len());
        for first in 1..=333 {
            for expected in [[first, 0], [first + 333, first], [first + 666, first], [first + 666, first + 333]] {
                assert!(pairs.binary_search(&expected).is_ok(), "{expected:?}");
            }
        }
    }

    #[test]
    fn samples_of_unknown_role_are_not_replicates() {
        let sets =
            ReplicateSets::new(&[SampleRole::Unknown, SampleRole::Baseline, SampleRole::Unknown, SampleRole::Baseline]);
        assert_eq!([0, 1].map(|sample| Vec::from_iter(sets.iter_replicates(sample))), [vec![], vec![3]]);
    }
}
