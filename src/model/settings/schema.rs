//! The tables of `guidewatch.toml`. Each field is named after its key, which `run.json` also uses.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::ColumnRole;

use super::choices::{AdjustmentMethod, CenterStatistic, NormalizationMethod, Strand, Tails};

/// All settings of a project. The default is an empty file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// `[files]`.
    pub files: FileSettings,
    /// `[sheets]`.
    pub sheets: SheetSettings,
    /// `[columns]`.
    pub columns: ColumnSettings,
    /// `[controls]`.
    pub controls: ControlSettings,
    /// `[reads]`.
    pub reads: ReadSettings,
    /// `[qc]`.
    pub qc: QcSettings,
    /// `[maude]`.
    pub maude: MaudeSettings,
    /// `[mle]`.
    pub mle: MleSettings,
    /// `[contrasts]`: the formula of each contrast by name, such as `drug - vehicle`.
    pub contrasts: BTreeMap<String, String>,
    /// `[hits]`.
    pub hits: HitSettings,
    /// `[evaluate]`.
    pub evaluate: EvaluateSettings,
}

/// The paths of the inputs that do not have the default name, relative to the project directory.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FileSettings {
    /// The count table.
    pub counts: Option<PathBuf>,
    /// The guide library.
    pub library: Option<PathBuf>,
    /// The sample sheet.
    pub samples: Option<PathBuf>,
    /// The bins of a sorting screen.
    pub bins: Option<PathBuf>,
    /// The design matrix of a growth screen.
    pub design: Option<PathBuf>,
    /// The BED file of elements.
    pub elements: Option<PathBuf>,
    /// The log2 copy numbers.
    pub cnv: Option<PathBuf>,
    /// The predicted guide scores.
    pub efficiency: Option<PathBuf>,
    /// The list of essential genes.
    pub essential: Option<PathBuf>,
    /// The list of non-essential genes.
    pub nonessential: Option<PathBuf>,
    /// The excluded guides and samples.
    pub exclusions: Option<PathBuf>,
    /// The reviews.
    pub reviews: Option<PathBuf>,
    /// The Illumina run folder.
    pub run: Option<PathBuf>,
    /// Additional BED files for the locus view.
    pub tracks: Vec<PathBuf>,
}

/// The name of the sheet to read for each input that is a workbook. Without one, the sheet is inferred.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SheetSettings {
    /// The count table.
    pub counts: Option<String>,
    /// The guide library.
    pub library: Option<String>,
    /// The sample sheet.
    pub samples: Option<String>,
    /// The bins of a sorting screen.
    pub bins: Option<String>,
    /// The design matrix of a growth screen.
    pub design: Option<String>,
    /// The log2 copy numbers.
    pub cnv: Option<String>,
    /// The predicted guide scores.
    pub efficiency: Option<String>,
    /// The list of essential genes.
    pub essential: Option<String>,
    /// The list of non-essential genes.
    pub nonessential: Option<String>,
    /// The list of negative controls.
    pub controls: Option<String>,
}

/// The headers that override column inference. An empty string means that no column has the role.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ColumnSettings {
    /// The guide id.
    pub guide: Option<String>,
    /// The guide sequence.
    pub sequence: Option<String>,
    /// The second spacer of a dual-guide construct.
    pub sequence2: Option<String>,
    /// The gene or element.
    #[serde(alias = "gene")]
    pub element: Option<String>,
    /// The flag that marks negative controls.
    pub control: Option<String>,
    /// The chromosome.
    pub chrom: Option<String>,
    /// The 1-based position.
    pub pos: Option<String>,
    /// The screen label.
    pub screen: Option<String>,
    /// The replicate label.
    pub replicate: Option<String>,
    /// The name of the unsorted bin.
    pub unsorted: Option<String>,
    /// Whether columns in MAGeCK's order take their roles from it. Only MAGeCK's commands set this; it is not a key.
    #[serde(skip)]
    pub expects_mageck_order: bool,
}

impl ColumnSettings {
    /// Yields each configured role with its header.
    pub fn iter_roles(&self) -> impl Iterator<Item = (ColumnRole, &str)> {
        let Self {
            guide,
            sequence,
            sequence2,
            element,
            control,
            chrom,
            pos,
            screen,
            replicate,
            unsorted: _,
            expects_mageck_order: _,
        } = self;
        // If `guide` and `sequence` name one column, the later role applies, and the sequences are the ids.
        let headers = [
            (ColumnRole::GuideId, guide),
            (ColumnRole::Sequence, sequence),
            (ColumnRole::SecondSequence, sequence2),
            (ColumnRole::Target, element),
            (ColumnRole::ControlFlag, control),
            (ColumnRole::Chromosome, chrom),
            (ColumnRole::Position, pos),
            (ColumnRole::Screen, screen),
            (ColumnRole::Replicate, replicate),
        ];
        headers.into_iter().filter_map(|(role, header)| Some((role, header.as_deref()?)))
    }
}

/// The negative controls: the union of all fields and of the `control` column.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ControlSettings {
    /// Guide ids.
    pub guides: Vec<String>,
    /// Gene or element names.
    #[serde(alias = "elements")]
    pub genes: Vec<String>,
    /// Prefixes of guide ids or gene names.
    pub prefixes: Vec<String>,
    /// A file that lists guide ids or gene names.
    pub file: Option<PathBuf>,
}

/// The parameters of the MAUDE model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MaudeSettings {
    /// The reads added per million reads of a bin, and to each unsorted count.
    pub pseudocount: f64,
    /// The search range for a guide's mean, in standard deviations.
    pub limits: [f64; 2],
    /// The statistic of the controls that is subtracted from each guide's mean.
    #[serde(alias = "center")]
    pub centre: CenterStatistic,
    /// The maximum length of a sliding window, in bases.
    pub window: u32,
    /// The minimum number of guides in a window.
    pub min_guides: u32,
    /// The alternative hypothesis for elements and windows.
    pub tails: Tails,
    /// The FDR threshold that every replicate must pass for `reproducible`.
    pub replicate_fdr: f64,
    /// Converts effects to percentages of wild-type expression.
    pub expression: Option<ExpressionScale>,
}

impl Default for MaudeSettings {
    fn default() -> Self {
        Self {
            pseudocount: 10.0,
            limits: [-4.0, 4.0],
            centre: CenterStatistic::default(),
            window: 500,
            min_guides: 5,
            tails: Tails::default(),
            replicate_fdr: 0.01,
            expression: None,
        }
    }
}

/// Measurements from the sorter, all in log10 fluorescence.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExpressionScale {
    /// The mean of the sorted population.
    pub mean: f64,
    /// The standard deviation of the sorted population.
    pub sd: f64,
    /// The level of wild-type cells.
    pub wild_type: f64,
    /// The level of cells with no expression.
    pub null: f64,
}

/// The parameters of the MAGeCK-MLE model.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(clippy::struct_excessive_bools, reason = "the options are independent")]
pub struct MleSettings {
    /// The conditions of the sample sheet that are the baseline. If empty, they are recognized by name.
    pub baseline: Vec<String>,
    /// How size factors are computed.
    pub norm_method: NormalizationMethod,
    /// Whether dispersions follow a fitted mean-variance trend.
    pub dispersion_trend: bool,
    /// Whether each guide's efficiency is re-estimated.
    pub update_efficiency: bool,
    /// Whether outlier guides are removed from the fit.
    pub remove_outliers: bool,
    /// The column of `cnv` for the design columns that have none with their own name.
    pub cell_line: Option<String>,
    /// Whether `cell_line` applies to every design column. Only `--cell-line` sets this; it is not a key.
    #[serde(skip)]
    pub overrides_cell_lines: bool,
    /// The multiple-testing correction.
    pub adjust_method: AdjustmentMethod,
    /// `[mle.permutation]`.
    pub permutation: PermutationSettings,
}

/// The parameters of the permutation test of MAGeCK-MLE.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PermutationSettings {
    /// The number of pseudo-genes per gene. `None` adds rounds as the p-values require.
    pub rounds: Option<u32>,
    /// Whether each gene is compared with pseudo-genes that have the same number of guides.
    pub by_size: bool,
    /// A gene with more guides uses the null distribution of this size.
    pub max_guides: u32,
    /// Whether pseudo-genes are drawn from the control guides only.
    pub from_controls: bool,
    /// The seed of the random number generator.
    pub seed: u64,
}

impl Default for PermutationSettings {
    fn default() -> Self {
        Self { rounds: None, by_size: true, max_guides: 40, from_controls: false, seed: 1 }
    }
}

/// How reads are matched to guides. Each unset layout field is inferred from each file.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadSettings {
    /// The maximum number of mismatches: 0 or 1.
    pub mismatches: u8,
    /// Whether a guide may have one insertion or deletion instead.
    pub indels: Option<bool>,
    /// The possible numbers of bases before the guide in a read.
    pub offsets: Vec<u16>,
    /// The orientation of the guide in the reads.
    pub strand: Option<Strand>,
    /// The read of a pair that contains the guide: 1 or 2.
    pub mate: Option<u8>,
    /// The 5' flank, on the guide's strand.
    pub before: Option<String>,
    /// The 3' flank, on the guide's strand.
    pub after: Option<String>,
    /// The time without modification after which a file is considered complete.
    pub quiet_seconds: u32,
}

impl Default for ReadSettings {
    fn default() -> Self {
        Self {
            mismatches: 1,
            indels: None,
            offsets: Vec::new(),
            strand: None,
            mate: None,
            before: None,
            after: None,
            quiet_seconds: 120,
        }
    }
}

/// The parameters of quality control.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct QcSettings {
    /// The mapped reads per guide that every sample should have. `docs/methods.md` has the evidence for the default.
    pub target_depth: f64,
}

impl Default for QcSettings {
    fn default() -> Self {
        Self { target_depth: 200.0 }
    }
}

/// The parameters of hit calling.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HitSettings {
    /// The false discovery rate below which a target is called.
    pub fdr: f64,
    /// Whether a contrast between two arms scales the reference arm by the ratio of their growth.
    pub correct_growth: bool,
}

impl Default for HitSettings {
    fn default() -> Self {
        Self { fdr: 0.05, correct_growth: true }
    }
}

/// The inputs of the comparison of methods.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EvaluateSettings {
    /// The regions (`chr:start-end`), elements or guides that are known to have an effect.
    pub positives: Vec<String>,
}
