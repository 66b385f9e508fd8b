//! `guidewatch simulate`: writes a synthetic project and its true effects.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::console::print_line;
use super::error::{CommandResult, UsageError, build_write_error};
use super::value_parsers::{
    BinLayout, build_count_parser, build_range_parser, parse_bin_layout, validate_simulation_size,
};
use crate::model::text::format_count;
use crate::model::{BaseCallFormat, Diagnostic, limits};
use crate::simulate::run_folder::RunSpec;
use crate::simulate::{EffectModel, ScreenKind, ScreenSpec, SimulatedScreen};

const MAX_FASTQ_READ_COUNT: u64 = 2_000_000_000;
/// A run folder is simulated in memory, with 20 bytes per read.
const MAX_RUN_FOLDER_READ_COUNT: u64 = 100_000_000;
const RUN_FOLDER_READS_PER_GUIDE: f64 = 300.0;
/// The default of `--negative` for a growth screen, in which most hits are depleted.
const GROWTH_NEGATIVE_FRACTION: f64 = 0.85;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("the output directory is not empty")]
#[diagnostic(code(cli::directory_not_empty), help("Give a new or empty directory, so that nothing is overwritten"))]
struct DirectoryNotEmptyError;

/// The arguments of `guidewatch simulate`. The defaults reproduce the MAUDE paper's simulation of a sorting screen.
#[derive(Args)]
pub struct SimulateArgs {
    /// Kind of screen
    kind: ScreenKind,
    /// Output directory, which must be new or empty
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Write a library and FASTQ files instead of a count table
    #[arg(long)]
    fastq: bool,
    /// Write a library and an Illumina run folder instead of a count table
    #[arg(long, value_name = "FORMAT", conflicts_with = "fastq")]
    run_folder: Option<BaseCallFormat>,
    /// Number of lanes of the run folder
    #[arg(long, default_value_t = 1, requires = "run_folder", value_parser = build_count_parser(8))]
    lanes: usize,
    /// Add a second read to the run folder, after the index reads
    #[arg(long, requires = "run_folder")]
    paired: bool,
    /// Time between two cycles of the run folder
    #[arg(long, default_value_t = 0.0, requires = "run_folder", value_parser = build_range_parser(0.0, 3600.0))]
    cycle_seconds: f64,
    /// Seed of the random number generator
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Model of the effect on expression
    #[arg(long, default_value = "mean")]
    model: EffectModel,
    /// Number of genes or elements
    #[arg(long, default_value_t = 200, value_parser = build_count_parser(2_000_000))]
    targets: usize,
    /// Number of guides per target
    #[arg(long, default_value_t = 5, value_parser = build_count_parser(100_000))]
    guides: usize,
    /// Number of non-targeting guides
    #[arg(long, default_value_t = 1000)]
    controls: u32,
    /// Number of replicates
    #[arg(long, default_value_t = 1, value_parser = build_count_parser(1000))]
    replicates: usize,
    /// Number of conditions in a growth screen
    #[arg(long, default_value_t = 1, value_parser = build_count_parser(limits::MAX_CONDITIONS as u64))]
    conditions: usize,
    /// Fraction of targets with an effect
    #[arg(long, default_value_t = 0.5, value_parser = build_range_parser(0.0, 1.0))]
    hits: f64,
    /// Maximum of the evenly spaced effects, in SDs, as a fraction of cells, or as a natural log fold change
    #[arg(long, default_value_t = 1.0, value_parser = build_range_parser(0.0, 10.0))]
    max_effect: f64,
    /// Fraction of effects that are negative [default: 0, or 0.85 for growth]
    #[arg(long, value_parser = build_range_parser(0.0, 1.0))]
    negative: Option<f64>,
    /// Bin widths in percent, from each end of the distribution inward
    #[arg(long, default_value = "10/10/10", value_parser = parse_bin_layout)]
    bins: BinLayout,
    /// Cells per guide
    #[arg(long, default_value_t = 1000.0, value_parser = build_range_parser(0.01, 1e7))]
    cells: f64,
    /// Reads per guide and sample [default: 10 per cell, or 300 in a run folder]
    #[arg(long, value_parser = build_range_parser(0.01, 1e8))]
    reads: Option<f64>,
    /// SD of the log abundance of the guides
    #[arg(long, default_value_t = 0.0, value_parser = build_range_parser(0.0, 3.0))]
    skew: f64,
    /// Squared coefficient of variation of PCR amplification
    #[arg(long, default_value_t = 0.0, value_parser = build_range_parser(0.0, 10.0))]
    pcr: f64,
    /// Fraction of guides that are inactive
    #[arg(long, default_value_t = 0.0, value_parser = build_range_parser(0.0, 1.0))]
    dead: f64,
    /// Fraction of guides with an off-target effect
    #[arg(long, default_value_t = 0.0, value_parser = build_range_parser(0.0, 1.0))]
    off_target: f64,
    /// Make every off-target effect negative, as in real dropout screens
    #[arg(long)]
    one_sided: bool,
    /// SD of an offset that all guides of a target share, as caused by copy number
    #[arg(long, default_value_t = 0.0, value_parser = build_range_parser(0.0, 10.0))]
    offsets: f64,
    /// Fraction of guides with a jackpot count in one sample
    #[arg(long, default_value_t = 0.0, value_parser = build_range_parser(0.0, 1.0))]
    jackpots: f64,
}

impl SimulateArgs {
    /// Simulates the screen and writes its files.
    pub fn run_command(self) -> CommandResult {
        let spec = ScreenSpec {
            kind: self.kind,
            effect_model: self.model,
            seed: self.seed,
            target_count: self.targets,
            guides_per_target: self.guides,
            control_count: self.controls as usize,
            replicate_count: self.replicates,
            condition_count: self.conditions,
            hit_fraction: self.hits,
            max_effect: self.max_effect,
            negative_fraction: self.negative.unwrap_or(if self.kind == ScreenKind::Growth {
                GROWTH_NEGATIVE_FRACTION
            } else {
                0.0
            }),
            bins: self.bins.0,
            cells_per_guide: self.cells,
            reads_per_guide: self.reads.or(self.run_folder.map(|_| RUN_FOLDER_READS_PER_GUIDE)),
            log_abundance_sd: self.skew,
            amplification_noise: self.pcr,
            inactive_fraction: self.dead,
            off_target_fraction: self.off_target,
            has_one_sided_off_targets: self.one_sided,
            target_offset_sd: self.offsets,
            jackpot_fraction: self.jackpots,
        };
        validate_simulation_size(&spec)?;
        let directory = &self.directory;
        if directory.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Diagnostic::from(DirectoryNotEmptyError).in_file(&directory.to_string_lossy()).into());
        }
        let screen = SimulatedScreen::new(spec);
        let read_count = screen.samples.iter().map(|sample| sample.total_count).sum::<f64>() as u64;
        let max_read_count = if self.fastq { MAX_FASTQ_READ_COUNT } else { MAX_RUN_FOLDER_READ_COUNT };
        if (self.fastq || self.run_folder.is_some()) && read_count > max_read_count {
            return Err(UsageError::TooManyReads { read_count, max_read_count }.into());
        }
        let result = match self.run_folder {
            Some(format) => {
                let spec = RunSpec { format, lane_count: self.lanes as u8, is_paired: self.paired };
                screen.write_run_project(directory, spec, Duration::from_secs_f64(self.cycle_seconds))
            }
            None => screen.write_project(directory, self.fastq),
        };
        result.map_err(|error| build_write_error(directory, error))?;
        let (guides, samples) =
            (format_count(screen.guides.len(), "guide"), format_count(screen.samples.len(), "sample"));
        print_line(format!("Wrote {guides} in {samples} to {}", directory.display()));
        Ok(())
    }
}
