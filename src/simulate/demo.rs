//! A simulated sequencing run, which writes its FASTQ files gradually.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use flate2::write::GzEncoder;

use super::cells::draw_poisson;
use super::fastq::{ReadGenerator, generate_sequences};
use super::files;
use super::layouts::build_mirrored_bins;
use super::screen::SimulatedScreen;
use super::spec::{ScreenKind, ScreenSpec};
use crate::model::{Sample, StringArena};
use crate::stats::numeric::random;

/// The sample of a sorting screen and of a growth screen that is resampled from `BOTTLENECK_CELLS_PER_GUIDE` cells, so
/// that it fails quality control.
const BOTTLENECKED_SAMPLES: [&str; 2] = ["rep3_B", "cond2_rep3"];
const BOTTLENECK_CELLS_PER_GUIDE: f64 = 2.0;
/// The time between two writes to each file.
const WRITE_INTERVAL: Duration = Duration::from_millis(250);

/// A screen whose reads are not yet written.
pub struct Demo {
    screen: SimulatedScreen,
    sequences: StringArena,
    /// One open FASTQ file per sample.
    encoders: Vec<GzEncoder<File>>,
}

impl Demo {
    /// Writes the project's tables and empty FASTQ files to `directory`.
    ///
    /// # Errors
    /// If a file cannot be created.
    pub fn create_project(screen: SimulatedScreen, directory: &Path) -> io::Result<Self> {
        let sequences = generate_sequences(screen.guides.len(), screen.spec.seed);
        screen.write_setup(directory, Some(&sequences))?;
        let create_encoder = |(sample, number)| files::create_fastq(directory, sample, number);
        let encoders = screen.samples.iter().zip(1..).map(create_encoder).collect::<io::Result<_>>()?;
        Ok(Self { screen, sequences, encoders })
    }

    /// Writes the reads over `duration`, and then the completion marker. Returns early if `stop` receives a message or
    /// is disconnected.
    ///
    /// # Errors
    /// If a write fails.
    pub fn stream_reads(self, directory: &Path, duration: Duration, stop: &Receiver<()>) -> io::Result<()> {
        let Self { screen, sequences, mut encoders } = self;
        let mut generators: Vec<_> =
            screen.samples.iter().map(|sample| ReadGenerator::new(sample, screen.spec.seed)).collect();
        let total_counts: Vec<usize> = generators.iter().map(ReadGenerator::count_remaining).collect();
        let start_time = Instant::now();
        while generators.iter().any(|generator| generator.count_remaining() > 0) {
            if stop.recv_timeout(WRITE_INTERVAL) != Err(RecvTimeoutError::Timeout) {
                return Ok(());
            }
            // Quadratic progress prolongs the shallow phase, in which the results change most.
            let progress = start_time.elapsed().div_duration_f64(duration).min(1.0).powi(2);
            for ((generator, encoder), &total_count) in generators.iter_mut().zip(&mut encoders).zip(&total_counts) {
                let deferred_count = (total_count as f64 * (1.0 - progress)) as usize;
                generator.write_reads(
                    generator.count_remaining().saturating_sub(deferred_count),
                    &sequences,
                    encoder,
                )?;
                encoder.flush()?;
            }
        }
        for encoder in encoders {
            encoder.finish()?;
        }
        files::mark_complete(directory)
    }
}

/// Returns a noisy screen of about 1,000 guides and 3 replicates, with one bottlenecked sample.
pub fn build_demo_screen(kind: ScreenKind) -> SimulatedScreen {
    let spec = ScreenSpec {
        kind,
        target_count: 20,
        guides_per_target: 12,
        control_count: 120,
        replicate_count: 3,
        hit_fraction: 0.35,
        max_effect: 1.1,
        negative_fraction: 0.35,
        bins: build_mirrored_bins(&[0.15, 0.2]),
        cells_per_guide: 400.0,
        reads_per_guide: Some(230.0),
        log_abundance_sd: 0.4,
        amplification_noise: 0.005,
        inactive_fraction: 0.15,
        off_target_fraction: 0.008,
        jackpot_fraction: 0.003,
        ..ScreenSpec::from_paper()
    };
    let gene_spec = ScreenSpec { target_count: 240, guides_per_target: 4, hit_fraction: 0.15, ..spec.clone() };
    let mut screen = SimulatedScreen::new(match kind {
        ScreenKind::Tiling => spec,
        ScreenKind::Sorting => gene_spec,
        ScreenKind::Growth => ScreenSpec { condition_count: 2, max_effect: 2.0, negative_fraction: 0.85, ..gene_spec },
    });
    for sample in screen.samples.iter_mut().filter(|sample| BOTTLENECKED_SAMPLES.contains(&sample.name.as_str())) {
        *sample = apply_bottleneck(sample);
    }
    screen
}

fn apply_bottleneck(sample: &Sample) -> Sample {
    let mut rng = random::create_rng("bottleneck");
    let reads_per_cell = sample.total_count / sample.counts.len() as f64 / BOTTLENECK_CELLS_PER_GUIDE;
    let resample_count = |count: &f64| reads_per_cell * draw_poisson(&mut rng, count / reads_per_cell);
    Sample::new(&sample.name, sample.counts.iter().map(resample_count).collect::<Vec<_>>())
}
