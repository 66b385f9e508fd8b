//! The name and the content of each file of robust rank aggregation.

use std::sync::Arc;

use super::results::{Output, OutputContent};
use super::tsv::Tsv;
use crate::model::{Guides, Sample};
use crate::stats::rra::{Direction, GeneResults};
use crate::view::table::ViewTable;
use crate::view::tables::rra::{self, GuideSummary};

/// The name of the table of genes, after the output prefix.
pub const GENE_SUMMARY_NAME: &str = "gene_summary.txt";
/// The name of the table of guides, after the output prefix.
pub const GUIDE_SUMMARY_NAME: &str = "sgrna_summary.txt";
/// The name of the table of normalized counts, after the output prefix.
pub const NORMALIZED_COUNTS_NAME: &str = "normalized.txt";

/// `mageck test` writes `NA` for a missing value, unlike `mageck mle`.
fn create_output(name: String, table: ViewTable) -> Output {
    (name, OutputContent::Table(Tsv::new([table])))
}

/// Returns the table of genes of one comparison, with `name_prefix` before its file name.
#[must_use]
pub fn build_gene_output(
    name_prefix: &str,
    guides: &Arc<Guides>,
    results: &Arc<GeneResults>,
    sort_direction: Direction,
) -> Output {
    let table = rra::build_gene_summary(guides, &[(String::new(), Arc::clone(results))], sort_direction);
    create_output(format!("{name_prefix}{GENE_SUMMARY_NAME}"), table)
}

/// Returns the table of genes of all `comparisons`, whose column names start with the name of their comparison.
#[must_use]
pub fn build_merged_gene_output(
    guides: &Arc<Guides>,
    comparisons: &[(&str, Arc<GeneResults>)],
    sort_direction: Direction,
) -> Output {
    create_output(GENE_SUMMARY_NAME.to_owned(), rra::build_merged_gene_summary(guides, comparisons, sort_direction))
}

/// Returns the table of guides of one comparison, with `name_prefix` before its file name.
#[must_use]
pub fn build_guide_output(name_prefix: &str, summary: &Arc<GuideSummary>) -> Output {
    create_output(format!("{name_prefix}{GUIDE_SUMMARY_NAME}"), rra::build_guide_summary(summary))
}

/// Returns the normalized counts of one comparison, whose sample indices refer to `samples`.
#[must_use]
pub fn build_normalized_output(summary: &Arc<GuideSummary>, samples: &[Sample]) -> Output {
    create_output(NORMALIZED_COUNTS_NAME.to_owned(), rra::build_normalized_table(summary, samples))
}
