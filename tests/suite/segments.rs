//! Reads with several segments: mates, index reads, pools and dual-guide constructs.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use guidewatch::internal::model::settings::ReadSettings;
use guidewatch::internal::model::{
    Barcode, Diagnostics, Guides, PoolBarcodes, ReadState, ReadUnit, SampleBarcode, StringArena,
};
use guidewatch::internal::reads::{
    Completion, CountCache, CountConfig, CountResult, LibraryIndex, ReadCounter, reverse_complement,
};
use guidewatch::internal::simulate::fastq::generate_sequences;
use guidewatch::internal::snapshot::Inputs;
use proptest::prelude::*;

use crate::support::{TestProject, build_proptest_config, compress_gzip};

const GUIDE_COUNT: usize = 20;
const BARCODES: [&str; 3] = ["ACGTACGA", "TTGGCCAT", "GATCCTAG"];
const SECOND_INDEXES: [&str; 3] = ["AACCAGTC", "CTGTTGAC", "GGAGATCA"];
const GUIDELESS_READ: &str = "ACGTACGTTTGACCATGACGTACGTTTGACCATGACGTACGT";

fn list_guides() -> Vec<String> {
    generate_sequences(GUIDE_COUNT, 1).iter().map(str::to_owned).collect()
}

fn build_amplicon(guide: &str) -> String {
    format!("TTGTGGAAAGGACGAAACACCG{guide}GTTTTAGAGCTA")
}

/// Returns a read with each guide in turn.
fn build_amplicons(read_count: usize) -> Vec<String> {
    list_guides().iter().cycle().take(read_count).map(|guide| build_amplicon(guide)).collect()
}

fn format_record(name: &str, bases: &str) -> String {
    format!("@{name}\n{bases}\n+\n{}\n", "I".repeat(bases.len()))
}

fn format_records(reads: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    reads.into_iter().enumerate().map(|(index, bases)| format_record(&format!("r:{index} x"), bases.as_ref())).collect()
}

fn format_interleaved(first_mates: &[String], second_mates: &[String]) -> String {
    let format_pair = |(index, (first, second)): (usize, (&String, &String))| {
        format_record(&format!("r:{index}/1"), first) + &format_record(&format!("r:{index}/2"), second)
    };
    first_mates.iter().zip(second_mates).enumerate().map(format_pair).collect()
}

/// Returns pairs in which, in turn, the first mate, the second mate and both mates have the guide.
fn build_mixed_mates(read_count: usize) -> [Vec<String>; 2] {
    let (mut first_mates, mut second_mates) = (build_amplicons(read_count), Vec::new());
    for (index, first) in first_mates.iter_mut().enumerate() {
        second_mates.push(if index % 3 == 0 { GUIDELESS_READ.to_owned() } else { reverse_complement(first) });
        if index % 3 == 1 {
            GUIDELESS_READ.clone_into(first);
        }
    }
    [first_mates, second_mates]
}

fn create_project(sequences: &[String]) -> TestProject {
    let project = TestProject::new();
    let rows =
        Vec::from_iter(sequences.iter().enumerate().map(|(index, bases)| format!("g{index}\t{bases}\tG{index}\n")));
    project.write_file("library.tsv", format!("guide\tsequence\tgene\n{}", rows.concat()));
    project
}

#[track_caller]
fn load_inputs(project: &TestProject) -> Arc<Inputs> {
    project.compute_analysis().inputs.clone()
}

/// Returns the read count and the mapped count of each sample.
fn list_read_totals(inputs: &Inputs) -> Vec<(u64, u64)> {
    let mapping_counts = inputs.reads.iter().map(|reads| reads.stats.mapping_counts);
    mapping_counts.map(|counts| (counts.count_total(), counts.count_mapped())).collect()
}

#[test]
fn pair_counts_once_from_whichever_mate_has_the_guide() {
    let project = create_project(&list_guides());
    let [first_mates, second_mates] = build_mixed_mates(600);
    project.write_file("s_R1.fq", format_records(&first_mates));
    project.write_file("s_R2.fq", format_records(&second_mates));
    project.write_file("interleaved.fq", format_interleaved(&first_mates, &second_mates));
    let inputs = load_inputs(&project);
    assert_eq!(list_read_totals(&inputs), [(600, 600); 2]);
    assert!(inputs.project.samples.iter().all(|sample| *sample.counts == [30.0; GUIDE_COUNT]));

    // Files that are named like mates, but have different reads, are technical replicates.
    project.write_file("t_1.fq", format_records(build_amplicons(100)).replace("@r:", "@a:"));
    project.write_file("t_2.fq", format_records(build_amplicons(100)).replace("@r:", "@b:"));
    let output = project.run_command("count -l library.tsv --fastq s_R2.fq,s_R1.fq t_1.fq,t_2.fq -n out");
    assert!(output.contains("sample1: 600 reads, 600 mapped") && output.contains("sample2: 200 reads"), "{output}");
}

#[test]
fn files_out_of_step_are_errors_that_name_them() {
    for read_count in [60, 21_000] {
        let [first_mates, second_mates] = build_mixed_mates(read_count);
        let (first_text, second_text) = (format_records(&first_mates), format_records(&second_mates));
        let last_name = format!("@r:{} ", read_count - 1);
        let project = create_project(&list_guides());
        project.write_file("s_R1.fq", &first_text);
        project.write_file("s_R2.fq", second_text.replace(&last_name, "@other "));
        project.assert_command_fails("run", 1, &["s_R1.fq", "`s_R2.fq` is named `other`"]);
        project.write_file("s_R2.fq", format_records(&second_mates[..read_count - 1]));
        project.assert_command_fails("run", 1, &["s_R2.fq: the file ends after", "`s_R1.fq` has more"]);
        project.write_file("s_R2.fq", &second_text[..second_text.len() - 5]);
        project.assert_command_fails("run", 1, &["s_R2.fq", "truncated"]);

        project
            .write_file("odd.fq", format_interleaved(&first_mates, &second_mates) + &format_record("last/1", "ACGT"));
        project.assert_command_fails("count -l library.tsv --fastq odd.fq -n out", 1, &["odd.fq", "has no mate"]);
    }
}

/// Writes `samples.tsv` with the samples `a`, `b` and `c`.
fn write_sample_sheet(project: &TestProject, has_index2: bool) {
    let format_row = |index: usize| {
        let index2 = if has_index2 { SECOND_INDEXES[index] } else { "" };
        format!("{}\t{}\t{index2}\n", ["a", "b", "c"][index], BARCODES[index])
    };
    project.write_file("samples.tsv", format!("sample\tbarcode\tindex2\n{}", [0, 1, 2].map(format_row).concat()));
}

#[test]
fn infers_the_position_of_inline_barcodes() {
    type BuildRead = fn(usize, &str) -> String;
    let layouts: [(&str, BuildRead); 4] = [
        ("index at offset 0 of R1", |sample, read| format!("{}{read}", BARCODES[sample])),
        ("index at offset 54 of R1", |sample, read| format!("{read}{}", BARCODES[sample])),
        ("index before TTGTGGAA in R1", |sample, read| format!("{}{}{read}", &"CAT"[..sample], BARCODES[sample])),
        ("index at offset 54 of R1, reverse complement", |sample, read| {
            format!("{read}{}", reverse_complement(BARCODES[sample]))
        }),
    ];
    for (expected_location, build_read) in layouts {
        let project = create_project(&list_guides());
        write_sample_sheet(&project, false);
        // The barcode of this absent sample is a part of the vector, and so is in every read.
        project.edit_table("samples.tsv", |rows| rows.push(["d", "GGACGAAA", ""].map(str::to_owned).to_vec()));
        let reads = build_amplicons(600);
        project.write_file("pool.fq", format_records((0..600).map(|index| build_read(index % 3, &reads[index]))));
        let inputs = load_inputs(&project);
        assert_eq!(inputs.pools[0].barcode_locations, [expected_location]);
        assert_eq!(list_read_totals(&inputs), [(200, 200), (200, 200), (200, 200), (0, 0)], "{expected_location}");
    }
}

#[test]
fn infers_the_orientation_of_index2_in_index_reads_and_headers() {
    for (is_reversed, is_in_header) in [(false, false), (true, false), (true, true)] {
        let project = create_project(&list_guides());
        write_sample_sheet(&project, true);
        let orient_index2 = |bases: &str| if is_reversed { reverse_complement(bases) } else { bases.to_owned() };
        // Every fourth read has the indexes of two different samples.
        let indexes = Vec::from_iter(
            (0..400).map(|index| (BARCODES[index % 4 % 3], orient_index2(SECOND_INDEXES[(index % 4).min(2)]))),
        );
        let mut reads = build_amplicons(400);
        GUIDELESS_READ.clone_into(&mut reads[1]);
        if is_in_header {
            let format_read = |(read, (index, index2)): (&String, &(&str, String))| {
                format_record(&format!("r 1:N:0:{index}+{index2}"), read)
            };
            project.write_file("pool_R1.fq", reads.iter().zip(&indexes).map(format_read).collect::<String>());
        } else {
            project.write_file("pool_R1.fq", format_records(&reads));
            project.write_file("pool_I1.fq", format_records(indexes.iter().map(|(index, _)| index)));
            project.write_file("pool_I2.fq", format_records(indexes.iter().map(|(_, index2)| index2)));
        }
        let inputs = load_inputs(&project);
        assert_eq!(list_read_totals(&inputs), [(100, 100), (100, 99), (100, 100)]);
        let pool = &inputs.pools[0];
        assert_eq!((&*pool.name, pool.assigned_count, pool.undetermined_count), ("pool", Some(300), 100));
        let unknown =
            Vec::from_iter(pool.unknown_indexes.iter().map(|entry| (entry.barcode.to_string(), entry.read_count)));
        assert_eq!(unknown, [(format!("{}+{}", BARCODES[0], SECOND_INDEXES[2]), 100)]);
    }
}

#[test]
fn exact_barcode_wins_and_one_mismatch_counts_if_unambiguous() {
    let project = create_project(&list_guides());
    project.write_file("samples.tsv", "sample\tindex\na\tAAAACCCC\nb\tAAAACCCG\nc\tGGGGTTTT\nc\tGGGGTTTA\n");
    let indexes = [
        ("AAAACCCC", 1),
        ("CAAACCCC", 2),
        ("NAAACCCC", 4),
        ("AAAACCCG", 8),
        ("GGGGTTTC", 16),
        ("AAAACCCT", 32),
        ("AAAACCCN", 64),
        ("CCAACCCC", 128),
        ("AAAA", 256),
    ];
    project.write_file("pool_I1.fq", format_records(indexes.iter().flat_map(|&(bases, count)| vec![bases; count])));
    project.write_file("pool_R1.fq", format_records(build_amplicons(511)));
    let inputs = load_inputs(&project);
    assert_eq!(list_read_totals(&inputs), [(7, 7), (8, 8), (16, 16)]);
    assert_eq!(inputs.pools[0].undetermined_count, 480);
}

#[test]
fn pool_that_cannot_be_demultiplexed_is_an_error() {
    let project = create_project(&list_guides());
    project.write_file("samples.tsv", "sample\tindex\tindex2\na\tACGTACGA\tAACCAGTC\nb\tACGTACGA\tCTGTTGAC\n");
    project.write_file("pool_R1.fq", format_records(build_amplicons(100)));
    project.assert_command_fails("run", 1, &["pool_R1.fq", "no position in the reads has the barcodes"]);
    project.write_file("pool_I1.fq", format_records(["ACGTACGA"; 100]));
    project.assert_command_fails("run", 1, &["`a` and `b` differ only in barcode bases that were not sequenced"]);
}

/// Returns the spacers of a construct as one read, or as two mates from opposite strands.
fn build_construct_segments([first, second]: [&String; 2], is_paired: bool) -> Vec<String> {
    let (first, second) = (build_amplicon(first), build_amplicon(second));
    if is_paired { vec![first, reverse_complement(&second)] } else { vec![first + &second] }
}

#[test]
fn read_counts_only_for_the_construct_that_has_both_spacers() {
    let guides = list_guides();
    // The second library has the same spacers in both positions, and each pair in both orders.
    let disjoint_pairs = Vec::from_iter((0..10).map(|index| [index, 10 + index]));
    let shared_pairs = Vec::from_iter((0..10).map(|index| [index, (index + 5) % 10]));
    for pairs in [disjoint_pairs, shared_pairs] {
        for (is_paired, is_reversed) in [(false, false), (false, true), (true, false), (true, true)] {
            let project =
                create_project(&Vec::from_iter(pairs.iter().map(|&[a, b]| format!("{};{}", guides[a], guides[b]))));
            let listed = (0..10).flat_map(|index| vec![pairs[index].map(|guide| &guides[guide]); 10 * (index + 1)]);
            let recombined = (0..50).map(|index| [&guides[pairs[index % 10][0]], &guides[pairs[(index + 1) % 10][1]]]);
            let unknown_spacer = "T".repeat(20);
            let spacers =
                listed.chain(recombined).chain([[&guides[0], &unknown_spacer], [&unknown_spacer, &guides[5]]]);
            let mut reads = Vec::from_iter(spacers.map(|spacers| build_construct_segments(spacers, is_paired)));
            for segments in reads.iter_mut().filter(|_| is_reversed) {
                match &mut segments[..] {
                    [read] => *read = reverse_complement(read),
                    mates => mates.reverse(),
                }
            }
            for mate_index in 0..reads[0].len() {
                let text = format_records(reads.iter().map(|segments| &segments[mate_index]));
                project.write_file(&format!("s_R{}.fq", mate_index + 1), text);
            }
            let inputs = load_inputs(&project);
            let expected = Vec::from_iter((1..=10).map(|number| f64::from(10 * number)));
            assert_eq!(*inputs.project.samples[0].counts, expected, "{pairs:?} {is_paired} {is_reversed}");
            let counts = inputs.reads[0].stats.mapping_counts;
            assert_eq!((counts.recombined, counts.count_total()), (50, 602));
            // If one read has the same flanks at both positions, both searches find its one shared spacer.
            let is_found_twice = pairs[0][1] < 10 && !is_paired;
            assert_eq!((counts.unknown_guide, counts.no_guide), if is_found_twice { (0, 2) } else { (2, 0) });
            if is_paired && is_reversed {
                project.run_command("run");
                let rate = project.read_table("results/qc.tsv")[0].get_number("recombined");
                assert!((rate - 50.0 / 600.0).abs() < 1e-3, "{rate}");
            }
        }
    }
}

#[derive(Debug, Clone, Copy)]
enum SourceKind {
    Mates,
    Interleaved,
    InlinePool,
    /// Its second mate has no guide, and is therefore not read to its end.
    IndexedPool,
    Constructs,
}

/// The library, the unit and the content of each file of a source.
struct TestSource {
    sequences: Vec<String>,
    unit: ReadUnit,
    contents: Vec<Vec<u8>>,
}

impl TestSource {
    fn new(kind: SourceKind, read_count: usize) -> Self {
        let (guides, amplicons) = (list_guides(), build_amplicons(read_count));
        let list_barcodes = || (0..read_count).map(|index| BARCODES[index % 3]);
        let [first_mates, second_mates] = build_mixed_mates(read_count);
        let texts = match kind {
            SourceKind::Mates => vec![format_records(&first_mates), format_records(&second_mates)],
            SourceKind::Interleaved => vec![format_interleaved(&first_mates, &second_mates)],
            SourceKind::InlinePool => {
                vec![format_records(list_barcodes().zip(&amplicons).map(|(barcode, read)| format!("{barcode}{read}")))]
            }
            SourceKind::IndexedPool => {
                let guideless_reads = vec![GUIDELESS_READ.repeat(8); read_count];
                vec![format_records(&amplicons), format_records(guideless_reads), format_records(list_barcodes())]
            }
            SourceKind::Constructs => {
                vec![format_records(&amplicons), format_records(amplicons.iter().map(|read| reverse_complement(read)))]
            }
        };
        // The reads with the third barcode are undetermined.
        let build_entry = |index: &str| SampleBarcode {
            sample_name: index.to_owned(),
            barcode: Barcode { index: index.to_owned(), index2: None },
        };
        let is_pool = matches!(kind, SourceKind::InlinePool | SourceKind::IndexedPool);
        let mut paths = (0..texts.len()).map(|index| PathBuf::from(format!("{index}.fq")));
        let unit = ReadUnit {
            sample_name: "s".to_owned(),
            first_path: paths.next().unwrap(),
            second_path: paths.next(),
            index_paths: paths.collect(),
            barcodes: is_pool.then(|| PoolBarcodes::new(BARCODES[..2].iter().copied().map(build_entry).collect())),
            ..ReadUnit::default()
        };
        let sequences = match kind {
            SourceKind::Constructs => guides.iter().map(|guide| format!("{guide};{guide}")).collect(),
            _ => guides,
        };
        Self { sequences, unit, contents: texts.into_iter().map(String::into_bytes).collect() }
    }

    fn create_counter(&self, project: &TestProject, cache: &CountCache) -> ReadCounter {
        let sequences: StringArena = self.sequences.iter().map(String::as_str).collect();
        let guides = Guides { ids: sequences.clone(), sequences: Some(sequences), ..Guides::default() };
        let library = LibraryIndex::new(&guides, "", &mut Diagnostics::default()).unwrap();
        let config = CountConfig::from_library(&library, ReadSettings::default());
        let mut counter = ReadCounter::new(&project.root, config, cache.clone());
        counter.set_files(vec![self.unit.clone()], Completion::MarkedDirectories(Vec::new()));
        counter
    }
}

fn count_available_bytes(counter: &mut ReadCounter) -> CountResult {
    counter.refresh_metadata(true);
    counter.count_files(Duration::from_millis(1), |_| true, |_| ControlFlow::Continue(()));
    counter.build_result(&[])
}

proptest! {
    #![proptest_config(build_proptest_config(16))]

    #[test]
    fn counts_do_not_depend_on_how_the_files_of_a_source_grow(
        kind in prop::sample::select(vec![
            SourceKind::Mates,
            SourceKind::Interleaved,
            SourceKind::InlinePool,
            SourceKind::IndexedPool,
            SourceKind::Constructs,
        ]),
        // Each step appends a fraction of the remainder of each file, may then treat the files as complete, and restart.
        steps in prop::collection::vec((prop::array::uniform3(0.0..0.6_f64), any::<[bool; 3]>()), 1..5),
        is_compressed: bool,
        read_count in prop::sample::select(vec![300, 24_000]),
    ) {
        let source = TestSource::new(kind, read_count);
        let project = TestProject::new();
        let cache = CountCache::new(project.get_path("cache"));
        // Chunk `i` of every file has the same reads, so equal chunk counts give a checkpoint that can be cached.
        let split_chunks = |content: &Vec<u8>| {
            let lines = Vec::from_iter(content.split_inclusive(|&byte| byte == b'\n'));
            let chunks = lines.chunks(lines.len() / 10).map(<[_]>::concat);
            Vec::from_iter(chunks.map(|chunk| if is_compressed { compress_gzip(chunk) } else { chunk }))
        };
        let chunks_by_file = Vec::from_iter(source.contents.iter().map(split_chunks));
        let create_file = |path| (std::fs::File::create(project.root.join(path)).unwrap(), 0);
        let mut files = Vec::from_iter(source.unit.iter_paths().map(create_file));
        let (mut counter, mut fractions) = (source.create_counter(&project, &cache), [0.0; 3]);
        for (increments, [is_in_step, is_complete, should_restart]) in steps.into_iter().chain([([1.0; 3], [true; 3])]) {
            fractions = std::array::from_fn(|index| 1.0 - (1.0 - fractions[index]) * (1.0 - increments[index]));
            let chunk_count = (10.0 * fractions.into_iter().fold(0.0, f64::max)).ceil() as usize;
            for (((file, written_bytes), chunks), fraction) in files.iter_mut().zip(&chunks_by_file).zip(fractions) {
                let bytes = chunks.concat();
                let end = if is_in_step { chunks[..chunk_count].concat().len() } else { (fraction * bytes.len() as f64) as usize };
                file.write_all(&bytes[*written_bytes..end.max(*written_bytes)]).unwrap();
                *written_bytes = end.max(*written_bytes);
            }
            let completion = if is_complete { Completion::AllFiles } else { Completion::MarkedDirectories(Vec::new()) };
            counter.set_files(vec![source.unit.clone()], completion);
            count_available_bytes(&mut counter);
            if should_restart && fractions[0] < 1.0 {
                counter = source.create_counter(&project, &cache);
            }
        }
        let actual = count_available_bytes(&mut counter);
        counter.save_checkpoints();
        let [expected, cached] = [&CountCache::default(), &cache].map(|cache| {
            let mut counter = source.create_counter(&project, cache);
            counter.set_files(vec![source.unit.clone()], Completion::AllFiles);
            counter.refresh_metadata(true);
            (counter.has_pending_work(), count_available_bytes(&mut counter))
        });
        // The first reads of two mate files are scanned again if the files have grown since they were cached.
        prop_assert!(!cached.0 || matches!(kind, SourceKind::Mates | SourceKind::Constructs));
        let undetermined_count: u64 = actual.pools.iter().map(|pool| pool.undetermined_count).sum();
        let mapped_count: f64 = actual.samples.iter().map(|sample| sample.total_count).sum();
        prop_assert_eq!(mapped_count as u64 + undetermined_count, read_count as u64);
        prop_assert_eq!(actual.reads[0].state, ReadState::Complete);
        for other in [expected.1, cached.1] {
            prop_assert_eq!((&actual.reads, &actual.pools), (&other.reads, &other.pools));
        }
    }
}
