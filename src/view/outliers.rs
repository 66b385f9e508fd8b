//! The wording of outlier reasons.

use crate::stats::hits::outliers::{CallChange, Outlier, Reason};

/// Returns the value of the `reason` column in `guide_effects.tsv`.
#[must_use]
pub fn get_reason_keyword(reason: &Reason) -> &'static str {
    match reason {
        Reason::Siblings(_) => "siblings",
        Reason::Neighbours(_) => "neighbours",
        Reason::Replicates(_) => "replicates",
        Reason::Jackpot { .. } => "jackpot",
        Reason::PoorFit { .. } => "poor_fit",
        Reason::FewCells => "few_cells",
        Reason::ActiveControl => "active_control",
    }
}

/// Returns the anomaly of `outlier` as a phrase, with its values.
#[must_use]
pub fn describe_outlier(outlier: &Outlier) -> String {
    let effect = outlier.effect;
    match &outlier.reason {
        Reason::Siblings(median) => format!("Effect {effect:+.2}, sibling median {median:+.2}"),
        Reason::Neighbours(median) => format!("Effect {effect:+.2}, neighbour median {median:+.2}"),
        Reason::Replicates([min, max]) => format!("Replicates range from {min:+.2} to {max:+.2}"),
        Reason::Jackpot { sample, ratio } => format!("Jackpot in {sample}: {ratio:.0} times any other sample"),
        Reason::PoorFit { replicate } => format!("Bin counts fit poorly in replicate {replicate}"),
        Reason::FewCells => format!("Effect {effect:+.2} from few cells or reads"),
        Reason::ActiveControl => format!("Control guide with effect {effect:+.2}"),
    }
}

/// Returns what including an outlier guide does to the call of its target.
#[must_use]
pub fn describe_call_change(change: CallChange) -> &'static str {
    match change {
        CallChange::CreatesHit => "creates hit",
        CallChange::HidesHit => "hides hit",
    }
}
