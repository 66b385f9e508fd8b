//! The flags of `guidewatch test`.

use std::path::PathBuf;

use clap::Args;

use super::comparisons::SampleArgs;
use super::extra_parameters::{ExtraParameters, parse_extra_parameters};
use crate::cli::mageck_compat::{ControlArgs, UnsupportedFlags};
use crate::cli::value_parsers::build_range_parser;
use crate::model::settings::{AdjustmentMethod, NormalizationMethod};
use crate::stats::rra::{Direction, FoldChangeMethod, RraOptions, ZeroFilter};

/// The flags of `mageck test` that are rejected.
pub const UNSUPPORTED_FLAGS: UnsupportedFlags =
    &[(&["cnv-est"], "copy numbers are not estimated; give them with --cnv-norm")];
/// The largest value of `--remove-zero-threshold`, which exceeds any read count.
const MAX_ZERO_THRESHOLD: f64 = 1e15;

/// The arguments of `guidewatch test`.
#[derive(Args)]
#[command(infer_long_args = true, args_override_self = true)]
pub struct TestArgs {
    /// Count table with the columns guide, gene, and one per sample
    #[arg(short = 'k', long, value_name = "FILE")]
    pub(super) count_table: PathBuf,
    #[command(flatten)]
    pub(super) samples: SampleArgs,
    /// Write `PREFIX.gene_summary.txt`, `PREFIX.sgrna_summary.txt` and `PREFIX.log`
    #[arg(short = 'n', long, value_name = "PREFIX", default_value = "sample1")]
    pub(super) output_prefix: PathBuf,
    /// Normalisation method
    #[arg(long, default_value = "median")]
    pub(super) norm_method: NormalizationMethod,
    #[command(flatten)]
    pub(super) controls: ControlArgs,
    /// The fraction of guides with a p-value up to P is the largest percentile that contributes to a gene's score
    #[arg(long, value_name = "P", default_value_t = 0.25, value_parser = build_range_parser(0.0, 1.0))]
    gene_test_fdr_threshold: f64,
    /// Multiple testing correction
    #[arg(long, default_value = "fdr")]
    pub(super) adjust_method: AdjustmentMethod,
    /// Direction of selection that the genes are sorted by
    #[arg(long, value_name = "DIRECTION", default_value = "neg")]
    pub(super) sort_criteria: Direction,
    /// Groups in which a median count of zero removes a guide from the ranking
    #[arg(long, value_name = "GROUPS", default_value = "both")]
    remove_zero: ZeroFilter,
    /// Largest median normalised count that --remove-zero treats as zero
    #[arg(long, value_name = "COUNT", default_value_t = 0.0, value_parser = build_range_parser(0.0, MAX_ZERO_THRESHOLD))]
    remove_zero_threshold: f64,
    /// Statistic of the guides' log2 fold changes that is reported for a gene
    #[arg(long, value_name = "METHOD", default_value = "median")]
    gene_lfc_method: FoldChangeMethod,
    /// Also write `PREFIX.normalized.txt`
    #[arg(long)]
    pub(super) normcounts_to_file: bool,
    /// Also write `PREFIX.report.html`, with the quality of each sample
    #[arg(long)]
    pub(super) pdf_report: bool,
    /// Gene that is not tested. Repeat the flag for several genes
    #[arg(long, value_name = "GENE", default_values = ["NA", "na"])]
    skip_gene: Vec<String>,
    /// Log2 copy numbers, with a row per gene and a column per cell line
    #[arg(long, value_name = "FILE", requires = "cell_line")]
    pub(super) cnv_norm: Option<PathBuf>,
    /// Column of --cnv-norm
    #[arg(long, value_name = "NAME", requires = "cnv_norm")]
    pub(super) cell_line: Option<String>,
    /// Flags of MAGeCK's RRA program, such as "--min-number-goodsgrna 2"
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, value_parser = parse_extra_parameters)]
    additional_rra_parameters: Option<ExtraParameters>,
    /// Has no effect, because there are no intermediate files
    #[arg(long = "keep-tmp")]
    _keep_tmp: bool,
}

impl TestArgs {
    pub(super) fn build_options(&self) -> RraOptions {
        let (extra, defaults) = (self.additional_rra_parameters.clone().unwrap_or_default(), RraOptions::default());
        RraOptions {
            norm_method: self.norm_method,
            is_paired: self.samples.paired,
            zero_filter: self.remove_zero,
            zero_threshold: self.remove_zero_threshold,
            p_value_threshold: self.gene_test_fdr_threshold,
            alpha: extra.alpha,
            fold_change_method: self.gene_lfc_method,
            adjust_method: self.adjust_method,
            has_control_null: self.controls.get_list_path().is_some(),
            max_null_guide_count: extra.max_sgrnapergene_permutation.unwrap_or(defaults.max_null_guide_count),
            min_good_guide_count: extra.min_number_goodsgrna,
            min_good_guide_fraction: extra.min_percentage_goodsgrna,
        }
    }

    /// Yields the names of the genes that are not tested.
    pub(super) fn iter_skipped_genes(&self) -> impl Iterator<Item = &String> {
        self.skip_gene.iter().chain(self.additional_rra_parameters.iter().flat_map(|extra| &extra.skip_gene))
    }
}
