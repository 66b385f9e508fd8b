//! The parameters of a simulated screen.

use super::layouts::build_mirrored_bins;

/// The sequencing depth if `ScreenSpec::reads_per_guide` is `None`, as in the MAUDE paper.
pub(super) const DEFAULT_READS_PER_CELL: f64 = 10.0;
/// The distance between the starts of adjacent elements in a tiled locus, in element widths.
const TILING_PERIOD: usize = 4;

/// The type of a simulated screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScreenKind {
    /// A sorting screen whose guides name their elements.
    Sorting,
    /// A sorting screen whose guides have positions in one locus.
    Tiling,
    /// A dropout screen.
    Growth,
}

/// How an effect changes expression in a sorting screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EffectModel {
    /// Every cell shifts by the effect, in SDs.
    Mean,
    /// A fraction of cells equal to the effect shifts by 1 SD.
    Proportion,
}

/// The library, the effects and the noise of a simulated screen.
#[derive(Debug, Clone)]
pub struct ScreenSpec {
    pub kind: ScreenKind,
    pub effect_model: EffectModel,
    pub seed: u64,
    pub target_count: usize,
    pub guides_per_target: usize,
    /// The number of non-targeting guides.
    pub control_count: usize,
    pub replicate_count: usize,
    /// The number of conditions of a growth screen.
    pub condition_count: usize,
    /// The fraction of targets that have an effect.
    pub hit_fraction: f64,
    /// The hits' absolute effects are evenly spaced up to this value.
    pub max_effect: f64,
    /// The probability that a hit's effect is negative.
    pub negative_fraction: f64,
    /// The start and end quantile of each bin.
    pub bins: Vec<[f64; 2]>,
    pub cells_per_guide: f64,
    /// In each sample. If it is `None`, a sample has 10 reads per cell.
    pub reads_per_guide: Option<f64>,
    /// The SD of the guides' natural log abundance in the library.
    pub log_abundance_sd: f64,
    /// The squared coefficient of variation that PCR adds to each count.
    pub amplification_noise: f64,
    /// The probability that a guide lacks its target's effect.
    pub inactive_fraction: f64,
    /// The probability that a guide has an additional effect of its own.
    pub off_target_fraction: f64,
    /// Whether every off-target effect is negative, as in real dropout screens.
    pub has_one_sided_off_targets: bool,
    /// The SD of an offset that all guides of a target share, as copy number causes. It is not an effect.
    pub target_offset_sd: f64,
    /// The probability that a guide's count is inflated in one sample.
    pub jackpot_fraction: f64,
}

impl ScreenSpec {
    /// Returns the parameters of the MAUDE paper's mean-altering simulation.
    pub fn from_paper() -> Self {
        Self {
            kind: ScreenKind::Sorting,
            effect_model: EffectModel::Mean,
            seed: 1,
            target_count: 200,
            guides_per_target: 5,
            control_count: 1000,
            replicate_count: 1,
            condition_count: 1,
            hit_fraction: 0.5,
            max_effect: 1.0,
            negative_fraction: 0.0,
            bins: build_mirrored_bins(&[0.1; 3]),
            cells_per_guide: 1000.0,
            reads_per_guide: None,
            log_abundance_sd: 0.0,
            amplification_noise: 0.0,
            inactive_fraction: 0.0,
            off_target_fraction: 0.0,
            has_one_sided_off_targets: false,
            target_offset_sd: 0.0,
            jackpot_fraction: 0.0,
        }
    }

    /// Returns a letter from `A`, or `bin1`, `bin2`, ... if there are more than 26 bins.
    pub fn format_bin_name(&self, bin_index: usize) -> String {
        if self.bins.len() <= 26 {
            char::from(b'A' + bin_index as u8).to_string()
        } else {
            format!("bin{}", bin_index + 1)
        }
    }

    /// Returns the number of blocks of `guides_per_target` guides per target. Only one of them belongs to the target.
    pub(super) fn get_blocks_per_target(&self) -> usize {
        if self.kind == ScreenKind::Tiling { TILING_PERIOD } else { 1 }
    }

    /// Returns the size of the library, including controls.
    pub fn guide_count(&self) -> usize {
        self.target_count * self.guides_per_target * self.get_blocks_per_target() + self.control_count
    }

    /// Returns the number of independent sets of effects.
    pub fn contrast_count(&self) -> usize {
        if self.kind == ScreenKind::Growth { self.condition_count } else { 1 }
    }
}
