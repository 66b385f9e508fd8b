//! Clusters of the most significant genes, by their betas across contrasts.

use crate::stats::mle::GrowthFit;
use crate::stats::numeric::cluster::cluster_k_means;
use crate::stats::numeric::summary::compute_min_max;

const CLUSTERS_PER_DESIGN_COLUMN: usize = 2;
const MAX_CLUSTER_COUNT: usize = 6;

/// The genes with the largest Wald statistic in any contrast, grouped by k-means.
#[derive(Debug)]
pub struct BetaClusters {
    /// The gene indices, most significant first.
    pub genes: Vec<u32>,
    /// The 0-based cluster of each entry of `genes`.
    pub cluster_indices: Vec<usize>,
    /// The largest absolute beta of `genes`.
    pub max_abs_beta: f64,
}

impl BetaClusters {
    /// Clusters at most `max_gene_count` genes of `fit`.
    #[must_use]
    pub fn new(fit: &GrowthFit, max_gene_count: usize) -> Self {
        let compute_max_abs_z = |gene: usize| {
            let z_scores =
                fit.estimates.iter().map(|estimates| estimates.betas[gene] / estimates.standard_errors[gene]);
            compute_min_max(z_scores.map(f64::abs))[1]
        };
        let fitted_genes = (0..fit.genes.len()).filter(|&gene| fit.has_data(gene));
        let mut ranked_genes: Vec<(f64, usize)> = fitted_genes.map(|gene| (compute_max_abs_z(gene), gene)).collect();
        ranked_genes.sort_by(|left, right| right.0.total_cmp(&left.0));
        ranked_genes.truncate(max_gene_count);

        let list_betas = |gene: usize| fit.estimates.iter().map(|estimates| estimates.betas[gene]).collect();
        let beta_vectors: Vec<Vec<f64>> = ranked_genes.iter().map(|&(_, gene)| list_betas(gene)).collect();
        let cluster_count = (CLUSTERS_PER_DESIGN_COLUMN * fit.data.column_count).clamp(2, MAX_CLUSTER_COUNT);
        Self {
            genes: ranked_genes.iter().map(|&(_, gene)| gene as u32).collect(),
            cluster_indices: cluster_k_means(&beta_vectors, cluster_count),
            max_abs_beta: compute_min_max(beta_vectors.iter().flatten().map(|beta| beta.abs()))[1],
        }
    }

    /// Returns the cluster of `gene`, or `None` if it is not among `genes`.
    #[must_use]
    pub fn find_cluster(&self, gene: usize) -> Option<usize> {
        self.genes.iter().position(|&member| member as usize == gene).map(|index| self.cluster_indices[index])
    }
}
