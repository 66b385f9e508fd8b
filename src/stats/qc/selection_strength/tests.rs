use rand::RngExt;
use rand_distr::{LogNormal, Poisson};

use super::*;
use crate::stats::numeric::random;

const GENE_COUNT: usize = 1000;
const GUIDES_PER_GENE: usize = 4;

/// Returns the relative abundance of a gene in a dropout screen, where every fifth gene is essential.
fn compute_dropout(gene: usize) -> f64 {
    if gene.is_multiple_of(5) { (-0.5 - (gene % 7) as f64 * 0.3).exp() } else { 1.0 }
}

/// Draws a sample with `depth` reads a guide, whose genes changed by the factor `compute_change`.
fn draw_sample(seed: u64, depth: f64, compute_change: impl Fn(usize) -> f64) -> Sample {
    let (mut library_rng, mut rng) = (random::create_rng("library"), random::create_rng(seed));
    let draw_count = |guide: usize| {
        let abundance: f64 = library_rng.sample(LogNormal::new(0.0, 0.6).unwrap());
        let noise: f64 = rng.sample(LogNormal::new(0.0, 0.15).unwrap());
        let mean = depth * abundance * noise * compute_change(guide / GUIDES_PER_GENE);
        rng.sample::<f64, _>(Poisson::new(mean).unwrap())
    };
    Sample::new("sample", (0..GENE_COUNT * GUIDES_PER_GENE).map(draw_count).collect::<Vec<_>>())
}

fn assess_statuses(replicates: &[Sample], reference: &ReferenceGenes) -> Vec<QcStatus> {
    let mut genes = GuideGroups::default();
    let guides = Vec::from_iter(0..(GENE_COUNT * GUIDES_PER_GENE) as u32);
    guides.chunks(GUIDES_PER_GENE).for_each(|members| genes.push_group(members.iter().copied()));
    let verdicts = assess_condition(&draw_sample(0, 300.0, |_| 1.0), &Vec::from_iter(replicates), &genes, reference);
    verdicts.into_iter().map(|verdict| verdict.map_or(QcStatus::Good, |verdict| verdict.status)).collect()
}

fn assess_unnamed(replicates: &[Sample]) -> Vec<QcStatus> {
    assess_statuses(replicates, &ReferenceGenes::default())
}

#[test]
fn baseline_dna_fails_only_the_contaminated_replicate() {
    for (fraction, expected) in
        [(1.0, QcStatus::Failure), (0.7, QcStatus::Failure), (0.4, QcStatus::Warning), (0.1, QcStatus::Good)]
    {
        let mixed = draw_sample(2, 300.0, |gene| fraction + (1.0 - fraction) * compute_dropout(gene));
        assert_eq!(assess_unnamed(&[draw_sample(1, 300.0, compute_dropout), mixed]), [QcStatus::Good, expected]);
    }
}

#[test]
fn shallow_replicate_is_not_reported() {
    for depth in [0.05, 1.0, 8.0, 12.0, 40.0] {
        let replicates = [draw_sample(1, 1000.0, compute_dropout), draw_sample(2, depth, compute_dropout)];
        assert_eq!(assess_unnamed(&replicates), [QcStatus::Good; 2], "depth {depth}");
    }
}

#[test]
fn positive_selection_of_unequal_strength_does_not_fail() {
    let draw_enriched = |seed, factor| draw_sample(seed, 100.0, |gene| if gene < 40 { factor } else { 1.0 });
    assert!(!assess_unnamed(&[draw_enriched(1, 20.0), draw_enriched(2, 200.0)]).contains(&QcStatus::Failure));
}

#[test]
fn artefact_in_one_replicate_does_not_fail_the_other() {
    let compute_weak_dropout = |gene| compute_dropout(gene).powf(0.3);
    let shifted = draw_sample(2, 300.0, |gene| compute_weak_dropout(gene) * if gene < 500 { 5.0 } else { 1.0 });
    assert!(!assess_unnamed(&[draw_sample(1, 300.0, compute_weak_dropout), shifted]).contains(&QcStatus::Failure));
}

#[test]
fn condition_without_selection_is_a_warning() {
    let unselected = [draw_sample(1, 300.0, |_| 1.0), draw_sample(2, 300.0, |_| 1.0)];
    assert_eq!(assess_unnamed(&unselected), [QcStatus::Warning; 2]);
    let single_hit = [draw_sample(1, 300.0, |gene| if gene == 999 { 5.0 } else { 1.0 })];
    assert_eq!(assess_unnamed(&single_hit), [QcStatus::Good]);

    let reference = ReferenceGenes { essential: (0..100).step_by(5).collect(), nonessential: Vec::new() };
    assert_eq!(assess_statuses(&single_hit, &reference), [QcStatus::Warning]);
    assert_eq!(assess_statuses(&[draw_sample(1, 300.0, compute_dropout)], &reference), [QcStatus::Good]);
}
