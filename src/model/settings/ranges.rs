//! The valid range of each setting.

use super::schema::{ExpressionScale, Settings};

/// A setting whose value is outside its range.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RangeViolation {
    /// The dotted name of the TOML table that contains `key`.
    pub table: &'static str,
    /// The key of the setting.
    pub key: &'static str,
    /// The valid values, as a phrase that follows "must be".
    pub expected: &'static str,
}

impl Settings {
    /// Returns the first setting whose value is outside its range. NaN is outside every range.
    pub fn find_range_violation(&self) -> Option<RangeViolation> {
        const FLANK: &str = "4 to 60 of the letters A, C, G and T";
        let (reads, permutation, maude) = (&self.reads, &self.mle.permutation, &self.maude);
        let [lower_limit, upper_limit] = maude.limits;
        let has_valid_limits = (-10.0..0.0).contains(&lower_limit) && upper_limit > 0.0 && upper_limit <= 10.0;
        let has_valid_rounds = permutation.rounds.is_none_or(|rounds| (1..=1000).contains(&rounds));
        let has_valid_scale = maude.expression.is_none_or(is_valid_scale);
        let checks = [
            ("reads", "mismatches", reads.mismatches <= 1, "0 or 1"),
            ("reads", "mate", matches!(reads.mate, None | Some(1 | 2)), "1 or 2"),
            ("reads", "before", reads.before.as_deref().is_none_or(is_valid_flank), FLANK),
            ("reads", "after", reads.after.as_deref().is_none_or(is_valid_flank), FLANK),
            ("qc", "target_depth", (1.0..=1e6).contains(&self.qc.target_depth), "between 1 and 1,000,000"),
            ("mle.permutation", "rounds", has_valid_rounds, "between 1 and 1,000"),
            ("mle.permutation", "max_guides", permutation.max_guides > 0, "at least 1"),
            ("hits", "fdr", self.hits.fdr > 0.0 && self.hits.fdr <= 0.5, "above 0 and at most 0.5"),
            ("maude", "pseudocount", (0.0..=1e6).contains(&maude.pseudocount), "between 0 and 1,000,000"),
            ("maude", "limits", has_valid_limits, "a negative and a positive number, within -10 and 10"),
            ("maude", "window", maude.window > 0, "at least 1"),
            ("maude", "min_guides", maude.min_guides > 0, "at least 1"),
            ("maude", "replicate_fdr", maude.replicate_fdr > 0.0 && maude.replicate_fdr < 1.0, "between 0 and 1"),
            ("maude", "expression", has_valid_scale, "finite, with `sd` above 0 and `wild_type` above `null`"),
        ];
        let (table, key, _, expected) = checks.into_iter().find(|&(_, _, is_valid, _)| !is_valid)?;
        Some(RangeViolation { table, key, expected })
    }
}

fn is_valid_flank(bases: &str) -> bool {
    (4..=60).contains(&bases.len()) && bases.bytes().all(|base| b"ACGTacgt".contains(&base))
}

fn is_valid_scale(scale: ExpressionScale) -> bool {
    scale.sd > 0.0 && scale.wild_type > scale.null && (scale.mean + scale.sd + scale.wild_type).is_finite()
}
