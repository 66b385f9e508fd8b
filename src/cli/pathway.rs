//! `guidewatch pathway`, with the flags and the output files of `mageck pathway`.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum};

use super::console::{self, print_line};
use super::error::CommandResult;
use super::output_prefix::{OutputPrefix, build_log_output};
use super::value_parsers::build_range_parser;
use crate::export::results::{Output, create_mageck_output};
use crate::model::text::format_count;
use crate::model::{Diagnostics, StringArena};
use crate::project::gene_ranking::read_gene_ranking;
use crate::project::gene_sets::read_gene_sets;
use crate::project::input_files::InputFiles;
use crate::project::read_file;
use crate::stats::enrichment::{EnrichmentMethod, test_gene_sets};
use crate::stats::rra::Direction;
use crate::view::tables::pathways::{SetLabel, SetResults, build_single_table, build_summary_table};

/// MAGeCK limits `--pathway-alpha` to this range.
const ALPHA_RANGE: RangeInclusive<f64> = 0.05..=0.5;
/// Each draw takes 8 bytes per distinct set size.
const MAX_DRAW_COUNT: u64 = 1_000_000;
const SUMMARY_FILE_NAME: &str = "pathway_summary.txt";

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    /// The running sum of gene set enrichment analysis
    Gsea,
    /// Robust rank aggregation
    Rra,
}

/// The arguments of `guidewatch pathway`.
#[derive(Args)]
#[command(infer_long_args = true, args_override_self = true)]
pub struct PathwayArgs {
    /// Gene summary of `test`, or any table with the genes in its first column
    #[arg(long, value_name = "FILE")]
    gene_ranking: PathBuf,
    /// Gene sets in GMT format
    #[arg(long, value_name = "FILE")]
    gmt_file: PathBuf,
    /// Write `PREFIX.pathway_summary.txt`, and append to `PREFIX.log`
    #[arg(short = 'n', long, value_name = "PREFIX", default_value = "sample1")]
    output_prefix: PathBuf,
    /// Statistic of a gene set
    #[arg(long, default_value = "gsea")]
    method: MethodName,
    /// Test only --ranking-column
    #[arg(long)]
    single_ranking: bool,
    /// Direction by which the sets are sorted
    #[arg(long, default_value = "neg")]
    sort_criteria: Direction,
    /// Also write each direction's table, as `PREFIX.pathway.low.txt` and `PREFIX.pathway.high.txt`
    #[arg(long)]
    keep_tmp: bool,
    /// Header or zero-based index of the scores for negative selection. Smaller scores rank first
    #[arg(long, value_name = "COLUMN", default_value = "2")]
    ranking_column: String,
    /// The same for positive selection
    #[arg(long = "ranking-column-2", value_name = "COLUMN", default_value = "8")]
    ranking_column_2: String,
    /// With rra, the top fraction of the genes that contributes to a score. It is limited to 0.05 to 0.5
    #[arg(long, value_name = "FRACTION", default_value_t = 0.25, value_parser = build_range_parser(0.0, 1.0))]
    pathway_alpha: f64,
    /// With gsea, the number of random sets of each size
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_DRAW_COUNT))]
    permutation: usize,
}

impl PathwayArgs {
    /// Tests the gene sets and writes the outputs.
    pub fn run_command(self) -> CommandResult {
        let mut diagnostics = Diagnostics::default();
        let columns = [self.ranking_column.as_str(), &self.ranking_column_2];
        let columns = if self.single_ranking { &columns[..1] } else { &columns };
        let ranking = read_file(&self.gene_ranking, |content| read_gene_ranking(content, columns, &mut diagnostics))?;
        let gene_sets = read_file(&self.gmt_file, |content| read_gene_sets(content, &mut diagnostics))?;
        let sets = gene_sets.match_to_genes(&ranking.genes)?;

        let results = test_gene_sets(&ranking.genes, &ranking.scores_by_column, &sets, self.build_method());
        let build_label = |((name, listed_members), ranked_members): ((&String, &StringArena), &Vec<u32>)| {
            let size = match self.method {
                MethodName::Gsea => listed_members.len(),
                MethodName::Rra => ranked_members.len(),
            };
            SetLabel { name: name.clone(), size: size as u32 }
        };
        let labels = gene_sets.members_by_name.iter().zip(&sets).map(build_label).collect();
        let mut outputs = self.build_outputs(&labels, &Vec::from_iter(results.into_iter().map(SetResults::from)));

        let message = format!(
            "Tested {} on {}, in ascending order of {}",
            format_count(sets.iter().filter(|members| !members.is_empty()).count(), "gene set"),
            format_count(ranking.genes.len(), "gene"),
            ranking.column_names.join(" and of ")
        );
        print_line(&message);
        let inputs = [self.gene_ranking.as_path(), &self.gmt_file];
        let output_prefix = OutputPrefix::new(&self.output_prefix, &InputFiles::default(), inputs);
        outputs.push(output_prefix.prepend_existing_text(build_log_output([message], &diagnostics)));
        output_prefix.write_outputs(&outputs)?;
        console::report_diagnostics(&diagnostics)
    }

    fn build_method(&self) -> EnrichmentMethod {
        match self.method {
            MethodName::Gsea => EnrichmentMethod::RunningSum { draw_count: self.permutation },
            MethodName::Rra => EnrichmentMethod::RankAggregation {
                alpha: self.pathway_alpha.clamp(*ALPHA_RANGE.start(), *ALPHA_RANGE.end()),
            },
        }
    }

    /// `results` has one entry per ranking column.
    fn build_outputs(&self, labels: &Arc<[SetLabel]>, results: &[SetResults]) -> Vec<Output> {
        let method = self.build_method();
        let build_single_output =
            |name: &str, results: &SetResults| create_mageck_output(name, build_single_table(labels, results, method));
        let [negative, positive] = results else { return vec![build_single_output(SUMMARY_FILE_NAME, &results[0])] };
        let summary = build_summary_table(labels, [negative, positive], method, self.sort_criteria);
        let mut outputs = vec![create_mageck_output(SUMMARY_FILE_NAME, summary)];
        if self.keep_tmp {
            outputs.push(build_single_output("pathway.low.txt", negative));
            outputs.push(build_single_output("pathway.high.txt", positive));
        }
        outputs
    }
}
