//! `guidewatch design`: compares bin layouts by Fisher information and by simulation.

use std::path::PathBuf;

use clap::Args;
use indexmap::IndexMap;

use super::console::print_line;
use super::error::{CommandResult, build_write_error};
use super::value_parsers::{
    BinLayout, build_count_parser, build_range_parser, parse_bin_layout, validate_simulation_size,
};
use crate::disk;
use crate::model::text::format_count;
use crate::simulate::design::{self, Estimate, LayoutEvaluation};
use crate::simulate::{ScreenSpec, files};
use crate::tui::render_plot_as_text;
use crate::view::figure::{Axis, Layer, Plot, Shape, StyleRole};
use crate::view::format::{format_decimal, format_trimmed};

/// The multiples of `--cells` and `--reads` for which a power curve is simulated.
const COVERAGE_FACTORS: [f64; 4] = [3.0, 1.0, 0.3, 0.1];
const POWER_CURVE_POINT_COUNT: usize = 10;
const PLOT_WIDTH: u16 = 78;
const PLOT_HEIGHT: u16 = 14;

/// The arguments of `guidewatch design`. The defaults are those of figure 4 in the MAUDE paper.
#[derive(Args)]
pub struct DesignArgs {
    /// Numbers of bins to compare
    #[arg(long, value_delimiter = ',', default_value = "2,4,6", value_name = "N", value_parser = clap::value_parser!(u8).range(2..=16))]
    bins: Vec<u8>,
    /// Additional layout to compare: bin widths in percent from each end inward, as in 5/10/20
    #[arg(long, value_parser = parse_bin_layout)]
    layout: Vec<BinLayout>,
    /// Cells sorted per guide
    #[arg(long, default_value_t = 1000.0, value_parser = build_range_parser(1.0, 1e7))]
    cells: f64,
    /// Reads per guide and bin [default: 10 per cell]
    #[arg(long, value_parser = build_range_parser(1.0, 1e8))]
    reads: Option<f64>,
    /// Number of guides per element
    #[arg(long, default_value_t = 5, value_parser = build_count_parser(1000))]
    guides: usize,
    /// Number of replicates
    #[arg(long, default_value_t = 1, value_parser = build_count_parser(100))]
    replicates: usize,
    /// Number of elements, half of which are active
    #[arg(long, default_value_t = 2000, value_parser = build_count_parser(1_000_000))]
    elements: usize,
    /// Maximum of the evenly spaced effects of the active elements, in SDs
    #[arg(long, default_value_t = 0.1, value_parser = build_range_parser(0.001, 4.0))]
    max_effect: f64,
    /// Number of simulated screens per layout
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(2..=10_000))]
    runs: u64,
    /// Seed of the random number generator
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Write the best layout as a bins file
    #[arg(long, value_name = "FILE")]
    write_bins: Option<PathBuf>,
}

impl DesignArgs {
    /// Prints the comparison, and the power of the layout with the lowest predicted error.
    pub fn run_command(self) -> CommandResult {
        let base_spec = ScreenSpec {
            seed: self.seed,
            target_count: self.elements,
            guides_per_target: self.guides,
            replicate_count: self.replicates,
            max_effect: self.max_effect,
            cells_per_guide: self.cells,
            reads_per_guide: self.reads,
            ..ScreenSpec::from_paper()
        };
        validate_simulation_size(&base_spec)?;
        let optimized_layouts: Vec<_> =
            self.bins.iter().filter_map(|&bin_count| design::optimize_layout(&base_spec, bin_count.into())).collect();
        let specs = self.list_candidates(&base_spec, &optimized_layouts);
        self.print_comparison(&specs, &optimized_layouts);
        let best_spec = &specs[0];
        self.print_power_curves(best_spec);
        if let Some(path) = &self.write_bins {
            disk::write_new_file(path, &files::format_bins_table(best_spec))
                .map_err(|error| build_write_error(path, error))?;
            print_line(format!("Wrote {}", path.display()));
        }
        Ok(())
    }

    /// Returns a spec for each distinct standard, requested or optimized layout, by increasing predicted error.
    fn list_candidates(&self, base_spec: &ScreenSpec, optimized_layouts: &[Vec<[f64; 2]>]) -> Vec<ScreenSpec> {
        let standard_layouts = self.bins.iter().flat_map(|&bin_count| design::list_standard_layouts(bin_count.into()));
        let requested_layouts = self.layout.iter().map(|layout| layout.0.clone());
        let mut layout_by_label = IndexMap::new();
        for bins in standard_layouts.chain(requested_layouts).chain(optimized_layouts.iter().cloned()) {
            layout_by_label.insert((bins.len(), format_bin_widths(&bins)), bins);
        }
        let mut specs: Vec<ScreenSpec> =
            layout_by_label.into_values().map(|bins| ScreenSpec { bins, ..base_spec.clone() }).collect();
        specs.sort_by(|first, second| {
            design::predict_guide_error(first).total_cmp(&design::predict_guide_error(second))
        });
        specs
    }

    fn print_comparison(&self, specs: &[ScreenSpec], optimized_layouts: &[Vec<[f64; 2]>]) {
        let evaluations: Vec<LayoutEvaluation> =
            specs.iter().map(|spec| LayoutEvaluation::new(spec, self.runs)).collect();
        print_line(format!(
            "{} per layout; true positives are out of {} active elements, at FDR {}.",
            format_count(self.runs as usize, "simulated screen"),
            self.elements.div_ceil(2),
            design::FDR
        ));
        print_line("rank bins widths          Fisher  predicted  simulated error  Pearson r      true positives");
        for ((spec, evaluation), rank) in specs.iter().zip(&evaluations).zip(format_ranks(&evaluations)) {
            let bin_count = spec.bins.len();
            let widths = format_bin_widths(&spec.bins) + if optimized_layouts.contains(&spec.bins) { "*" } else { "" };
            let information = design::compute_fisher_information(&spec.bins);
            let predicted_error = design::predict_guide_error(spec);
            let estimates = [
                format_estimate(evaluation.guide_error, 4),
                format_estimate(evaluation.correlation, 3),
                format_estimate(evaluation.true_positives, 0),
            ];
            print_line(format!(
                "{rank:>4} {bin_count:>4} {widths:<15} {information:>6.3} {predicted_error:>10.4}  {}",
                estimates.join("   ")
            ));
        }
        print_line(
            "Widths are listed from each end inward. Errors are for one guide's effect, in SDs. ± is a standard error.",
        );
        print_line(
            "Rows are sorted by predicted error and ranked by simulated error. = marks a tie, * an optimized layout.",
        );
    }

    fn print_power_curves(&self, spec: &ScreenSpec) {
        let mut layers = Vec::new();
        for (index, factor) in COVERAGE_FACTORS.into_iter().enumerate() {
            let scaled_spec = ScreenSpec {
                cells_per_guide: spec.cells_per_guide * factor,
                reads_per_guide: spec.reads_per_guide.map(|read_count| read_count * factor),
                ..spec.clone()
            };
            let points = LayoutEvaluation::new(&scaled_spec, self.runs).compute_power_curve(POWER_CURVE_POINT_COUNT);
            let label = format!("{} cells", format_trimmed(scaled_spec.cells_per_guide, 0));
            layers.push(Layer::new(Shape::Line, StyleRole::Series(index), points).with_label(label));
        }
        let (widths, bins) = (format_bin_widths(&spec.bins), format_count(spec.bins.len(), "bin"));
        print_line(format!("Power of {widths} in {bins}, by effect and cells per guide"));
        print_table_row("effect", layers[0].points.iter().map(|&(effect, _)| format_decimal(effect, 3)));
        for layer in &layers {
            print_table_row(&layer.label, layer.points.iter().map(|&(_, power)| format_decimal(power, 2)));
        }
        let plot = Plot { x: Axis::new("effect", [0.0, self.max_effect]), y: Axis::new("power", [0.0, 1.0]), layers };
        render_plot_as_text(&plot, PLOT_WIDTH, PLOT_HEIGHT).iter().for_each(print_line);
    }
}

fn print_table_row(label: &str, cells: impl Iterator<Item = String>) {
    let padded_cells: Vec<String> = cells.map(|cell| format!("{cell:>6}")).collect();
    print_line(format!("{label:>12} {}", padded_cells.concat()));
}

fn format_estimate(estimate: Estimate, decimal_count: usize) -> String {
    format!(
        "{} ±{}",
        format_decimal(estimate.mean, decimal_count),
        format_decimal(estimate.standard_error, decimal_count)
    )
}

/// Formats the widths of the upper half of symmetric `bins`, from the high end inward, as in `5/10/20%`.
fn format_bin_widths(bins: &[[f64; 2]]) -> String {
    let upper_bins = bins[bins.len() / 2..].iter().rev();
    let percentages: Vec<String> = upper_bins.map(|[start, end]| format_trimmed(100.0 * (end - start), 1)).collect();
    format!("{}%", percentages.join("/"))
}

/// Ranks by simulated guide error. A layout that is statistically tied with the first of a group shares its rank, and
/// a shared rank has the prefix `=`.
fn format_ranks(evaluations: &[LayoutEvaluation]) -> Vec<String> {
    let get_error = |index: usize| evaluations[index].guide_error;
    let mut sorted_indices: Vec<usize> = (0..evaluations.len()).collect();
    sorted_indices.sort_by(|&first, &second| get_error(first).mean.total_cmp(&get_error(second).mean));
    let mut ranks = vec![0; evaluations.len()];
    let mut group_start = 0;
    for (position, &index) in sorted_indices.iter().enumerate() {
        if !get_error(index).is_tied_with(get_error(sorted_indices[group_start])) {
            group_start = position;
        }
        ranks[index] = group_start + 1;
    }
    let is_shared = |rank: usize| ranks.iter().filter(|&&other_rank| other_rank == rank).count() > 1;
    ranks.iter().map(|&rank| if is_shared(rank) { format!("={rank}") } else { rank.to_string() }).collect()
}
