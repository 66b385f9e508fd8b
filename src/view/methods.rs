//! The methods paragraph of the report, with its references.

use crate::model::SampleReads;
use crate::model::text::format_count;
use crate::model::{ExclusionKind, Project};
use crate::snapshot::{Analysis, MleResult, ModelFit};

const MAUDE_CITATION: &str = "de Boer CG, Ray JP, Hacohen N, Regev A. MAUDE: inferring expression changes in \
    sorting-based CRISPR screens. Genome Biology 21:134 (2020).";
const MLE_CITATION: &str = "Li W, Köster J, Xu H, et al. Quality control, modeling, and visualization of CRISPR \
    screens with MAGeCK-VISPR. Genome Biology 16:281 (2015).";
const LANCASTER_CITATION: &str = "Lancaster HO. The combination of probabilities: an application of orthonormal \
    functions. Australian Journal of Statistics 3:20-33 (1961).";
const FDR_CITATION: &str = "Benjamini Y, Hochberg Y. Controlling the false discovery rate. Journal of the Royal \
    Statistical Society B 57:289-300 (1995).";

/// Returns a paragraph that describes how `analysis` was computed, and the works that it cites.
#[must_use]
pub fn describe_methods(analysis: &Analysis) -> (String, Vec<&'static str>) {
    let project = analysis.get_project();
    let mut sentences = vec![format!("The screen was analysed with guidewatch {}.", env!("CARGO_PKG_VERSION"))];
    let mut citations = Vec::new();
    if !analysis.inputs.reads.is_empty() {
        sentences.push(describe_read_matching(project, &analysis.inputs.reads));
    }
    match &analysis.model {
        ModelFit::Maude(replicates) if !replicates.is_empty() => {
            sentences.extend(describe_maude(project));
            citations.push(MAUDE_CITATION);
        }
        ModelFit::Mle(_) => {
            sentences.push(describe_mle(project));
            citations.push(MLE_CITATION);
        }
        ModelFit::Maude(_) | ModelFit::MlePending | ModelFit::Unfitted => {}
    }
    if !analysis.list_hit_results().is_empty() {
        sentences.extend(describe_corrections(analysis));
        sentences.push(describe_hit_calling(analysis));
        citations.extend([LANCASTER_CITATION, FDR_CITATION]);
    }
    if !analysis.windows.is_empty() {
        sentences.push(describe_region_calling(project));
    }
    sentences.extend(describe_exclusions(project));
    (sentences.join(" "), citations)
}

fn describe_read_matching(project: &Project, reads: &[SampleReads]) -> String {
    let layouts = reads.iter().flat_map(|reads| &reads.files).flat_map(|file| &file.layouts);
    let edits = match (project.settings.reads.mismatches > 0, layouts.clone().any(|layout| layout.allows_indel)) {
        (false, false) => None,
        (true, false) => Some("mismatch"),
        (false, true) => Some("insertion or deletion"),
        (true, true) => Some("mismatch, insertion or deletion"),
    };
    let rule = edits.map_or("exactly".to_owned(), |edits| {
        format!("with at most one {edits}, and reads equally near two guides were discarded")
    });
    let trim = layouts.map(|layout| layout.library_trim).find(|trim| !trim.is_empty());
    let trim_text = trim.map_or_default(|trim| format!(", without its {trim},"));
    format!("Reads were matched to the library{trim_text} {rule}.")
}

fn describe_maude(project: &Project) -> Vec<String> {
    let settings = &project.settings.maude;
    let mut sentences = vec![format!(
        "Each guide's mean expression was fitted per replicate by the MAUDE model (de Boer et al. 2020), with a \
         pseudocount of {} and limits of {} and {} SDs. For hit calls, the fit was repeated with each bin weighted by \
         its effective number of cells, the guide's abundance profiled out, and a weak prior of no effect.",
        settings.pseudocount, settings.limits[0], settings.limits[1]
    )];
    if !project.screen_contrasts.is_empty() {
        sentences.push(
            "Contrasts between sorts were computed per guide within matched replicates, with the noise of a shared \
             unsorted sample counted once."
                .to_owned(),
        );
    }
    sentences
}

fn describe_mle(project: &Project) -> String {
    format!(
        "Gene betas were fitted by the MAGeCK-MLE model (Li et al. 2015) with {} normalisation. For hit calls, each \
         guide's effect was its log fold change over the baseline.",
        project.settings.mle.norm_method.get_label()
    )
}

/// Returns a sentence for each correction that was applied to the guide effects.
fn describe_corrections(analysis: &Analysis) -> Vec<String> {
    let mut sentences = Vec::new();
    let pool_count = analysis.get_guides().sublibraries.count_pools();
    if pool_count > 1 {
        sentences.push(format!("Each of {pool_count} sub-libraries was normalised separately."));
    }
    let is_corrected = |mle: &MleResult| mle.fit.estimates.iter().any(|estimates| estimates.corrections.is_some());
    if analysis.get_mle_result().is_some_and(is_corrected) {
        sentences
            .push("Betas and guide effects were corrected for copy number by piecewise linear regression.".to_owned());
    }
    for contrast in &analysis.contrasts {
        if let Some(ratio) = contrast.hits.as_ref().and_then(|hits| hits.effects.growth_ratio) {
            sentences.push(format!(
                "In {}, the effects of the reference arm were multiplied by {ratio:.2} to allow for unequal growth, as \
                 estimated from its depleted genes.",
                contrast.id
            ));
        }
    }
    sentences
}

fn describe_hit_calling(analysis: &Analysis) -> String {
    let has_replicates = analysis.list_hit_results().iter().any(|hits| hits.effects.replicates.len() > 1);
    let pooling = if has_replicates { "Replicates were pooled by precision. " } else { "" };
    let controls = match analysis.get_guides().count_controls() {
        0 => String::new(),
        count => format!("{} and ", format_count(count, "control guide")),
    };
    format!(
        "{pooling}Each guide's effect was ranked in a null distribution estimated from {controls}guides whose sibling \
         guides showed no effect. A target's guides were combined by Lancaster's method (Lancaster 1961), allowing for \
         the correlation of sibling guides. Hits are those with a false discovery rate below {} (Benjamini and \
         Hochberg 1995), adapted to the fraction of null targets and weighted by direction.",
        analysis.get_fdr_threshold()
    )
}

fn describe_region_calling(project: &Project) -> String {
    let width = project.settings.maude.window;
    format!(
        "Regions were peaks of the guide effects under a triweight kernel of radius {width} bp, split at valleys, \
         bounded at half their height and tested as targets. Their false discovery rate counted regions, and allowed \
         for a scan of all windows of up to {width} bp or half that, with at least {}.",
        format_count(project.settings.maude.min_guides as usize, "guide")
    )
}

fn describe_exclusions(project: &Project) -> Vec<String> {
    let exclusions = &project.exclusions;
    let mut sentences = Vec::new();
    if !exclusions.entries.is_empty() {
        let [guides, samples] = [ExclusionKind::Guide, ExclusionKind::Sample].map(|kind| {
            format_count(exclusions.entries.iter().filter(|entry| entry.kind == kind).count(), kind.get_label())
        });
        sentences.push(format!("{guides} and {samples} were excluded after inspection."));
    }
    for sample in &exclusions.failed_samples {
        sentences.push(format!("Sample {} failed quality control and was excluded ({}).", sample.name, sample.reason));
    }
    sentences
}
