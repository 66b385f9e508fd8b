//! Runs the command lines of MAGeCK pipelines through `count` and `mle`.

use std::collections::BTreeMap;

use guidewatch::internal::reads::reverse_complement;

use crate::support::{TestProject, get_repository_path};

const GUIDE_COUNT: usize = 40;
const PROMOTER: &str = "GGAAAGGACGAAACACCG";
const SCAFFOLD: &str = "GTTTTAGAGCTAGAAATAGC";

fn build_guide(index: usize) -> String {
    let bits = xxhash_rust::xxh3::xxh3_64(&index.to_le_bytes());
    (0..20).map(|position| char::from(b"ACGT"[(bits >> (2 * position)) as usize & 3])).collect()
}

fn build_amplicon(guide_index: usize) -> String {
    format!("{PROMOTER}{}{SCAFFOLD}", build_guide(guide_index % GUIDE_COUNT))
}

fn write_reads(project: &TestProject, name: &str, read_count: usize, build_read: impl Fn(usize) -> String) {
    let format_record = |index: usize| {
        let bases = build_read(index);
        [format!("@read{index}"), bases.clone(), "+".to_owned(), "I".repeat(bases.len())].join("\n") + "\n"
    };
    project.write_file(name, (0..read_count).map(format_record).collect::<String>());
}

/// Creates `library.csv`, which has no header and numbers as genes, and `a.fq` with 10 reads per guide.
fn create_read_project() -> TestProject {
    let project = TestProject::new();
    let format_row = |index: usize| format!("sg{index},{},{}\n", build_guide(index), 1000 + index / 4);
    project.write_file("library.csv", (0..GUIDE_COUNT).map(format_row).collect::<String>());
    write_reads(&project, "a.fq", 10 * GUIDE_COUNT, build_amplicon);
    project
}

fn create_growth_project() -> TestProject {
    TestProject::copy_from(&get_repository_path("tests/fixtures/growth"))
}

fn read_counts(project: &TestProject, name: &str, id_column: &str) -> BTreeMap<String, f64> {
    let rows = project.read_table(name);
    rows.iter().map(|row| (row.get_text(id_column).to_owned(), row.get_number("sample1"))).collect()
}

#[test]
fn link_named_mageck_prints_the_version_and_counts() {
    let project = create_read_project();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_guidewatch"), project.get_path("mageck")).unwrap();
    let run_link = |command_line: &str| {
        let mut command = std::process::Command::new(project.get_path("mageck"));
        let output = command.args(command_line.split(' ')).current_dir(project.get_path("")).output().unwrap();
        assert!(output.status.success(), "{command_line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(run_link("-v"), project.run_command("--version"));
    assert!(run_link("count -l library.csv --fastq a.fq").contains("400 mapped"));
    assert_eq!(project.read_table("sample1.count.txt")[0].get_text("Gene"), "1000");
}

#[test]
fn defaults_and_flags_without_effect_change_no_count() {
    let project = create_read_project();
    project.run_command("count -l library.csv --fastq a.fq -n plain");
    let flags = "--keep-tmp --sgrna-len 20 --count-n --umi none --umi-start -1 --umi-end -1 --umi-start-2 -1 \
                 --umi-end-2 -1 --pairguide none --pg-start -1 --pg-min-read 3 --count-pair False --trim-5 AUTO";
    let output =
        project.run_command(&format!("count -l library.csv --fastq a.fq --sample-label '' --pdf-report {flags}"));
    assert_eq!(project.read_file("sample1.count.txt"), project.read_file("plain.count.txt"));
    assert!(output.contains("sample1.report.html instead of a PDF"), "{output}");
    assert!(project.read_file("sample1.report.html").contains(">sample1</td>"));
    project.run_command(&format!("count -k plain.count.txt -n table --pdf-report {flags}"));
    assert_eq!(project.read_file("table.count_normalized.txt"), project.read_file("plain.count_normalized.txt"));
}

#[test]
fn missing_features_are_rejected_by_name() {
    let project = create_read_project();
    for (command_line, expected) in [
        ("count -l library.csv --fastq a.fq --umi firstpair", "--umi firstpair is not supported"),
        ("mle -k a --day0-label b -p", "--PPI-prior is not supported"),
        ("mle -k a --day0-label b -e c", "--negative-control is not supported"),
        ("plot -k a -g b", "`plot` is not supported"),
    ] {
        project.assert_command_fails(command_line, 2, &[expected]);
    }
}

#[test]
fn read_that_fails_in_mate_1_is_tried_in_mate_2() {
    let project = create_read_project();
    // Mate 1 has the guide in reads 0 to 299, and mate 2 in reads 200 to 399.
    for (name, range) in [("1", 0..300), ("2", 200..400)] {
        let build_read = |index| if range.contains(&index) { build_amplicon(index) } else { "T".repeat(58) };
        write_reads(&project, &format!("forward{name}.fq"), 400, build_read);
        write_reads(&project, &format!("reverse{name}.fq"), 400, |index| reverse_complement(&build_read(index)));
    }
    for (flags, expected) in [
        ("forward1.fq --fastq-2 reverse2.fq", "400 reads, 400 mapped"),
        ("reverse1.fq --fastq-2 forward2.fq --reverse-complement", "400 reads, 400 mapped"),
        ("forward1.fq --fastq-2 reverse2.fq --count-pair True", "400 reads, 300 mapped"),
    ] {
        let output = project.run_command(&format!("count -l library.csv --fastq {flags}"));
        assert!(output.contains(expected), "{flags}: {output}");
    }
}

#[test]
fn pairguide_counts_every_combination_of_two_libraries() {
    let project = create_read_project();
    // One in eight reads has no second guide. The two positions share their library.
    let select_pair = |index: usize| (index % GUIDE_COUNT, (!index.is_multiple_of(8)).then_some(index * index / 7 % 5));
    let build_second = |index| select_pair(index).1.map_or("T".repeat(20), build_guide);
    let read_count = 6000;
    write_reads(&project, "both.fq", read_count, |index| {
        format!("{}{}{PROMOTER}{}{SCAFFOLD}", "C".repeat(index % 3), build_amplicon(index), build_second(index))
    });
    write_reads(&project, "1.fq", read_count, |index| reverse_complement(&build_amplicon(index)));
    write_reads(&project, "2.fq", read_count, |index| format!("ACG{}GTTT", reverse_complement(&build_second(index))));
    let mut expected = BTreeMap::new();
    for (first, second) in (0..read_count).map(select_pair) {
        if let Some(second) = second {
            *expected.entry(format!("sg{first}_sg{second}")).or_insert(0.0) += 1.0;
        }
    }
    let command = "count -l library.csv --list-seq-2 library.csv --pairguide";
    let first_mate_flags = "firstpair --fastq both.fq --pg-start 38 --pg-end 58";
    let second_mate_flags = "secondpair --fastq 1.fq --fastq-2 2.fq --reverse-complement --reverse-complement-2";
    for flags in [first_mate_flags, &format!("{second_mate_flags} --pg-start-2 3 --pg-end-2 23")] {
        project.run_command(&format!("{command} {flags} --pg-min-read 1"));
        assert_eq!(read_counts(&project, "sample1.pg_count.txt", "sgRNA1_sgRNA2"), expected, "{flags}");
        assert!(read_counts(&project, "sample1.count.txt", "sgRNA").values().all(|&count| count == 150.0), "{flags}");
    }

    expected.retain(|_, count| *count >= 43.0);
    let (listed_pair, count) = expected.pop_first().unwrap();
    project.write_file("pairs.txt", format!("guide1\tguide2\n{}\nsg1\tabsent\n", listed_pair.replace('_', "\t")));
    let flags = "--pg-pair-only pairs.txt --pg-min-read 43 --unmapped-to-file";
    assert!(project.run_command(&format!("{command} {first_mate_flags} {flags}")).contains("`sg1 absent`"));
    assert_eq!(read_counts(&project, "sample1.pg_count.txt", "sgRNA1_sgRNA2"), [(listed_pair, count)].into());
    assert_eq!(read_counts(&project, "sample1.pg_unmapped.txt", "sgRNA1_sgRNA2"), expected);

    for (window, expected_code, expected) in [
        ("", 2, "--pg-start-2 < --pg-end-2"),
        ("--pg-start-2 3 --pg-end-2 22", 1, "19 bases"),
        ("--pg-start-2 0 --pg-end-2 20", 1, "no read has both"),
    ] {
        project.assert_command_fails(&format!("{command} {second_mate_flags} {window}"), expected_code, &[expected]);
    }
}

#[test]
fn headers_do_not_change_the_betas() {
    let project = create_growth_project();
    project.edit_table("counts.tsv", |rows| rows.iter_mut().for_each(|row| row.truncate(5)));
    let fit_betas = |header: [&str; 5]| {
        project.edit_table("counts.tsv", |rows| rows[0] = header.map(str::to_owned).into());
        project.run_command(&format!("mle -k counts.tsv --day0-label {} --permutation-round 1 --debug", header[2]));
        let rows = project.read_table("sample1.gene_summary.txt");
        Vec::from_iter(rows.iter().map(|row| row.get_text(&format!("{}|beta", header[4])).to_owned()))
    };
    assert_eq!(fit_betas(["sgRNA", "Gene", "a", "b", "c"]), fit_betas(["oligo", "locus", "start", "id", "pos"]));
}

#[test]
fn cell_line_overrides_the_columns_of_the_design() {
    let project = create_growth_project();
    let genes = project.read_table("truth.tsv");
    let fit_with_copy_numbers = |header: &str, flags: &str| {
        let rows = genes.iter().enumerate().map(|(index, row)| {
            [row.get_text("Gene").to_owned(), (index % 3).to_string(), (index % 4).to_string()].join("\t") + "\n"
        });
        project.write_file("cnv.txt", format!("SYMBOL\t{header}\n{}", rows.collect::<String>()));
        project
            .run_command(&format!("mle -k counts.tsv -d design.tsv --cnv-norm cnv.txt --permutation-round 1 {flags}"));
        project.read_file("sample1.gene_summary.txt")
    };
    let expected = fit_with_copy_numbers("unused\tline", "--cell-line line");
    assert_eq!(fit_with_copy_numbers("cond1\tline", "--cell-line line"), expected);
    assert_ne!(fit_with_copy_numbers("cond1\tcond2", ""), expected);
}

#[test]
fn first_gene_set_replaces_the_essential_genes() {
    let project = create_growth_project();
    let mut genes = project.read_table("truth.tsv");
    genes.sort_by(|first, second| first.get_number("cond1").total_cmp(&second.get_number("cond1")));
    let depleted_genes = Vec::from_iter(genes[..8].iter().map(|row| row.get_text("Gene")));
    project.write_file("sets.gmt", format!("depleted\tna\t{}\nother\tna\tX\n", depleted_genes.join("\t")));
    let baseline = project.read_file("counts.tsv").split('\t').nth(2).unwrap().to_owned();
    project.run_command(&format!("count -k counts.tsv --day0-label {baseline} --gmt-file sets.gmt"));
    let rows = project.read_table("sample1.countsummary.txt");
    let row = rows.iter().find(|row| row.get_text("Label").starts_with("cond1")).unwrap();
    assert!(row.get_number("NegSelQCGene") == 8.0 && row.get_number("NegSelQC") > 0.8, "{row:?}");
}
