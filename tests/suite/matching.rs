//! Matching: tiling libraries, PAMs, indels, and the diagnosis of low mapping.

use std::fmt::Write;

use guidewatch::internal::model::MappingCounts;
use guidewatch::internal::reads::reverse_complement;
use guidewatch::internal::simulate::fastq::generate_sequences;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::reads::{build_amplicons, build_library, count_project, create_library_project, format_records};

const PROMOTER: &str = "ACGCAACTTGTGGAAAGGACGAAACACCG";
const SCAFFOLD: &str = "GTTTTAGAGCTAGAAATAGCAAGTTAAAAT";

fn draw_bases(rng: &mut Xoshiro256PlusPlus, count: usize) -> String {
    (0..count).map(|_| char::from(b"ACGT"[rng.random_range(0..4)])).collect()
}

fn build_spacers(count: usize, seed: u64) -> Vec<String> {
    generate_sequences(count, seed).iter().map(str::to_owned).collect()
}

/// Returns the 20-mer at every position of a random locus, followed by the reverse complement of each.
fn build_tiles(position_count: usize, seed: u64) -> Vec<String> {
    let locus = draw_bases(&mut Xoshiro256PlusPlus::seed_from_u64(seed), position_count + 19);
    let forward_tiles = (0..position_count).map(|start| locus[start..start + 20].to_owned());
    forward_tiles.clone().chain(forward_tiles.map(|tile| reverse_complement(&tile))).collect()
}

/// Returns 8 error-free reads of each of `spacers`, one for each stagger.
fn build_staggered_reads(spacers: &[String]) -> Vec<String> {
    let build_reads = |stagger| spacers.iter().map(move |spacer| format!("{}{spacer}{SCAFFOLD}", &PROMOTER[stagger..]));
    (0..8).flat_map(build_reads).collect()
}

fn count_reads(library: &[String], reads: &[String]) -> (Vec<f64>, MappingCounts) {
    let project = create_library_project(library.iter());
    project.write_file("a.fq", format_records("a", reads));
    let (_, counts, mapping_counts) = count_project(&project).remove(0);
    (counts, mapping_counts)
}

#[test]
fn tiling_reads_count_for_their_own_guide_in_any_orientation() {
    let tiles = build_tiles(150, 1);
    for library in [&tiles[..150], &tiles[..260], &tiles] {
        for reversed_period in [usize::MAX, 1, 3] {
            let mut reads = build_staggered_reads(library);
            for read in reads.iter_mut().skip(reversed_period - 1).step_by(reversed_period) {
                *read = reverse_complement(read);
            }
            assert_eq!(count_reads(library, &reads).0, vec![8.0; library.len()], "period {reversed_period}");
        }
    }
}

#[test]
fn reads_of_unlisted_tiles_count_for_no_overlapping_guide() {
    let tiles = build_tiles(300, 2);
    let library: Vec<_> = tiles[..300].iter().step_by(2).chain(tiles[301..].iter().step_by(6)).cloned().collect();
    let (counts, mapping_counts) = count_reads(&library, &build_staggered_reads(&tiles[..300]));
    assert_eq!(counts, [vec![8.0; 150], vec![0.0; 50]].concat());
    assert_eq!(mapping_counts.unknown_guide, 8 * 150);
}

#[test]
fn library_sequence_inside_the_vector_is_not_counted() {
    let spacers = build_spacers(50, 1);
    let library = [&spacers[..], &[PROMOTER[8..28].to_owned()]].concat();
    assert_eq!(count_reads(&library, &build_staggered_reads(&spacers)).0, [vec![8.0; 50], vec![0.0]].concat());
}

#[test]
fn chance_matches_give_no_layout() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let library: Vec<_> = (0..200).map(|_| draw_bases(&mut rng, 12)).collect();
    let reads: Vec<_> = (0..4000).map(|_| draw_bases(&mut rng, 100)).collect();
    assert!(reads.iter().any(|read| library.iter().any(|sequence| read.contains(sequence))));
    assert_eq!(count_reads(&library, &reads).1.count_mapped(), 0);
}

#[test]
fn pam_and_leading_g_are_omitted_only_if_the_reads_lack_them() {
    let spacers = build_spacers(60, 3);
    let add_bases = |prefix: &str, suffix: &str| -> Vec<String> {
        spacers.iter().map(|spacer| format!("{prefix}{spacer}{suffix}")).collect()
    };
    let add_missing_g = |spacer: &String| if spacer.starts_with('G') { spacer.clone() } else { format!("G{spacer}") };
    let with_plain_controls = [&add_bases("", "TGG")[..50], &spacers[50..]].concat();
    for (library, cloned_sequences, expected_notice) in [
        (add_bases("", "AGG"), &spacers, Some("lack the NGG PAM")),
        (with_plain_controls, &spacers, Some("lack the NGG PAM")),
        (add_bases("", "CAGAGT"), &spacers, Some("lack the NNGRRT PAM")),
        (add_bases("TTTC", ""), &spacers, Some("lack the TTTV PAM")),
        (add_bases("G", ""), &spacers, Some("lack the leading G of")),
        (spacers.iter().map(add_missing_g).collect(), &spacers, Some("lack the leading G of")),
        (add_bases("G", "CGG"), &spacers, Some("lack the leading G and NGG PAM")),
        (add_bases("G", "CGG"), &add_bases("G", "CGG"), None),
    ] {
        let project = create_library_project(library.iter());
        let reads: Vec<_> = cloned_sequences.iter().map(|bases| format!("CCACCTTGTT{bases}{SCAFFOLD}")).collect();
        project.write_file("a.fq", format_records("a", &reads));
        let (_, counts, mapping_counts) = count_project(&project).remove(0);
        assert_eq!((counts, mapping_counts.exact), (vec![1.0; 60], 60), "{}", library[0]);
        let output = project.run_command("count -l library.tsv --fastq a.fq -n out");
        assert_eq!(output.contains(expected_notice.unwrap_or("lack the")), expected_notice.is_some(), "{output}");
    }
}

#[test]
fn guides_that_differ_only_in_their_pam_each_get_the_reads() {
    let spacers = build_spacers(30, 4);
    let mut library: Vec<_> = spacers.iter().map(|spacer| format!("{spacer}AGG")).collect();
    library.push(format!("{}TGG", spacers[0]));
    let (counts, mapping_counts) = count_reads(&library, &build_staggered_reads(&spacers));
    assert_eq!((counts, mapping_counts.exact), (vec![8.0; 31], 240));
}

/// Returns a read with either orientation and a random offset. Each base has an error with probability `error_rate`,
/// which is a substitution, an insertion or a deletion with equal probability.
fn simulate_nanopore_read(spacer: &str, error_rate: f64, rng: &mut Xoshiro256PlusPlus) -> String {
    let [prefix, suffix] = [(); 2].map(|()| {
        let length = rng.random_range(0..120);
        draw_bases(rng, length)
    });
    let mut read = String::new();
    for base in [&prefix, PROMOTER, spacer, SCAFFOLD, &suffix].concat().chars() {
        match rng.random_bool(error_rate).then(|| rng.random_range(0..3)) {
            None => read.push(base),
            Some(0) => read.extend("ACGT".chars().filter(|&other| other != base).nth(rng.random_range(0..3))),
            Some(1) => write!(read, "{}{base}", draw_bases(rng, 1)).unwrap(),
            Some(_) => {}
        }
    }
    if rng.random() { reverse_complement(&read) } else { read }
}

/// Counts 20,000 reads with 3% errors. Returns the fraction that maps, and the fraction that maps to a wrong guide.
fn measure_nanopore_mapping(library: &[String], seed: u64) -> (f64, f64) {
    const READ_COUNT: usize = 20_000;
    // The reads of sample `i` come from the guides whose index is `i` modulo 7, so a count for any other guide is wrong.
    const SAMPLE_COUNT: usize = 7;
    let (project, mut rng) = (create_library_project(library.iter()), Xoshiro256PlusPlus::seed_from_u64(seed));
    for sample_index in 0..SAMPLE_COUNT {
        let spacers = library.iter().skip(sample_index).step_by(SAMPLE_COUNT).cycle().take(READ_COUNT / SAMPLE_COUNT);
        let reads: Vec<_> = spacers.map(|spacer| simulate_nanopore_read(spacer, 0.03, &mut rng)).collect();
        let name = format!("s{sample_index}");
        project.write_file(&format!("{name}.fq"), format_records(&name, &reads));
    }
    let (mut mapped_count, mut wrong_count) = (0, 0.0);
    for (sample_index, (_, counts, mapping_counts)) in count_project(&project).into_iter().enumerate() {
        assert!(mapping_counts.one_indel > mapping_counts.one_mismatch);
        mapped_count += mapping_counts.count_mapped();
        let wrong_entries = counts.iter().enumerate().filter(|(index, _)| index % SAMPLE_COUNT != sample_index);
        wrong_count += wrong_entries.map(|(_, count)| count).sum::<f64>();
    }
    println!("{mapped_count} of {READ_COUNT} reads map, and {wrong_count} to a wrong guide");
    (mapped_count as f64 / READ_COUNT as f64, wrong_count / READ_COUNT as f64)
}

#[test]
fn nanopore_reads_map_with_one_indel() {
    let (mapped_fraction, wrong_fraction) = measure_nanopore_mapping(&build_spacers(2000, 5), 1);
    assert!(mapped_fraction >= 0.85 && wrong_fraction < 0.001, "{mapped_fraction} mapped, {wrong_fraction} wrong");
}

#[test]
fn nanopore_reads_of_a_tiling_library_rarely_map_to_an_overlapping_guide() {
    // A read that lacks a terminal base is equally close to two tiles, so fewer map than with independent guides.
    let (mapped_fraction, wrong_fraction) = measure_nanopore_mapping(&build_tiles(1004, 3), 2);
    assert!(mapped_fraction >= 0.8 && wrong_fraction < 0.001, "{mapped_fraction} mapped, {wrong_fraction} wrong");
}

#[test]
fn synthesis_deletions_in_guides_and_in_one_primer_do_not_enable_indels() {
    let spacers = build_spacers(100, 6);
    let mut reads = build_staggered_reads(&spacers);
    for (index, read) in reads[..100].iter_mut().enumerate() {
        read.remove(if index < 50 { PROMOTER.len() - 4 } else { PROMOTER.len() + 10 });
    }
    let project = create_library_project(spacers.iter());
    project.write_file("a.fq", format_records("a", &reads));
    assert_eq!(count_project(&project)[0].2.one_indel, 0);
    project.write_file("guidewatch.toml", "[reads]\nindels = true\n");
    let mapping_counts = count_project(&project)[0].2;
    assert_eq!((mapping_counts.exact, mapping_counts.one_indel), (750, 50));
}

#[test]
fn low_mapping_names_the_conflicting_setting_before_the_library() {
    let project = create_library_project(build_library().iter().map(|spacer| format!("{spacer}AGG")));
    project.write_file("a_R1.fq", format_records("a", &build_amplicons(700)));
    project.write_file("a_R2.fq", format_records("a", &vec!["ACGT".repeat(12); 700]));
    for (settings, expected) in [
        ("offsets = [10]", "(--trim-5) excludes guides at offsets 9-15"),
        ("offsets = [3]", "(--trim-5) excludes guides at offsets 9-15"),
        ("strand = 'reverse'", "(--reverse-complement) excludes guides on the forward strand"),
        ("before = 'TTTTCCCC'\nafter = 'CCCCAAAA'", "`before` or `after` setting"),
        ("mate = 2", "`mate` setting"),
    ] {
        project.write_file("guidewatch.toml", format!("[reads]\n{settings}\n"));
        let inputs = project.compute_analysis().inputs.clone();
        let finding = inputs.quality.as_ref().unwrap().samples[0].verdict.finding.to_string();
        assert!(finding.contains(expected), "{settings}: {finding}");
    }
    let project = create_library_project(build_spacers(50, 7).iter());
    project.write_file("a.fq", format_records("a", &build_amplicons(700)));
    assert!(project.run_command("count -l library.tsv --fastq a.fq --trim-5 10 -n out").contains("wrong library"));
}
