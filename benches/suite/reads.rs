//! Measures read counting for several read layouts and library sizes.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write as _};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use guidewatch::internal::engine::{BatchRunner, CountMode, ProjectPaths};
use guidewatch::internal::model::{Sample, StringArena};
use guidewatch::internal::reads::reverse_complement;
use guidewatch::internal::simulate::fastq::{ReadGenerator, generate_sequences};
use guidewatch::internal::stats::numeric::summary;
use indexmap::IndexSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::measure::{
    measure_median, measure_median_with_setup, measure_seconds, print_header, print_row, print_two_thread_speedup,
};

const READ_COUNT: usize = 4_000_000;
const READS_PER_BATCH: usize = 50_000;
const POOL_SAMPLE_COUNT: usize = 96;
const BARCODE_LENGTH: usize = 8;
const ROUND_DURATION: Duration = Duration::from_millis(400);
/// A part of the sgRNA scaffold, which pads reads to 150 nt.
const SCAFFOLD_SEQUENCE: &str = "CTAGAAATAGCAAGTTAAAATAAGGCTAGTCCGTTATCAACTTG";

/// Prints the table under "Counting".
pub fn run_benchmarks(temporary_directory: &Path) {
    print_header(&["4.2 million reads"]);
    let get_project = |name: &str, guide_count: usize, transform_sequence: fn(&str) -> String| {
        get_reads_project(temporary_directory, name, guide_count, transform_sequence)
    };
    let print_count_row = |name: &str, project: &Path, fastq_arguments: &str| {
        print_row(name, [measure_median(project, &format!("count -l library.tsv --fastq {fastq_arguments} -n out/c"))]);
    };
    let forward = get_project("forward", 80_000, str::to_owned);
    let reversed = get_project("reversed", 80_000, reverse_complement);
    let long = get_project("long", 80_000, |bases| format!("{bases}{}", &SCAFFOLD_SEQUENCE.repeat(2)[..86]));
    let compressed_reads = fs::read(forward.join("reads.fastq.gz")).unwrap();
    let mut plain_file = File::create(temporary_directory.join("plain.fastq")).unwrap();
    std::io::copy(&mut flate2::read::GzDecoder::new(&compressed_reads[..]), &mut plain_file).unwrap();

    print_count_row("`count`: 64 nt, 80,000 guides, gzip", &forward, "reads.fastq.gz");
    print_count_row("The same, one thread", &forward, "reads.fastq.gz --threads 1");
    print_count_row("Reverse strand", &reversed, "reads.fastq.gz");
    print_count_row("Paired", &forward, "reads.fastq.gz --fastq-2 ../reversed/reads.fastq.gz");
    print_count_row("150 nt", &long, "reads.fastq.gz");
    print_count_row("Uncompressed", &forward, "../plain.fastq");
    print_count_row("2,000 guides", &get_project("small_library", 2_000, str::to_owned), "reads.fastq.gz");
    print_count_row("500,000 guides", &get_project("large_library", 500_000, str::to_owned), "reads.fastq.gz");

    print_demultiplexing_rows(temporary_directory);

    let remove_cache = || _ = fs::remove_dir_all(forward.join(".guidewatch"));
    print_row("`run`, empty cache", [measure_median_with_setup(&forward, "run", remove_cache)]);
    print_row("`run`, cached", [measure_median(&forward, "run")]);

    fs::write(temporary_directory.join("large.fastq.gz"), compressed_reads.repeat(4)).unwrap();
    let command_line = "count -l library.tsv --fastq ../large.fastq.gz -n out/c";
    print_two_thread_speedup("`count`, four times the reads", &forward, command_line);
}

/// Compares `run` on a pool of `POOL_SAMPLE_COUNT` samples with `run` on the same R1 file as one sample.
fn print_demultiplexing_rows(temporary_directory: &Path) {
    let candidates = generate_sequences(2 * POOL_SAMPLE_COUNT, 96);
    let distinct_barcodes: IndexSet<&str> = candidates.iter().map(|sequence| &sequence[..BARCODE_LENGTH]).collect();
    let barcodes: StringArena = distinct_barcodes.into_iter().take(POOL_SAMPLE_COUNT).collect();
    let mut sheet = "sample\tbarcode\n".to_owned();
    for (sample_index, barcode) in barcodes.iter().enumerate() {
        writeln!(sheet, "s{sample_index}\t{barcode}").unwrap();
    }
    let source_directory = get_reads_project(temporary_directory, "forward", 80_000, str::to_owned);
    for (name, has_index_read) in [("inline barcode", false), ("index read", true)] {
        let directory = temporary_directory.join(name.replace(' ', "_"));
        write_library(&directory, 80_000);
        write_pool(&source_directory.join("reads.fastq.gz"), &directory, &barcodes, has_index_read);
        let paths = ProjectPaths { project_directory: directory.clone(), output_directory: None };
        // Only counting is timed: quality control and the outputs grow with the sample count in either case.
        let measure_counting = || {
            summary::compute_median((0..5).map(|_| {
                _ = fs::remove_dir_all(directory.join(".guidewatch"));
                let mut runner = BatchRunner::new(&paths, CountMode::Cached);
                runner.load_inputs().unwrap();
                let counter = runner.get_counter().unwrap();
                measure_seconds(|| counter.count_files(ROUND_DURATION, |_| true, |_| ControlFlow::Continue(())))
            }))
        };
        let plain_seconds = measure_counting();
        fs::write(directory.join("samples.tsv"), &sheet).unwrap();
        let pool_seconds = measure_counting();
        let ratio = pool_seconds / plain_seconds;
        let cell = format!("{pool_seconds:.2} s, {ratio:.2} times a plain count");
        print_row(&format!("{POOL_SAMPLE_COUNT} samples by {name}"), [cell]);
    }
}

/// Copies the reads of `source_path` into `directory`, each with a pseudo-random one of `barcodes`.
fn write_pool(source_path: &Path, directory: &Path, barcodes: &StringArena, has_index_read: bool) {
    let create_encoder = |name: &str| {
        BufWriter::new(flate2::write::GzEncoder::new(
            File::create(directory.join(name)).unwrap(),
            flate2::Compression::new(4),
        ))
    };
    let mut reads = create_encoder("pool_R1.fastq.gz");
    let mut index_reads = has_index_read.then(|| create_encoder("pool_I1.fastq.gz"));
    let mut lines = BufReader::new(flate2::read::GzDecoder::new(File::open(source_path).unwrap())).lines();
    while let [Some(header), Some(bases), _, Some(qualities)] =
        std::array::from_fn(|_| lines.next().map(Result::unwrap))
    {
        let barcode = &barcodes[xxh3_64(header.as_bytes()) as usize % barcodes.len()];
        let barcode_qualities = &qualities[..BARCODE_LENGTH];
        if let Some(index_reads) = &mut index_reads {
            writeln!(index_reads, "{header}\n{barcode}\n+\n{barcode_qualities}").unwrap();
            writeln!(reads, "{header}\n{bases}\n+\n{qualities}").unwrap();
        } else {
            writeln!(reads, "{header}\n{barcode}{bases}\n+\n{barcode_qualities}{qualities}").unwrap();
        }
    }
}

/// Writes `library.tsv` with four guides per gene, and returns the guide sequences.
pub fn write_library(directory: &Path, guide_count: usize) -> StringArena {
    let sequences = generate_sequences(guide_count, 424_242);
    let mut table = "guide\tsequence\tgene\n".to_owned();
    for (guide_index, sequence) in sequences.iter().enumerate() {
        writeln!(table, "g{guide_index}\t{sequence}\tgene{}", guide_index / 4).unwrap();
    }
    fs::create_dir_all(directory).unwrap();
    fs::write(directory.join("library.tsv"), table).unwrap();
    sequences
}

/// Returns a directory with `library.tsv` and `reads.fastq.gz`, which is created on first use.
pub fn get_reads_project(
    temporary_directory: &Path,
    name: &str,
    guide_count: usize,
    transform_sequence: fn(&str) -> String,
) -> PathBuf {
    let directory = temporary_directory.join(name);
    if directory.exists() {
        return directory;
    }
    let library = write_library(&directory, guide_count);
    let mut generator = ReadGenerator::new(&Sample::new("", vec![(READ_COUNT / guide_count) as f64; guide_count]), 1);
    let file = File::create(directory.join("reads.fastq.gz")).unwrap();
    let mut encoder = flate2::write::GzEncoder::new(file, flate2::Compression::new(4));
    while generator.count_remaining() > 0 {
        let mut batch = Vec::new();
        generator.write_reads(READS_PER_BATCH, &library, &mut batch).unwrap();
        let lines: Vec<&str> = str::from_utf8(&batch).unwrap().lines().collect();
        let mut records = String::new();
        for [header, sequence, _, qualities] in lines.as_chunks().0 {
            let sequence = transform_sequence(sequence);
            writeln!(records, "{header}\n{sequence}\n+\n{}", &qualities.repeat(3)[..sequence.len()]).unwrap();
        }
        encoder.write_all(records.as_bytes()).unwrap();
    }
    encoder.finish().unwrap();
    directory
}

/// Returns the median of five times to decompress the file at `path` from memory.
pub fn measure_median_inflate_time(path: &Path) -> f64 {
    let compressed_bytes = fs::read(path).unwrap();
    summary::compute_median((0..5).map(|_| measure_inflate_time(&compressed_bytes)))
}

fn measure_inflate_time(mut input: &[u8]) -> f64 {
    let mut window = vec![0; 256 << 10];
    measure_seconds(|| {
        let mut decoder = sirocco::inflate::Decoder::new(sirocco::Format::Gzip);
        while !input.is_empty() {
            input = &input[decoder.decompress(input, &mut window, true).unwrap().consumed..];
            decoder.make_room(&mut window);
        }
    })
}
