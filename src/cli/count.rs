//! `guidewatch count`, with the flags and the output files of `mageck count`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::console::{self, print_line};
use super::error::{CommandResult, UsageError, require_value};
use super::mageck_compat::{self, ControlArgs, validate_sample_names};
use super::mageck_report::{assess_quality, build_report_output};
use super::output_prefix::{OutputPrefix, build_log_output};
use super::pair_guides::PairGuideArgs;
use crate::engine::{CountJob, InputOverrides};
use crate::export::results::{self, Output};
use crate::model::settings::{NormalizationMethod, Strand};
use crate::model::text::format_thousands;
use crate::model::{Diagnostic, Diagnostics, ReadUnit, SampleReads, Settings, Severity};
use crate::project::fastq::pair_mate_paths;
use crate::project::gene_sets::read_gene_sets;
use crate::project::input_files::InputFileRole;
use crate::project::read_file;
use crate::snapshot::Inputs;
use crate::stats::qc::unmatched;
use crate::view::format::format_percent;
use crate::view::inspect;

/// The number of reads per file that `--test-run` counts.
const TEST_RUN_READ_LIMIT: u64 = 1_000_000;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("--norm-method control needs control guides, and the library has none")]
#[diagnostic(code(cli::no_control_guides), help("List them with --control-sgrna or --control-gene"))]
struct MissingControlsError;

/// The arguments of `guidewatch count`.
#[derive(Args)]
#[command(infer_long_args = true, args_override_self = true)]
#[allow(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct CountArgs {
    /// Library file with the columns guide, sequence and gene
    #[arg(short = 'l', long, value_name = "FILE", required_unless_present = "count_table")]
    list_seq: Option<PathBuf>,
    /// FASTQ, SAM or BAM files. Spaces separate samples, and commas separate the technical replicates of a sample
    #[arg(long, num_args = 1.., value_name = "FILES", required_unless_present = "count_table")]
    fastq: Vec<String>,
    /// Read 2 files, in the same order as --fastq. A read without a guide in read 1 is searched in read 2
    #[arg(long = "fastq-2", num_args = 1.., value_name = "FILES", requires = "fastq")]
    mates: Vec<String>,
    /// With True, search only read 1
    #[arg(long, value_name = "True|False", default_value = "False", action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    count_pair: bool,
    /// Summarise and normalise this count table instead of counting reads
    #[arg(short = 'k', long, value_name = "FILE", conflicts_with_all = ["fastq", "sample_label"])]
    count_table: Option<PathBuf>,
    /// Sample names [default: sample1,sample2,...]
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    sample_label: Vec<String>,
    /// Write `PREFIX.count.txt`, `.count_normalized.txt`, `.countsummary.txt` and `.log`
    #[arg(short = 'n', long, value_name = "PREFIX", default_value = "sample1")]
    output_prefix: PathBuf,
    /// Numbers of bases before the guide, as in 7,8 [default: AUTO]
    #[arg(long = "trim-5", value_delimiter = ',', value_name = "OFFSETS", value_parser = parse_offset)]
    trim_5: Vec<Option<u16>>,
    /// Match only the reverse complements of the guides [default: either strand]
    #[arg(long)]
    reverse_complement: bool,
    /// Maximum number of mismatched bases in a guide
    #[arg(long, default_value_t = 1, value_name = "0|1")]
    mismatches: u8,
    /// Normalisation method for the normalised table
    #[arg(long, default_value = "median")]
    norm_method: NormalizationMethod,
    #[command(flatten)]
    controls: ControlArgs,
    /// Baseline samples, against which the other samples are tested for depletion of essential genes
    #[arg(long, value_delimiter = ',', value_name = "SAMPLES")]
    day0_label: Vec<String>,
    /// Gene sets, of which the first replaces the essential genes for --day0-label
    #[arg(long, value_name = "FILE")]
    gmt_file: Option<PathBuf>,
    /// Also write `PREFIX.report.html`, with the quality of each sample
    #[arg(long)]
    pdf_report: bool,
    /// Count only the first million reads of each file
    #[arg(long)]
    test_run: bool,
    /// Also write `PREFIX.unmapped.txt`, with the bases at the guide position of unmapped reads
    #[arg(long)]
    unmapped_to_file: bool,
    #[arg(long, hide = true, default_value = "none", value_parser = ["none", "firstpair", "secondpair", "auto"])]
    umi: String,
    #[command(flatten)]
    _ignored: IgnoredArgs,
    #[command(flatten)]
    pair_guides: PairGuideArgs,
}

/// The flags of `mageck count` that change no count.
#[derive(Args)]
struct IgnoredArgs {
    #[arg(long = "keep-tmp", hide = true)]
    _keep_tmp: bool,
    #[arg(long = "count-n", hide = true)]
    _count_n: bool,
    #[arg(long = "sgrna-len", hide = true)]
    _guide_length: Option<u16>,
    #[arg(long = "umi-start", aliases = ["umi-end", "umi-start-2", "umi-end-2"], hide = true, allow_negative_numbers = true)]
    _umi_position: Option<i32>,
}

/// Parses one value of `--trim-5`. `AUTO` is `None`.
fn parse_offset(text: &str) -> Result<Option<u16>, std::num::ParseIntError> {
    if text.eq_ignore_ascii_case("auto") { Ok(None) } else { text.trim().parse().map(Some) }
}

impl CountArgs {
    /// Counts the reads or loads the count table, and writes the outputs.
    pub fn run_command(self) -> CommandResult {
        if self.umi != "none" {
            return Err(UsageError::UnsupportedUmiMode { mode: self.umi }.into());
        }
        let settings = self.build_settings();
        let files = mageck_compat::collect_input_files([
            (InputFileRole::Counts, self.count_table.as_ref()),
            (InputFileRole::Library, self.list_seq.as_ref()),
            (InputFileRole::Controls, self.controls.get_list_path()),
        ]);
        let units = self.build_read_units()?;
        let read_paths = units.iter().flat_map(|unit| std::iter::once(&unit.first_path).chain(&unit.second_path));
        let other_inputs = read_paths.chain(self.pair_guides.iter_paths()).chain(&self.gmt_file);
        let output_prefix = OutputPrefix::new(&self.output_prefix, &files, other_inputs.map(PathBuf::as_path));
        if !units.is_empty() {
            // Counting can take an hour, so these errors are detected before it starts.
            let sample_names: Vec<&str> = units.iter().map(|unit| unit.sample_name.as_str()).collect();
            validate_sample_names("--day0-label", &self.day0_label, &sample_names)?;
            output_prefix.resolve_paths(results::COUNT_FILE_NAMES)?;
        }
        mageck_compat::validate_settings(&settings)?;
        let mut diagnostics = Diagnostics::default();
        let gmt_path = self.gmt_file.as_ref().filter(|_| !self.day0_label.is_empty());
        let gene_sets =
            gmt_path.map(|path| read_file(path, |content| read_gene_sets(content, &mut diagnostics))).transpose()?;
        let pair_counter = (self.list_seq.as_ref().filter(|_| self.pair_guides.is_enabled()))
            .map(|path| self.pair_guides.load_counter(path, &settings.columns, &mut diagnostics))
            .transpose()?;

        let mut count_reads = |mut job: CountJob| {
            job.config.read_limit = if self.test_run { TEST_RUN_READ_LIMIT } else { u64::MAX };
            if self.unmapped_to_file {
                job.config.max_unmatched_reads = u64::MAX;
            }
            if let Some(pair_counter) = &pair_counter {
                pair_counter.configure_counting(&mut job.config);
            }
            Some(Arc::new(job.count_without_cache(console::create_progress_reporter())))
        };
        let overrides = InputOverrides { units: Some(&units), ..InputOverrides::default() };
        let inputs =
            mageck_compat::create_loader().load_files(&files, settings, &overrides, &mut count_reads, &mut diagnostics);
        let mut inputs = require_value(inputs.filter(|_| !diagnostics.has_errors()), &diagnostics)?;
        let unshared_inputs = Arc::get_mut(&mut inputs).expect("`load_files` drops the loader and its cache");
        if let Some(gene_sets) = gene_sets {
            let project = &mut unshared_inputs.project;
            let members = gene_sets.match_to_genes(&project.guides.targets.names).map(|mut sets| sets.swap_remove(0));
            // As in MAGeCK, a set without a gene of the library does not discard the counts.
            project.reference_genes.essential = members.unwrap_or_else(|error| {
                diagnostics.push(Diagnostic { severity: Severity::Warning, ..error });
                Vec::new()
            });
        }
        if self.pdf_report {
            assess_quality(unshared_inputs);
        }
        diagnostics.extend(inputs.reads.iter().filter_map(unmatched::check_mapping).map(Diagnostic::from));

        let mut messages: Vec<String> = inputs.reads.iter().map(describe_mapping).collect();
        messages.iter().for_each(print_line);
        messages.extend(inputs.reads.iter().flat_map(|reads| &reads.files).map(inspect::describe_file));
        let mut outputs = self.build_outputs(&inputs)?;
        if let Some(pair_counter) = pair_counter {
            // The counts of the first guides are written even if no pair is found.
            let pair_outputs = pair_counter.build_outputs(&inputs.reads, self.unmapped_to_file);
            outputs.extend(diagnostics.record_error(pair_outputs).into_iter().flatten());
        }
        if self.pdf_report {
            outputs.push(build_report_output(&inputs, &self.output_prefix, &mut diagnostics));
        }
        outputs.push(build_log_output(messages, &diagnostics));
        output_prefix.write_outputs(&outputs)?;
        console::report_diagnostics(&diagnostics)
    }

    fn build_settings(&self) -> Settings {
        let mut settings = self.controls.build_settings();
        settings.reads.mismatches = self.mismatches;
        settings.reads.offsets = self.trim_5.iter().flatten().copied().collect();
        let searches_only_first_mate = self.count_pair || self.pair_guides.is_enabled();
        settings.reads.mate = searches_only_first_mate.then_some(1);
        // The two mates read the guide from opposite strands.
        let has_one_strand = self.mates.is_empty() || searches_only_first_mate;
        settings.reads.strand = (self.reverse_complement && has_one_strand).then_some(Strand::Reverse);
        settings
    }

    fn resolve_sample_names(&self) -> Result<Vec<String>, UsageError> {
        let sample_count = self.fastq.len();
        if self.sample_label.iter().all(String::is_empty) {
            return Ok((1..=sample_count).map(|number| format!("sample{number}")).collect());
        }
        let distinct_count = self.sample_label.iter().collect::<foldhash::HashSet<_>>().len();
        if self.sample_label.len() != sample_count || distinct_count != sample_count {
            return Err(UsageError::InvalidSampleLabels { sample_count });
        }
        Ok(self.sample_label.clone())
    }

    /// Returns one unit for each file of `--fastq`, with its sample and its mate. Without `--fastq-2`, the mate may
    /// be among the files of the same sample.
    fn build_read_units(&self) -> Result<Vec<ReadUnit>, UsageError> {
        let sample_names = self.resolve_sample_names()?;
        let (first_paths, second_paths) = (split_file_groups(&self.fastq), split_file_groups(&self.mates));
        if !second_paths.is_empty() && !first_paths.iter().map(Vec::len).eq(second_paths.iter().map(Vec::len)) {
            return Err(UsageError::MismatchedMates);
        }
        let mut units = Vec::new();
        for (sample_index, paths) in first_paths.into_iter().enumerate() {
            let sample_name = &sample_names[sample_index];
            let pairs = match second_paths.get(sample_index) {
                Some(mates) => paths.into_iter().zip(mates.iter().cloned().map(Some)).collect(),
                None => pair_mate_paths(&paths),
            };
            for (first_path, second_path) in pairs {
                units.push(ReadUnit {
                    sample_name: sample_name.clone(),
                    // Files that are named like mates are technical replicates if their reads differ.
                    names_if_unpaired: second_paths.is_empty().then(|| [sample_name.clone(), sample_name.clone()]),
                    first_path,
                    second_path,
                    ..ReadUnit::default()
                });
            }
        }
        Ok(units)
    }

    fn build_outputs(&self, inputs: &Inputs) -> Result<Vec<Output>, Diagnostic> {
        let project = &inputs.project;
        if self.norm_method == NormalizationMethod::Control && project.guides.count_controls() == 0 {
            return Err(MissingControlsError.into());
        }
        let sample_names: Vec<&str> = project.samples.iter().map(|sample| sample.name.as_str()).collect();
        validate_sample_names("--day0-label", &self.day0_label, &sample_names)?;
        let mut outputs = results::build_count_outputs(inputs, self.norm_method, &self.day0_label);
        if self.count_table.is_some() {
            // The first output is PREFIX.count.txt, which may be the input table itself.
            outputs.remove(0);
        }
        if self.unmapped_to_file && self.count_table.is_none() {
            outputs.push(results::build_unmatched_output(inputs));
        }
        Ok(outputs)
    }
}

/// Splits each of `arguments` at its commas.
fn split_file_groups(arguments: &[String]) -> Vec<Vec<PathBuf>> {
    let split_group = |group: &String| group.split(',').filter(|path| !path.is_empty()).map(PathBuf::from).collect();
    arguments.iter().map(split_group).collect()
}

fn describe_mapping(reads: &SampleReads) -> String {
    let counts = reads.stats.mapping_counts;
    let [total_count, mapped_count] = [counts.count_total(), counts.count_mapped()].map(format_thousands);
    let mapped_percent = format_percent(counts.compute_mapped_fraction());
    format!("{}: {total_count} reads, {mapped_count} mapped ({mapped_percent})", reads.sample_name)
}
