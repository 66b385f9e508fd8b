//! The tables of MAGeCK-MLE's results.

use std::sync::Arc;

use super::flags::join_flags;
use super::guide_columns::{MAGECK_GUIDE, read_target_name};
use super::rra;
use crate::snapshot::{Analysis, ContrastResults, MleResult, TargetScores};
use crate::stats::exploration::BetaClusters;
use crate::view::figure::StyleRole;
use crate::view::key::ItemKey;
use crate::view::table::{Cell, ColumnId, ColumnReader, Destination, ViewTable};

const MAX_HEAT_MAP_GENES: usize = 60;

type ScoreColumn = ColumnReader<TargetScores>;

const GUIDE_COUNT: ScoreColumn = ColumnReader(ColumnId::MleGuideCount, |scores, gene| scores.count_guides(gene).into());
const BETA: ScoreColumn = ColumnReader(ColumnId::Beta, |scores, gene| scores.get_effect(gene).into());
const SHADED_BETA: ScoreColumn = ColumnReader(ColumnId::ShadedBeta, BETA.1);
const WALD_Z: ScoreColumn = ColumnReader(ColumnId::WaldZ, |scores, gene| scores.compute_z_score(gene).into());
const WALD_P_VALUE: ScoreColumn = ColumnReader(ColumnId::WaldPValue, |scores, gene| scores.get_p_value(gene).into());
const WALD_FDR: ScoreColumn = ColumnReader(ColumnId::WaldFdr, |scores, gene| scores.get_fdr(gene).into());
const PERMUTATION_P_VALUE: ScoreColumn = ColumnReader(ColumnId::PermutationPValue, WALD_P_VALUE.1);
const PERMUTATION_FDR: ScoreColumn = ColumnReader(ColumnId::PermutationFdr, WALD_FDR.1);
const GENE: ColumnReader<Arc<Analysis>> =
    ColumnReader(ColumnId::Gene, |analysis, gene| analysis.get_guides().targets.names[gene].into());
const CLUSTER: ColumnReader<Arc<BetaClusters>> = ColumnReader(ColumnId::Cluster, |clusters, gene| {
    clusters.find_cluster(gene).map_or(f64::NAN, |index| (index + 1) as f64).into()
});

/// Creates a table with one row per gene, and the gene's name.
fn create_gene_table(analysis: &Arc<Analysis>, destination: Destination) -> ViewTable {
    let mut table = ViewTable::new(destination, analysis.get_guides().targets.len());
    table.set_row_key(analysis, |analysis, gene| ItemKey::from_target(analysis.get_guides(), gene));
    table.add_columns(analysis, &[GENE]);
    table
}

fn read_gene_flags(contrast: &ContrastResults, gene: usize) -> Cell<'_> {
    let guides = contrast.get_guides();
    let has_data = contrast.get_mle_estimates().is_some_and(|estimates| estimates.result.fit.has_data(gene));
    join_flags([
        (!has_data, "no_data"),
        (guides.filter_targeting(&guides.targets.guide_groups[gene]).next().is_none(), "control"),
        (contrast.is_hit(gene), "hit"),
        (contrast.is_hit_by_exclusion(gene), "by_exclusion"),
    ])
}

/// Returns the betas of all contrasts, starting with `contrast` and sorted by it, or `None` in a sorting screen.
#[must_use]
pub fn build_display_table(contrast: &ContrastResults) -> Option<ViewTable> {
    let selected = contrast.get_mle_estimates()?;
    let mut table = create_gene_table(contrast.get_analysis(), Destination::Display);
    table.set_row_style(
        &selected.result.fit,
        |fit, gene| {
            if fit.has_data(gene) { StyleRole::Plain } else { StyleRole::Faint }
        },
    );
    table.add_columns(&selected.get_wald_scores(), &[GUIDE_COUNT]);
    for estimates in selected.result.iter_estimates_from(selected.estimate_index) {
        let scores = estimates.get_permutation_scores();
        table.add_qualified_columns(estimates.get_name(), &scores, &[BETA, PERMUTATION_FDR]);
    }
    table.add_columns(&selected.get_wald_scores(), &[WALD_FDR]);
    table.add_columns(contrast, &[ColumnReader(ColumnId::GeneFlags, read_gene_flags)]);
    rra::add_display_columns(&mut table, contrast);
    table.sort_by_column(ColumnId::Beta, false);
    Some(table)
}

/// Returns the genes that are most significant in any contrast, sorted by cluster and then by their first beta.
#[must_use]
pub fn build_heat_map_table(analysis: &Arc<Analysis>, mle: &MleResult) -> ViewTable {
    let clusters = Arc::new(mle.cluster_top_genes(MAX_HEAT_MAP_GENES));
    let mut table = create_gene_table(analysis, Destination::Display);
    table.rows.clone_from(&clusters.genes);
    table.add_columns(&clusters, &[CLUSTER]);
    for estimates in mle.iter_estimates_from(0) {
        table.add_qualified_columns(estimates.get_name(), &estimates.get_wald_scores(), &[SHADED_BETA]);
    }
    table.set_chart_scale(clusters.max_abs_beta);
    table.sort_by_column(ColumnId::ShadedBeta, false);
    table.sort_by_column(ColumnId::Cluster, false);
    table
}

/// Returns MAGeCK's `gene_summary.txt`.
#[must_use]
pub fn build_gene_summary(analysis: &Arc<Analysis>, mle: &MleResult) -> ViewTable {
    let mut table = create_gene_table(analysis, Destination::File);
    table.add_columns(&mle.select_estimates(0).get_wald_scores(), &[GUIDE_COUNT]);
    for estimates in mle.iter_estimates_from(0) {
        let (name, permutation_scores) = (estimates.get_name(), estimates.get_permutation_scores());
        table.add_qualified_columns(name, &permutation_scores, &[BETA, WALD_Z, PERMUTATION_P_VALUE, PERMUTATION_FDR]);
        table.add_qualified_columns(name, &estimates.get_wald_scores(), &[WALD_P_VALUE, WALD_FDR]);
    }
    table
}

/// Returns MAGeCK's `sgrna_summary.txt`. A guide that was omitted from its gene's fit has an efficiency of 0.
#[must_use]
pub fn build_guide_summary(analysis: &Arc<Analysis>, mle: &MleResult) -> ViewTable {
    const EFFICIENCY: ColumnReader<(Arc<Analysis>, MleResult)> =
        ColumnReader(ColumnId::Efficiency, |(analysis, mle), guide| {
            let is_omitted =
                analysis.get_project().exclusions.is_guide_excluded[guide] || mle.is_removed_outlier(guide);
            if is_omitted { 0.0 } else { mle.fit.data.efficiencies[guide] }.into()
        });
    let guides = &analysis.get_project().guides;
    let mut table = ViewTable::new(Destination::File, guides.len());
    table.rows = guides.targets.guide_groups.iter().flatten().copied().collect();
    table.add_columns(guides, &[ColumnReader(ColumnId::Gene, read_target_name), MAGECK_GUIDE]);
    table.add_columns(&(Arc::clone(analysis), mle.clone()), &[EFFICIENCY]);
    table
}
