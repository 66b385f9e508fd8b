//! Checks a grouping of samples against the correlations of their log counts.

use indexmap::IndexMap;

use super::findings::{Evidence, OpenQuestion};

/// A lower correlation is too imprecise to take its logarithm.
const MIN_CORRELATION: f64 = 0.1;
/// The number of standard errors by which a swap must improve the correlations to be reported.
const MIN_SWAP_Z_SCORE: f64 = 3.0;
/// The smallest log ratio that is reported, however many guides there are.
const MIN_SWAP_LOG_RATIO: f64 = 0.01;

/// Pearson's r of log counts for each pair of samples, in the order of their names.
#[derive(Debug, Clone)]
pub struct SampleCorrelations {
    pub matrix: Vec<Vec<f32>>,
    /// The number of guides that each correlation is computed from.
    pub guide_count: usize,
}

/// A sample's labels. Only groups with the same `screens` are compared.
pub(super) struct GroupMember<'a> {
    pub name: &'a str,
    pub screens: &'a [String],
    /// The condition or the bin.
    pub group: Option<&'a str>,
    pub replicate: Option<&'a str>,
}

impl SampleCorrelations {
    /// Returns the mean correlation of each of `rows` with each of `columns` other than itself.
    pub(super) fn compute_mean(&self, rows: &[usize], columns: &[usize]) -> f64 {
        let pairs = rows.iter().flat_map(|&row| columns.iter().map(move |&column| (row, column)));
        let values = pairs.filter(|(row, column)| row != column).map(|(row, column)| self.matrix[row][column]);
        let finite_values = values.filter(|value| value.is_finite()).map(f64::from);
        finite_values.clone().sum::<f64>() / finite_values.count() as f64
    }

    /// Compares two replicates of groups a and b by `ln(r(a1, a2) r(b1, b2) / (r(a1, b2) r(b1, a2)))`. Each sample is
    /// once in the numerator and once in the denominator, so its noise cancels, as does the batch effect of a
    /// replicate. Returns that log ratio, and whether it is significantly negative.
    fn compare_replicates(&self, [a1, b1]: [usize; 2], [a2, b2]: [usize; 2]) -> Option<(f64, bool)> {
        let values = [(a1, a2), (b1, b2), (a1, b2), (b1, a2)].map(|(row, column)| f64::from(self.matrix[row][column]));
        let log_ratio = (values[0] * values[1] / (values[2] * values[3])).ln();
        let variance = values.iter().map(|r| ((1.0 - r * r) / r).powi(2)).sum::<f64>() / self.guide_count as f64;
        let threshold = (MIN_SWAP_Z_SCORE * variance.sqrt()).max(MIN_SWAP_LOG_RATIO);
        values.iter().all(|&r| r >= MIN_CORRELATION).then_some((log_ratio, log_ratio < -threshold))
    }

    /// Compares each pair of groups over each pair of the replicates that they share. Reports a possible swap for a
    /// replicate that contradicts all the others. `members` is in the order of the matrix.
    pub(super) fn check_grouping(&self, members: &[GroupMember]) -> (Option<Evidence>, Vec<OpenQuestion>) {
        let mut groups: IndexMap<_, IndexMap<&str, usize>> = IndexMap::new();
        for (index, member) in members.iter().enumerate() {
            if let (Some(group), Some(replicate)) = (member.group, member.replicate) {
                groups.entry((member.screens, group)).or_default().insert(replicate, index);
            }
        }
        let (mut agreeing_count, mut comparison_count, mut questions) = (0, 0, Vec::new());
        for (group_index, ((screens, _), first_group)) in groups.iter().enumerate() {
            for (_, second_group) in groups[group_index + 1..].iter().filter(|((other, _), _)| other == screens) {
                let pairs: Vec<[usize; 2]> = (first_group.iter())
                    .filter_map(|(replicate, &index)| Some([index, *second_group.get(replicate)?]))
                    .collect();
                let mut contradiction_counts = vec![0; pairs.len()];
                for (first, second) in (0..pairs.len()).flat_map(|first| (0..first).map(move |second| (first, second)))
                {
                    let Some((log_ratio, is_contradiction)) = self.compare_replicates(pairs[first], pairs[second])
                    else {
                        continue;
                    };
                    comparison_count += 1;
                    agreeing_count += usize::from(log_ratio > 0.0);
                    contradiction_counts[first] += usize::from(is_contradiction);
                    contradiction_counts[second] += usize::from(is_contradiction);
                }
                let swapped_pairs =
                    pairs.iter().zip(contradiction_counts).filter(|&(_, count)| count > 0 && count + 1 == pairs.len());
                questions.extend(swapped_pairs.map(|(pair, _)| OpenQuestion::PossibleSwap {
                    samples: pair.map(|index| members[index].name.to_owned()),
                }));
            }
        }
        ((comparison_count > 0).then_some(Evidence::ReplicateAgreement { agreeing_count, comparison_count }), questions)
    }
}
