//! Finds the guides whose data are anomalous, and ranks them by that and by their influence on a call.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::call::Call;
use super::calls::Calls;
use super::constants::MIN_SUPPORTING_Z_SCORE;
use super::effects::GuideEffects;
use super::fdr::find_p_value_thresholds;
use super::jackpots::JackpotFinder;
use super::normal_scores::compress_residual;
use crate::model::{GenomicInterval, Guides};
use crate::stats::numeric::summary;

/// The smallest anomaly that is listed. Normal noise exceeds it in 6 of 100,000 guides.
const MIN_OUTLIER_Z_SCORE: f64 = 4.0;
/// In bases. Guides this close act on the same regulatory element.
const NEIGHBOUR_RADIUS: u32 = 100;
const MAX_PEER_COUNT: usize = 20;
/// Some peers are inactive, so this quantile of their effects stands for an active one.
const ACTIVE_PEER_QUANTILE: f64 = 0.85;
/// Active guides differ in efficiency: by up to this factor, and with this coefficient of variation beyond it.
const MAX_EFFICIENCY_RATIO: f64 = 1.5;
const EFFICIENCY_VARIATION: f64 = 0.25;
/// A guide whose error is this many times the typical one has too few cells or reads.
const MIN_LOW_COVERAGE_ERROR_RATIO: f64 = 4.0;
/// One guide among more than this has negligible influence, and its leave-one-out test is skipped.
const MAX_LEAVE_ONE_OUT_GUIDE_COUNT: usize = 200;
/// Added to the score of a guide that changes a call. A compressed z-score reaches it only at 150.
const CALL_CHANGE_SCORE: f64 = 10.0;

/// The anomaly that makes a guide an outlier.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Reason {
    /// Its effect far exceeds that of the other guides of its target, whose median effect this is.
    Siblings(f32),
    /// The same, for the guides near its position.
    Neighbours(f32),
    /// Its replicates disagree. These are their smallest and largest effect.
    Replicates([f32; 2]),
    /// Its normalized count in `sample` is `ratio` times the next largest.
    Jackpot { sample: String, ratio: f32 },
    /// Its bin counts in `replicate` fail MAUDE's goodness-of-fit test.
    PoorFit { replicate: String },
    /// It has an effect, and a standard error several times the typical one.
    FewCells,
    /// It is a control with an effect.
    ActiveControl,
}

/// What including a guide does to its target's call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallChange {
    CreatesHit,
    HidesHit,
}

/// A guide with anomalous data.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outlier {
    pub guide: u32,
    /// Positive: the compressed z-score of the anomaly, plus the leave-one-out change in the z-score of the guide's
    /// target or region, plus `CALL_CHANGE_SCORE` if `call_change` is set.
    pub score: f32,
    pub effect: f32,
    pub reason: Reason,
    pub call_change: Option<CallChange>,
}

/// The effects of a guide's siblings or neighbours.
struct PeerSummary {
    /// The effect of an active peer in the direction of the guide's own effect, or 0 if it is opposite.
    active_effect: f64,
    reason: Reason,
}

/// The inputs of the search for outliers in one contrast.
pub struct OutlierDetector<'a> {
    pub guides: &'a Guides,
    pub is_excluded: &'a [bool],
    pub effects: &'a GuideEffects,
    pub calls: &'a Calls,
    pub max_fdr: f64,
    pub jackpots: &'a JackpotFinder<'a>,
    /// Returns a guide's worst misfit to its bins, as a z-score, and the label of the sort that has it.
    pub find_misfit: &'a (dyn Fn(usize) -> Option<(f64, String)> + Sync),
}

impl OutlierDetector<'_> {
    /// Returns outliers in guide order. Excluded guides are tested too, so that their reason stays visible.
    pub fn find_outliers(&self) -> Vec<Outlier> {
        let thresholds = self.estimate_hit_thresholds();
        let score_guide = |guide: usize| {
            let (z_score, reason) = self.find_anomaly(guide)?;
            let (z_score_change, call_change) = self.measure_influence(guide, thresholds).unwrap_or_default();
            let score = compress_residual(z_score) + z_score_change + call_change.map_or(0.0, |_| CALL_CHANGE_SCORE);
            let effect = self.get_effect(guide).0 as f32;
            Some(Outlier { guide: guide as u32, score: score as f32, effect, reason, call_change })
        };
        (0..self.guides.len()).into_par_iter().with_min_len(4096).filter_map(score_guide).collect()
    }

    fn get_effect(&self, guide: usize) -> (f64, f64) {
        self.calls.get_guide_effect(&self.effects.pooled, guide)
    }

    /// Returns the p-value that makes a hit with a negative and with a positive effect. Where all hits are strong,
    /// Benjamini-Hochberg's threshold for their number exceeds the largest of their p-values.
    fn estimate_hit_thresholds(&self) -> [f64; 2] {
        let mut hit_counts = [0.0; 2];
        for call in self.calls.targets.iter().filter(|call| call.is_hit(self.max_fdr)) {
            hit_counts[call.get_direction_index()] += 1.0;
        }
        let thresholds = find_p_value_thresholds(&self.calls.targets, self.max_fdr);
        [0, 1].map(|side| thresholds[side].max(self.max_fdr * hit_counts[side] / self.calls.targets.len() as f64))
    }

    /// Returns the z-score and the reason of the largest anomaly of `guide`, if that reaches `MIN_OUTLIER_Z_SCORE`.
    fn find_anomaly(&self, guide: usize) -> Option<(f64, Reason)> {
        let ((effect, error), typical_error) = (self.get_effect(guide), self.calls.get_typical_error());
        let is_listed = |(z_score, _): &(f64, Reason)| *z_score >= MIN_OUTLIER_Z_SCORE;
        let has_low_coverage = error > MIN_LOW_COVERAGE_ERROR_RATIO * typical_error;
        let count_anomaly = self.find_count_anomaly(guide, (effect / error).abs()).filter(is_listed).or_else(|| {
            (has_low_coverage && effect.abs() > MIN_SUPPORTING_Z_SCORE * error)
                .then_some((MIN_OUTLIER_Z_SCORE, Reason::FewCells))
        });
        let effect_anomaly = if self.guides.is_control[guide] {
            Some(((effect - self.calls.get_control_shift()).abs() / error, Reason::ActiveControl))
        } else if count_anomaly.is_none() && effect.abs() < MIN_OUTLIER_Z_SCORE * error {
            None
        } else if let Some(PeerSummary { active_effect, reason }) = self.summarize_peers(guide, effect) {
            let excess = effect.abs() - MAX_EFFICIENCY_RATIO * active_effect;
            let z_score = excess / error.hypot(EFFICIENCY_VARIATION * active_effect);
            // A strong effect deviates from the count model, which is no anomaly if the peers confirm that effect.
            let is_confirmed = effect.abs().min(active_effect) >= MIN_SUPPORTING_Z_SCORE * typical_error;
            if is_confirmed && z_score < MIN_OUTLIER_Z_SCORE {
                return None;
            }
            Some((z_score, reason))
        } else {
            None
        };
        let effect_anomaly = effect_anomaly.filter(is_listed);
        // A poor fit is the least specific reason.
        let count_anomaly =
            count_anomaly.filter(|(_, reason)| effect_anomaly.is_none() || !matches!(reason, Reason::PoorFit { .. }));
        count_anomaly.into_iter().chain(effect_anomaly).max_by(|(first, _), (second, _)| first.total_cmp(second))
    }

    /// Tests the agreement of the replicates and of the bins of `guide`.
    fn find_count_anomaly(&self, guide: usize, effect_z_score: f64) -> Option<(f64, Reason)> {
        let (disagreement, misfit) = (self.test_replicates(guide), (self.find_misfit)(guide));
        let z_scores =
            disagreement.iter().map(|(z_score, _)| *z_score).chain(misfit.iter().map(|(z_score, _)| *z_score));
        let max_z_score = z_scores.max_by(f64::total_cmp)?;
        if let Some((sample, ratio)) = self.jackpots.find_jackpot(guide) {
            return Some((max_z_score, Reason::Jackpot { sample: sample.name.clone(), ratio }));
        }
        // A bin with few cells gives many guides a poor fit, which matters only if it produces an effect.
        disagreement.or(misfit.map(|(z_score, replicate)| (z_score.min(effect_z_score), Reason::PoorFit { replicate })))
    }

    /// Replicates that all support an effect in one direction agree, even if its size differs between them.
    fn test_replicates(&self, guide: usize) -> Option<(f64, Reason)> {
        let z_score = Some(f64::from(self.effects.heterogeneity_z_scores[guide]))
            .filter(|z_score| *z_score >= MIN_OUTLIER_Z_SCORE)?;
        let effects = self.effects.replicates.iter().map(|series| self.calls.get_guide_effect(series, guide));
        let [min_z_score, max_z_score] =
            summary::compute_min_max(effects.clone().map(|(effect, error)| effect / error));
        let range = summary::compute_min_max(effects.map(|(effect, _)| effect)).map(|effect| effect as f32);
        (min_z_score.max(-max_z_score) < MIN_SUPPORTING_Z_SCORE).then_some((z_score, Reason::Replicates(range)))
    }

    fn summarize_peers(&self, guide: usize, effect: f64) -> Option<PeerSummary> {
        let guides = self.guides;
        let siblings =
            guides.targets.target_index_by_guide[guide].map(|target| &guides.targets.guide_groups[target as usize]);
        let neighbours = guides.positions[guide]
            .map(|position| {
                guides.find_in_interval(GenomicInterval::from_endpoints(position, position).expand_by(NEIGHBOUR_RADIUS))
            })
            // In a long element, the nearest guides are the better comparison.
            .filter(|neighbours| siblings.is_none_or(|all| all.len() > MAX_PEER_COUNT && neighbours.len() > 3));
        let peers = neighbours.or(siblings)?;
        let peers = peers.iter().step_by(peers.len().div_ceil(MAX_PEER_COUNT)).map(|&peer| peer as usize);
        let effects: SmallVec<f64, MAX_PEER_COUNT> =
            peers.filter(|&peer| peer != guide).map(|peer| self.get_effect(peer).0).collect();
        let active_effect =
            summary::compute_quantile(effects.iter().map(|peer| peer * effect.signum()), ACTIVE_PEER_QUANTILE);
        let median = summary::compute_median(effects) as f32;
        let reason = if neighbours.is_some() { Reason::Neighbours(median) } else { Reason::Siblings(median) };
        (!active_effect.is_nan()).then_some(PeerSummary { active_effect: active_effect.max(0.0), reason })
    }

    /// Tests the target of `guide`, or else its region, with and without it. Returns the absolute change in the
    /// z-score, and the change in a target's call.
    fn measure_influence(&self, guide: usize, thresholds: [f64; 2]) -> Option<(f64, Option<CallChange>)> {
        let (guides, series) = (self.guides, &self.effects.pooled);
        if guides.is_control[guide] || !series.get_value(guide).is_finite() {
            return None;
        }
        let target = guides.targets.target_index_by_guide[guide].map(|target| target as usize);
        let members = if let Some(target) = target {
            &guides.targets.guide_groups[target]
        } else {
            let span = guides.positions[guide].map(|position| GenomicInterval::from_endpoints(position, position))?;
            guides.find_in_interval(self.calls.regions.iter().find(|region| region.span.overlaps_interval(&span))?.span)
        };
        if members.len() > MAX_LEAVE_ONE_OUT_GUIDE_COUNT {
            return None;
        }
        let is_used =
            |&other: &usize| other != guide && !self.is_excluded[other] && series.get_value(other).is_finite();
        let mut members: Vec<u32> =
            guides.filter_targeting(members).filter(is_used).map(|other| other as u32).collect();
        let call_without = Call::from_guides(&self.calls.null, series, &members);
        members.push(guide as u32);
        let call_with = Call::from_guides(&self.calls.null, series, &members);

        let get_z_score = |call: &Call| if call.guide_count == 0 { 0.0 } else { call.effect / call.standard_error };
        let is_hit = |call: &Call| call.meets_threshold(thresholds);
        let call_change = target.and_then(|target| {
            // The published call stands for whichever of the two tests it is.
            let is_called = self.calls.targets[target].is_hit(self.max_fdr);
            let is_excluded = self.is_excluded[guide];
            match if is_excluded { (is_hit(&call_with), is_called) } else { (is_called, is_hit(&call_without)) } {
                (true, false) => Some(CallChange::CreatesHit),
                (false, true) => Some(CallChange::HidesHit),
                _ => None,
            }
        });
        Some(((get_z_score(&call_with) - get_z_score(&call_without)).abs(), call_change))
    }
}
