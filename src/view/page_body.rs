//! Builds the content of a page.

use std::sync::Arc;

use super::figure::{Figure, Line, Panel};
use super::locus::Locus;
use super::page::Page;
use super::scatter::{self, Scatter};
use super::table::ViewTable;
use super::tables::hits::CallUnit;
use super::tables::{exclusions, genes, guides, hits, maude, samples, stage_runs};
use super::{calibration, evaluation, overview, run_verdict, sample_agreement};
use crate::model::text::quote_value;
use crate::snapshot::{Analysis, ContrastId, ContrastKind, ContrastResults, GuideGrouping, Method, Snapshot};

/// The content of a page.
pub enum PageBody {
    /// Lines of text above a table.
    Table(Vec<Line>, ViewTable),
    /// A plot with one point per row of the table.
    Scatter(Scatter, ViewTable),
    /// Figures without a cursor.
    Panels(Vec<Panel>),
    /// The genome browser.
    Locus(Locus),
}

impl PageBody {
    fn from_table(table: ViewTable) -> Self {
        Self::Table(Vec::new(), table)
    }

    fn from_lines(lines: Vec<Line>) -> Self {
        Self::Panels(vec![Panel::new("", Figure::Text(lines))])
    }

    /// Returns the table, if the page has one.
    #[must_use]
    pub fn get_table(&self) -> Option<&ViewTable> {
        match self {
            Self::Table(_, table) | Self::Scatter(_, table) => Some(table),
            Self::Panels(_) | Self::Locus(_) => None,
        }
    }
}

/// Returns the content of `page` for the contrast `contrast_id`, or the project summary if it has none.
#[must_use]
pub fn build_page(snapshot: &Snapshot, page: &Page, contrast_id: Option<&ContrastId>) -> PageBody {
    let analysis = snapshot.analysis.as_ref();
    let body = match page {
        Page::StageRuns => {
            Some(PageBody::Table(overview::list_diagnostic_lines(snapshot), stage_runs::build_display_table(snapshot)))
        }
        Page::Setup => Some(PageBody::Panels(Vec::new())),
        Page::Problems => Some(PageBody::from_lines(overview::list_diagnostic_lines(snapshot))),
        Page::Samples => samples::build_display_table(snapshot)
            .map(|table| PageBody::Table(overview::build_summary(snapshot), table)),
        Page::Verdict => snapshot
            .get_verdict()
            .map(|verdict| PageBody::from_lines(run_verdict::describe_verdict(verdict, Some(&snapshot.read_arrival)))),
        Page::Agreement => snapshot
            .inputs
            .as_ref()
            .map(|inputs| PageBody::Panels(sample_agreement::build_panels(inputs, analysis, usize::MAX))),
        _ => analysis.and_then(|analysis| {
            let contrast = contrast_id.and_then(|id| analysis.find_contrast(id));
            build_analysis_page(snapshot, analysis, page, contrast.as_ref())
        }),
    };
    body.unwrap_or_else(|| PageBody::from_lines(overview::build_summary(snapshot)))
}

fn build_analysis_page(
    snapshot: &Snapshot,
    analysis: &Arc<Analysis>,
    page: &Page,
    contrast: Option<&ContrastResults>,
) -> Option<PageBody> {
    let table = match page {
        Page::Guides => guides::build_display_table(analysis, contrast),
        Page::GuidesOf(key) => {
            let mut table = guides::build_display_table(analysis, contrast);
            table.rows = key.list_guides(analysis.get_project());
            table
        }
        Page::Exclusions => exclusions::build_display_table(analysis.get_project()),
        Page::HeatMap => genes::build_heat_map_table(analysis, analysis.get_mle_result()?),
        Page::Locus => return Some(PageBody::Locus(Locus::new(analysis.get_project(), contrast))),
        _ => return build_contrast_page(snapshot, page, contrast?),
    };
    Some(PageBody::from_table(table))
}

fn build_contrast_page(snapshot: &Snapshot, page: &Page, contrast: &ContrastResults) -> Option<PageBody> {
    let build_hit_table =
        |unit| Some(hits::build_display_table(contrast, contrast.get_hits()?, unit, &snapshot.hit_transitions));
    let build_gene_plot =
        |scatter: Option<Scatter>| Some(PageBody::Scatter(scatter?, genes::build_display_table(contrast)?));
    let is_combination = matches!(contrast.get_kind(), ContrastKind::ScreenCombination { .. });
    Some(match page {
        Page::Evaluation | Page::Elements | Page::Windows if is_combination => {
            PageBody::from_lines(vec![Line::new_plain(format!(
                "MAUDE tests each screen separately, and {} is a contrast. See Hits, or select a screen with :contrast.",
                quote_value(contrast.get_id().as_str())
            ))])
        }
        Page::Evaluation => {
            let positives = &contrast.get_project().settings.evaluate.positives;
            PageBody::from_lines(evaluation::describe_evaluation(contrast, positives))
        }
        Page::Elements => PageBody::from_table(maude::build_display_table(contrast, GuideGrouping::Elements)?),
        Page::Windows => PageBody::from_table(maude::build_display_table(contrast, GuideGrouping::Windows)?),
        Page::Hits => {
            let hit_count = overview::describe_hit_count(snapshot, contrast, contrast.get_hits()?);
            PageBody::Table(vec![hit_count], build_hit_table(CallUnit::Targets)?)
        }
        Page::Regions => PageBody::from_table(build_hit_table(CallUnit::Regions)?),
        Page::HitVolcano => {
            PageBody::Scatter(scatter::build_volcano(contrast, Method::HitCaller)?, build_hit_table(CallUnit::Targets)?)
        }
        Page::Checks => PageBody::Panels(calibration::build_panels(contrast, contrast.get_hits()?)),
        Page::Outliers => PageBody::from_table(guides::build_outlier_table(contrast, contrast.get_hits()?)),
        Page::Genes => PageBody::from_table(genes::build_display_table(contrast)?),
        Page::Volcano => build_gene_plot(scatter::build_volcano(contrast, Method::MleWald))?,
        Page::Rank => build_gene_plot(scatter::build_rank_plot(contrast, Method::MleWald))?,
        Page::Compare => build_gene_plot(scatter::build_contrast_comparison(contrast, Method::MleWald))?,
        Page::Samples
        | Page::Agreement
        | Page::Setup
        | Page::Verdict
        | Page::StageRuns
        | Page::Problems
        | Page::Guides
        | Page::GuidesOf(_)
        | Page::Exclusions
        | Page::HeatMap
        | Page::Locus => return None,
    })
}
