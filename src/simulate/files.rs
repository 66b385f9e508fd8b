//! Writes a simulated screen as a project directory.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;

use super::fastq::{ReadGenerator, generate_sequences};
use super::run_folder::{RUN_DIRECTORY, RunSpec, SimulatedRun};
use super::screen::{GuideArtifact, SimulatedScreen};
use super::spec::{ScreenKind, ScreenSpec};
use crate::disk;
use crate::model::{Sample, StringArena};
use crate::project::table::encode_tsv;

/// Returns a row of `leading_cells` followed by `other_cells`.
fn build_row(leading_cells: &[&str], other_cells: impl IntoIterator<Item = String>) -> Vec<String> {
    leading_cells.iter().map(|&cell| cell.to_owned()).chain(other_cells).collect()
}

fn write_table(path: &Path, header: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> io::Result<()> {
    disk::write_new_file(path, &encode_tsv([header].into_iter().chain(rows)))
}

/// Formats `value` with at most 4 decimals. Adding 0 turns -0 into 0.
fn format_number(value: f64) -> String {
    ((value * 1e4).round() / 1e4 + 0.0).to_string()
}

/// Returns the contents of `bins.tsv` for the bins of `spec`.
pub fn format_bins_table(spec: &ScreenSpec) -> Vec<u8> {
    let rows = spec
        .bins
        .iter()
        .enumerate()
        .map(|(index, bin)| build_row(&[&spec.format_bin_name(index)], bin.map(format_number)));
    encode_tsv([build_row(&["Bin", "binStartQ", "binEndQ"], [])].into_iter().chain(rows))
}

/// Creates the FASTQ file of `sample`, named as Illumina's converter names that of its sample `number`.
pub(super) fn create_fastq(directory: &Path, sample: &Sample, number: usize) -> io::Result<GzEncoder<File>> {
    disk::create_directory(&directory.join("fastq"))?;
    let file = disk::create_file(&directory.join(format!("fastq/{}_S{number}_L001_R1_001.fastq.gz", sample.name)))?;
    Ok(GzEncoder::new(file, Compression::new(2)))
}

/// Writes the completion marker that Illumina's converter writes last.
///
/// # Errors
/// If the marker cannot be written.
pub fn mark_complete(directory: &Path) -> io::Result<()> {
    disk::create_directory_tree(&directory.join("fastq/Logs"))?;
    disk::write_atomically(&directory.join("fastq/Logs/FastqComplete.txt"), b"")
}

impl SimulatedScreen {
    /// Writes the project and its true effects: with a library and FASTQ files if `as_fastq`, or else with counts.
    ///
    /// # Errors
    /// If a file exists or cannot be written.
    pub fn write_project(&self, directory: &Path, as_fastq: bool) -> io::Result<()> {
        let sequences = as_fastq.then(|| generate_sequences(self.guides.len(), self.spec.seed));
        self.write_setup(directory, sequences.as_ref())?;
        self.write_truth(directory)?;
        let Some(sequences) = &sequences else { return Ok(()) };
        self.samples.par_iter().enumerate().try_for_each(|(index, sample)| {
            let mut encoder = create_fastq(directory, sample, index + 1)?;
            ReadGenerator::new(sample, self.spec.seed).write_reads(usize::MAX, sequences, &mut encoder)?;
            encoder.finish().map(drop)
        })?;
        mark_complete(directory)
    }

    /// Writes the project with a run folder, whose cycles are `cycle_duration` apart.
    ///
    /// # Errors
    /// If a file exists or cannot be written.
    pub fn write_run_project(&self, directory: &Path, spec: RunSpec, cycle_duration: Duration) -> io::Result<()> {
        let (run, run_directory) = (self.prepare_run(directory, spec)?, directory.join(RUN_DIRECTORY));
        run.write_metadata(&run_directory)?;
        run.write_cycles(&run_directory, cycle_duration, &crossbeam_channel::never())
    }

    /// Writes the project's tables and its true effects, and returns the run that sequences it.
    ///
    /// # Errors
    /// If a file exists or cannot be written.
    pub fn prepare_run(&self, directory: &Path, spec: RunSpec) -> io::Result<SimulatedRun> {
        let sequences = generate_sequences(self.guides.len(), self.spec.seed);
        self.write_setup(directory, Some(&sequences))?;
        self.write_truth(directory)?;
        Ok(SimulatedRun::new(spec, &self.samples, sequences, self.spec.seed))
    }

    /// Writes the project's input tables: with `library.tsv` if `sequences` are given, or else with `counts.tsv`.
    ///
    /// # Errors
    /// If a file exists or cannot be written.
    pub fn write_setup(&self, directory: &Path, sequences: Option<&StringArena>) -> io::Result<()> {
        disk::create_directory_tree(directory)?;
        self.write_guide_table(directory, sequences)?;
        if self.spec.kind == ScreenKind::Tiling {
            self.write_elements(directory)?;
        }
        if self.spec.kind == ScreenKind::Growth {
            self.write_design(directory)
        } else {
            disk::write_new_file(&directory.join("bins.tsv"), &format_bins_table(&self.spec))
        }
    }

    fn write_guide_table(&self, directory: &Path, sequences: Option<&StringArena>) -> io::Result<()> {
        let annotation_columns: &[&str] = match self.spec.kind {
            ScreenKind::Sorting => &["guide", "element"],
            ScreenKind::Tiling => &["guide", "control", "chrom", "pos"],
            ScreenKind::Growth => &["sgRNA", "Gene"],
        };
        let (file_name, value_columns) = match sequences {
            Some(_) => ("library.tsv", vec!["sequence".to_owned()]),
            None => ("counts.tsv", self.samples.iter().map(|sample| sample.name.clone()).collect()),
        };
        let build_guide_row = |guide: usize| {
            let values = match sequences {
                Some(sequences) => vec![sequences[guide].to_owned()],
                None => self.samples.iter().map(|sample| (sample.counts[guide] as u64).to_string()).collect(),
            };
            let id = &self.guides.ids[guide];
            match (self.spec.kind, self.guides.positions[guide]) {
                (ScreenKind::Tiling, Some(position)) => {
                    build_row(&[id, "FALSE", "chr1", &position.coordinate.to_string()], values)
                }
                (ScreenKind::Tiling, None) => build_row(&[id, "TRUE", "NA", "NA"], values),
                _ => build_row(&[id, self.guides.targets.get_name_for_guide(guide).unwrap_or("non-targeting")], values),
            }
        };
        let header = build_row(annotation_columns, value_columns);
        write_table(&directory.join(file_name), header, (0..self.guides.len()).map(build_guide_row))
    }

    fn write_elements(&self, directory: &Path) -> io::Result<()> {
        let rows = self.guides.targets.names.iter().enumerate().filter_map(|(target, name)| {
            let interval = self.get_target_interval(target)?;
            Some(build_row(&["chr1", &(interval.start - 1).to_string(), &interval.end.to_string(), name], []))
        });
        disk::write_new_file(&directory.join("elements.bed"), &encode_tsv(rows))
    }

    fn write_design(&self, directory: &Path) -> io::Result<()> {
        let conditions = self.list_contrast_names();
        let rows = self.samples.iter().map(|sample| {
            let sample_condition = sample.name.split('_').next();
            let indicators =
                conditions.iter().map(|condition| u8::from(sample_condition == Some(condition)).to_string());
            build_row(&[&sample.name, "1"], indicators)
        });
        write_table(&directory.join("design.tsv"), build_row(&["Samples", "baseline"], conditions.clone()), rows)
    }

    fn write_truth(&self, directory: &Path) -> io::Result<()> {
        let target_rows = self.guides.targets.names.iter().enumerate().map(|(target, name)| {
            build_row(&[name], self.target_effects.iter().map(|effects| format_number(effects[target])))
        });
        write_table(&directory.join("truth.tsv"), build_row(&["target"], self.list_contrast_names()), target_rows)?;

        let guide_rows = self.guides.ids.iter().enumerate().map(|(guide, id)| {
            let artifact = match self.artifacts[guide] {
                Some(GuideArtifact::Inactive) => "dead",
                Some(GuideArtifact::OffTarget) => "off_target",
                Some(GuideArtifact::Jackpot) => "jackpot",
                None => "",
            };
            build_row(&[id, artifact], self.guide_effects.iter().map(|effects| format_number(effects[guide])))
        });
        let header = build_row(&["guide", "fault"], self.list_contrast_names());
        write_table(&directory.join("truth_guides.tsv"), header, guide_rows)
    }

    fn list_contrast_names(&self) -> Vec<String> {
        if self.spec.kind == ScreenKind::Growth {
            (1..=self.spec.condition_count).map(|number| format!("cond{number}")).collect()
        } else {
            vec!["effect".to_owned()]
        }
    }
}
