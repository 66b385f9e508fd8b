//! The workbench's tabs and pages: their titles, and when each is available.

use super::key::ItemKey;
use crate::snapshot::{Analysis, Snapshot};

/// A view of the workbench. The discriminant is the digit key that selects it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tab {
    /// Quality control.
    Overview = 1,
    /// The hit caller's results.
    Hits,
    /// Guides, outliers and exclusions.
    Guides,
    /// MAUDE's tests.
    Elements,
    /// The genome browser.
    Locus,
    /// MAGeCK-MLE's results.
    Genes,
    /// How the files are interpreted.
    Setup,
    /// The engine's log.
    Activity,
}

impl Tab {
    /// All tabs, in display order.
    pub const ALL: [Self; 8] = [
        Self::Overview,
        Self::Hits,
        Self::Guides,
        Self::Elements,
        Self::Locus,
        Self::Genes,
        Self::Setup,
        Self::Activity,
    ];

    /// Returns the title, which is also the name that the `:view` command accepts.
    #[must_use]
    pub fn get_title(self) -> &'static str {
        match self {
            Self::Overview => "Overview",
            Self::Hits => "Hits",
            Self::Guides => "Guides",
            Self::Elements => "Elements",
            Self::Locus => "Locus",
            Self::Genes => "Genes",
            Self::Setup => "Setup",
            Self::Activity => "Activity",
        }
    }

    /// Returns the pages of this tab that are available in `snapshot`.
    #[must_use]
    pub fn list_pages(self, snapshot: &Snapshot) -> Vec<Page> {
        let pages: &[Page] = match self {
            Self::Overview => &[Page::Samples, Page::Agreement, Page::Evaluation, Page::Verdict],
            Self::Hits => &[Page::Hits, Page::Regions, Page::HitVolcano, Page::Checks],
            Self::Guides => &[Page::Guides, Page::Outliers, Page::Exclusions],
            Self::Elements => &[Page::Elements, Page::Windows],
            Self::Locus => &[Page::Locus],
            Self::Genes => &[Page::Genes, Page::Volcano, Page::Rank, Page::Compare, Page::HeatMap],
            Self::Setup => &[Page::Setup],
            Self::Activity => &[Page::StageRuns, Page::Problems],
        };
        pages.iter().filter(|page| page.is_available(snapshot)).cloned().collect()
    }
}

/// One page of a tab.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Page {
    /// The QC table.
    Samples,
    /// Correlations between samples and between replicates.
    Agreement,
    /// The criteria of the MAUDE paper.
    Evaluation,
    /// Every reason of the run's verdict, with its action.
    Verdict,
    /// The calls of targets.
    Hits,
    /// The called regions.
    Regions,
    /// The volcano plot of the calls.
    HitVolcano,
    /// The calibration of the calls.
    Checks,
    /// All guides.
    Guides,
    /// The outlier guides.
    Outliers,
    /// The excluded guides and samples.
    Exclusions,
    /// MAUDE's tests of elements.
    Elements,
    /// MAUDE's tests of windows.
    Windows,
    /// Guide effects along the genome.
    Locus,
    /// MAGeCK-MLE's betas.
    Genes,
    /// The volcano plot of the betas.
    Volcano,
    /// The betas by rank.
    Rank,
    /// The betas of one contrast against another.
    Compare,
    /// The betas of the most significant genes in all contrasts.
    HeatMap,
    /// The files, columns, samples, bins and contrasts. Its content is read from disk, not from a snapshot.
    Setup,
    /// The stages that ran.
    StageRuns,
    /// All diagnostics.
    Problems,
    /// The guides of one target or interval.
    GuidesOf(ItemKey),
}

impl Page {
    /// Returns the title.
    #[must_use]
    pub fn get_title(&self) -> String {
        let title = match self {
            Self::Samples => "Samples",
            Self::Agreement => "Agreement",
            Self::Evaluation => "Evaluation",
            Self::Verdict => "Verdict",
            Self::Hits => "Hits",
            Self::Regions => "Regions",
            Self::HitVolcano | Self::Volcano => "Volcano",
            Self::Checks => "Checks",
            Self::Guides => "Guides",
            Self::Outliers => "Outliers",
            Self::Exclusions => "Exclusions",
            Self::Elements => "Elements",
            Self::Windows => "Windows",
            Self::Locus => "Locus",
            Self::Genes => "Genes",
            Self::Rank => "Rank",
            Self::Compare => "Compare",
            Self::HeatMap => "Heat map",
            Self::Setup => "Setup",
            Self::StageRuns => "Recomputed",
            Self::Problems => "Problems",
            Self::GuidesOf(key) => return format!("Guides of {}", key.name),
        };
        title.to_owned()
    }

    /// Returns whether `snapshot` has content for this page.
    #[must_use]
    pub fn is_available(&self, snapshot: &Snapshot) -> bool {
        match self {
            Self::Samples | Self::Setup | Self::StageRuns => true,
            Self::Verdict => snapshot.get_verdict().is_some(),
            Self::Problems => snapshot.collect_diagnostics().iter().next().is_some(),
            Self::Agreement => snapshot.inputs.as_ref().is_some_and(|inputs| inputs.project.samples.len() > 1),
            _ => snapshot.analysis.as_ref().is_some_and(|analysis| self.is_available_in_analysis(analysis)),
        }
    }

    fn is_available_in_analysis(&self, analysis: &Analysis) -> bool {
        let exclusions = &analysis.get_project().exclusions;
        let has_targets = !analysis.get_guides().targets.is_empty();
        let has_windows = !analysis.windows.is_empty();
        let has_calls = analysis.contrasts.iter().any(|contrast| contrast.hits.is_some());
        let has_maude = !analysis.get_maude_replicates().is_empty();
        let beta_count = analysis.get_mle_result().map_or(0, |mle| mle.fit.estimates.len());
        match self {
            Self::Samples
            | Self::Setup
            | Self::StageRuns
            | Self::Problems
            | Self::Agreement
            | Self::Verdict
            | Self::Guides
            | Self::GuidesOf(_) => true,
            Self::Evaluation => has_maude,
            Self::Hits | Self::HitVolcano => has_calls && has_targets,
            Self::Regions => has_calls && has_windows,
            Self::Checks | Self::Outliers => has_calls,
            Self::Exclusions => !exclusions.entries.is_empty() || !exclusions.failed_samples.is_empty(),
            Self::Elements => has_maude && has_targets,
            Self::Windows => has_maude && has_windows,
            Self::Locus => !analysis.get_guides().indices_by_position.is_empty(),
            Self::Genes | Self::Volcano | Self::Rank | Self::HeatMap => beta_count > 0,
            Self::Compare => beta_count > 1,
        }
    }
}
