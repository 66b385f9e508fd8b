//! Converts the guides' scores to percentiles, in each direction of selection.

use std::ops::RangeInclusive;

use super::guide_test::GuideResult;
use super::options::RraOptions;

/// MAGeCK limits alpha to this range for negative selection only.
const NEGATIVE_ALPHA_RANGE: RangeInclusive<f64> = 0.05..=0.5;
/// MAGeCK's alpha for positive selection if no guide passes the p-value threshold.
const FALLBACK_POSITIVE_ALPHA: f64 = 0.01;

/// The alternative hypothesis of a one-sided gene test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// The gene's guides are depleted in the treatment samples.
    Negative,
    /// They are enriched.
    Positive,
}

impl Direction {
    /// Both directions, in the order of their discriminants.
    pub const ALL: [Self; 2] = [Self::Negative, Self::Positive];

    /// Returns the keyword of the flag and of the column names.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Negative => "neg",
            Self::Positive => "pos",
        }
    }
}

/// The rows of a comparison, ranked with the most extreme in `direction` first.
pub(super) struct Ranking {
    pub direction: Direction,
    /// The mid-rank of each row among the ranked rows, as a fraction. It is meaningless for the other rows.
    pub percentiles: Vec<f64>,
    /// Whether each row is among the first `n` of all rows, where `n` rows pass the p-value threshold.
    pub is_selected: Vec<bool>,
    /// The largest percentile that contributes to a gene's score.
    pub alpha: f64,
}

/// Returns one ranking for each of [`Direction::ALL`]. At least one of `rows` must be ranked.
pub(super) fn rank_rows(rows: &[GuideResult], options: &RraOptions) -> [Ranking; 2] {
    // Adding 0 converts -0 to +0, which `total_cmp` would otherwise distinguish.
    let mut sorted: Vec<(f64, u32)> = rows.iter().map(|row| row.score + 0.0).zip(0..).collect();
    sorted.sort_unstable_by(|left, right| left.0.total_cmp(&right.0).then(left.1.cmp(&right.1)));
    let tie_groups = sorted.chunk_by(|left, right| left.0 == right.0);
    [
        Ranking::new(Direction::Negative, tie_groups.clone(), rows, options),
        Ranking::new(Direction::Positive, tie_groups.rev(), rows, options),
    ]
}

impl Ranking {
    /// `tie_groups` yields the score and index of the rows with equal scores, in the order of `direction`.
    fn new<'a>(
        direction: Direction,
        tie_groups: impl Iterator<Item = &'a [(f64, u32)]>,
        rows: &[GuideResult],
        options: &RraOptions,
    ) -> Self {
        let passing_rows = rows.iter().filter(|row| {
            let p_value = if direction == Direction::Negative { row.lower_p_value } else { row.upper_p_value };
            p_value <= options.p_value_threshold
        });
        let passing_count = passing_rows.clone().count();
        let is_ranked: Vec<bool> = rows.iter().map(|row| row.is_ranked).collect();
        let ranked_count = is_ranked.iter().filter(|&&flag| flag).count() as f64;
        let passing_fraction = passing_rows.filter(|row| row.is_ranked).count() as f64 / ranked_count;
        let alpha = options.alpha.unwrap_or(match direction {
            Direction::Negative => passing_fraction.clamp(*NEGATIVE_ALPHA_RANGE.start(), *NEGATIVE_ALPHA_RANGE.end()),
            Direction::Positive if passing_count == 0 => FALLBACK_POSITIVE_ALPHA,
            Direction::Positive => passing_fraction,
        });

        let (mut percentiles, mut is_selected) = (vec![f64::NAN; rows.len()], vec![false; rows.len()]);
        let (mut preceding_count, mut preceding_ranked_count) = (0, 0);
        for group in tie_groups {
            let tie_count = group.iter().filter(|(_, row)| is_ranked[*row as usize]).count();
            let percentile = (2 * preceding_ranked_count + tie_count) as f64 / (2.0 * ranked_count);
            for &(_, row) in group {
                percentiles[row as usize] = percentile;
                is_selected[row as usize] = preceding_count < passing_count;
                preceding_count += 1;
            }
            preceding_ranked_count += tie_count;
        }
        Self { direction, percentiles, is_selected, alpha }
    }
}
