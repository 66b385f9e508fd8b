//! Builds a library with known effects, and simulates its samples.

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;

use super::cells::simulate_samples;
use super::spec::{ScreenKind, ScreenSpec};
use crate::model::{GenomicInterval, GenomicPosition, Guides, Sample, StringArena, Targets};
use crate::stats::numeric::random::{self, SeededRng};

/// The coordinate at which a tiled locus starts, and the mean distance between its guides, in bases.
const LOCUS_START: u32 = 1_000_000;
const GUIDE_SPACING: u32 = 25;
/// The SD of off-target effects, in natural log units for growth and in SDs of expression for a sort.
const GROWTH_OFF_TARGET_SD: f64 = 1.0;
const SORTING_OFF_TARGET_SD: f64 = 0.5;
/// The factors by which a jackpot multiplies a count.
const JACKPOT_FACTORS: std::ops::Range<i32> = 8..30;

/// A simulated defect of one guide.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GuideArtifact {
    /// The guide lacks its target's effect.
    Inactive,
    /// The guide has an additional effect of its own.
    OffTarget,
    /// The guide's count is inflated in one sample. It may also be inactive or off target.
    Jackpot,
}

/// A simulated screen, with its true effects.
pub struct SimulatedScreen {
    pub spec: ScreenSpec,
    pub guides: Guides,
    /// Per contrast, the effect of each target.
    pub target_effects: Vec<Vec<f64>>,
    /// Per contrast, the effect of each guide.
    pub guide_effects: Vec<Vec<f64>>,
    /// One entry per guide.
    pub artifacts: Vec<Option<GuideArtifact>>,
    pub samples: Vec<Sample>,
}

impl SimulatedScreen {
    /// Simulates the screen. The result depends only on `spec`.
    pub fn new(spec: ScreenSpec) -> Self {
        let guides = build_library(&spec);
        let mut rng = random::create_rng(("effects", spec.seed));
        let target_by_guide = &guides.targets.target_index_by_guide;
        let artifacts: Vec<_> =
            target_by_guide.iter().map(|target| draw_artifact(&spec, target.is_some(), &mut rng)).collect();
        let target_effects: Vec<Vec<f64>> =
            (0..spec.contrast_count()).map(|_| draw_target_effects(&spec, &mut rng)).collect();
        let mut offset_rng = random::create_rng(("target offsets", spec.seed));
        let draw_offset = |_| spec.target_offset_sd * offset_rng.sample::<f64, _>(StandardNormal);
        let offsets: Vec<f64> = (0..spec.target_count).map(draw_offset).collect();

        let mut guide_effects = Vec::new();
        for effects in &target_effects {
            let draw_guide_effect = |(target, artifact): (&Option<u32>, &Option<GuideArtifact>)| {
                let (effect, offset) =
                    target.map_or_default(|target| (effects[target as usize], offsets[target as usize]));
                match artifact {
                    Some(GuideArtifact::Inactive) => offset,
                    Some(GuideArtifact::OffTarget) => offset + effect + draw_off_target_effect(&spec, &mut rng),
                    Some(GuideArtifact::Jackpot) | None => offset + effect,
                }
            };
            guide_effects.push(target_by_guide.iter().zip(&artifacts).map(draw_guide_effect).collect());
        }
        let samples = simulate_samples(&spec, &guide_effects);
        let mut screen = Self { spec, guides, target_effects, guide_effects, artifacts, samples };
        if screen.spec.jackpot_fraction > 0.0 {
            screen.add_jackpots(&mut rng);
        }
        screen
    }

    fn add_jackpots(&mut self, rng: &mut SeededRng) {
        let mut counts_by_sample: Vec<Vec<f64>> = self.samples.iter().map(|sample| sample.counts.to_vec()).collect();
        // The baseline of a growth screen gets no jackpot.
        let first_sample_index = usize::from(self.spec.kind == ScreenKind::Growth);
        for (guide, artifact) in self.artifacts.iter_mut().enumerate() {
            if rng.random_bool(self.spec.jackpot_fraction) {
                let count = &mut counts_by_sample[rng.random_range(first_sample_index..self.samples.len())][guide];
                *count = (*count + 1.0) * f64::from(rng.random_range(JACKPOT_FACTORS));
                *artifact = Some(GuideArtifact::Jackpot);
            }
        }
        for (sample, counts) in self.samples.iter_mut().zip(counts_by_sample) {
            *sample = Sample::new(&sample.name, counts);
        }
    }

    /// Returns the interval from the first to the last guide of `target`, or `None` if the screen is not tiled.
    pub fn get_target_interval(&self, target: usize) -> Option<GenomicInterval> {
        let get_position = |guide: &u32| self.guides.positions[*guide as usize];
        let guides = &self.guides.targets.guide_groups[target];
        Some(GenomicInterval::from_endpoints(get_position(guides.first()?)?, get_position(guides.last()?)?))
    }
}

fn draw_artifact(spec: &ScreenSpec, has_target: bool, rng: &mut SeededRng) -> Option<GuideArtifact> {
    let is_off_target = rng.random_bool(spec.off_target_fraction);
    let is_inactive = rng.random_bool(spec.inactive_fraction) && has_target;
    if is_off_target { Some(GuideArtifact::OffTarget) } else { is_inactive.then_some(GuideArtifact::Inactive) }
}

fn draw_off_target_effect(spec: &ScreenSpec, rng: &mut SeededRng) -> f64 {
    let sd = if spec.kind == ScreenKind::Growth { GROWTH_OFF_TARGET_SD } else { SORTING_OFF_TARGET_SD };
    let effect = rng.sample::<f64, _>(StandardNormal) * sd;
    if spec.has_one_sided_off_targets { -effect.abs() } else { effect }
}

fn draw_target_effects(spec: &ScreenSpec, rng: &mut SeededRng) -> Vec<f64> {
    let hit_count = (spec.hit_fraction * spec.target_count as f64).round() as usize;
    let draw_effect = |rank: usize| {
        let sign = if rng.random_bool(spec.negative_fraction) { -1.0 } else { 1.0 };
        if rank < hit_count { sign * spec.max_effect * (rank + 1) as f64 / hit_count as f64 } else { 0.0 }
    };
    let mut effects: Vec<f64> = (0..spec.target_count).map(draw_effect).collect();
    effects.shuffle(rng);
    effects
}

/// Returns `prefix` followed by each number from 1 to `count`, padded with zeros to equal length.
fn generate_names(prefix: &str, count: usize) -> StringArena {
    let digit_count = count.to_string().len();
    (1..=count).map(|number| format!("{prefix}{number:0digit_count$}")).collect()
}

/// The targeting guides come first, in genome order, and then the controls.
fn build_library(spec: &ScreenSpec) -> Guides {
    let guide_count = spec.guide_count();
    let targeting_count = guide_count - spec.control_count;
    let target_names = generate_names(if spec.kind == ScreenKind::Growth { "GENE" } else { "E" }, spec.target_count);
    let period = spec.get_blocks_per_target();
    let memberships = (0..targeting_count).filter_map(|guide| {
        let block = guide / spec.guides_per_target;
        (block % period == period / 2).then(|| (&target_names[block / period], guide as u32))
    });
    let mut rng = random::create_rng(("library", spec.seed));
    let draw_position = |guide: usize| {
        (spec.kind == ScreenKind::Tiling && guide < targeting_count).then(|| GenomicPosition {
            chromosome_index: 0,
            coordinate: LOCUS_START + guide as u32 * GUIDE_SPACING + rng.random_range(0..GUIDE_SPACING),
        })
    };
    Guides {
        ids: generate_names("g", guide_count),
        is_control: (0..guide_count).map(|guide| guide >= targeting_count).collect(),
        chromosomes: ["chr1"].into_iter().collect(),
        targets: Targets::from_pairs(guide_count, memberships),
        positions: (0..guide_count).map(draw_position).collect(),
        ..Guides::default()
    }
}
