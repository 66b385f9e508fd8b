//! Tables in the encodings that editors and spreadsheets write, invalid inputs, and inputs that exceed the limits.

use guidewatch::internal::simulate::{ScreenKind, ScreenSpec};

use crate::support::{TestProject, build_small_spec, compress_gzip};

/// Converts tab-separated `text` to a workbook, with numbers as numeric cells.
fn encode_workbook(text: &str) -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    write_sheet(workbook.add_worksheet(), text);
    workbook.save_to_buffer().unwrap()
}

fn write_sheet(sheet: &mut rust_xlsxwriter::Worksheet, text: &str) {
    for (row, line) in (0..).zip(text.lines()) {
        for (column, cell) in (0..).zip(line.split('\t')) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number),
                Err(_) => sheet.write(row, column, cell),
            }
            .unwrap();
        }
    }
}

#[test]
fn settings_select_the_sheets_of_one_workbook() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let expected = project.run_without_cache();
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let counts = project.read_file("counts.tsv");
    for (name, text) in
        [("scaled", counts.replace('1', "2")), ("raw", counts), ("gates", project.read_file("bins.tsv"))]
    {
        write_sheet(workbook.add_worksheet().set_name(name).unwrap(), &text);
    }
    project.write_file("screen.xlsx", workbook.save_to_buffer().unwrap());
    let files = "[files]\ncounts = 'screen.xlsx'\nbins = 'screen.xlsx'\n";
    project.write_file("guidewatch.toml", files);
    project.assert_command_fails("check", 1, &["`scaled`", "`raw`", "[sheets]"]);
    project.write_file("guidewatch.toml", format!("{files}[sheets]\ncounts = 'raw'\nbins = 'gates'\n"));
    assert_eq!(project.run_without_cache(), expected);
}

#[test]
fn init_finds_the_tables_of_one_worksheet() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let expected = project.run_without_cache();
    let (counts, bins) = (project.read_file("counts.tsv"), project.read_file("bins.tsv"));
    project.remove_file("counts.tsv");
    project.remove_file("bins.tsv");
    let mut bin_lines = bins.lines();
    let join_lines = |line| format!("{line}\t\t{}\n", bin_lines.next().unwrap_or_default());
    for text in [counts.lines().map(join_lines).collect(), format!("{counts}\nGates\n{bins}")] {
        project.write_file("screen.xlsx", encode_workbook(&text));
        let output = project.run_command("init");
        assert!(output.contains("its sheet `Sheet1!A1` is the counts table") && !output.contains("Needed"), "{output}");
        assert_eq!(project.run_without_cache(), expected);
        project.write_file("guidewatch.toml", "[files]\ncounts = 'screen.xlsx'\nbins = 'screen.xlsx'\n");
        assert_eq!(project.run_without_cache(), expected);
        project.write_file("guidewatch.toml", "files.counts = 'screen.xlsx'\nsheets.counts = 'Sheet1!B2'\n");
        project.assert_command_fails("check", 1, &["no table starts at cell `B2`", "`Sheet1!A1`"]);
        project.remove_file("guidewatch.toml");
        project.remove_file("samples.tsv");
    }
}

#[test]
fn init_reads_the_sheet_that_the_settings_name() {
    let project = TestProject::new();
    let mut workbook = rust_xlsxwriter::Workbook::new();
    for (name, samples) in [("first", "T0\tT7"), ("second", "T0\tT21")] {
        let text = format!("guide\tgene\t{samples}\ng1\tA\t50\t7\ng2\tA\t60\t9\n");
        write_sheet(workbook.add_worksheet().set_name(name).unwrap(), &text);
    }
    project.write_file("counts.xlsx", workbook.save_to_buffer().unwrap());
    let output = project.run_command("init");
    assert!(
        output.contains("Needed: a valid count table") && output.contains("`first`, `second` could each be the table"),
        "{output}"
    );
    project.write_file("guidewatch.toml", "[sheets]\ncounts = 'second'\n");
    project.run_command("init");
    assert!(project.read_file("design.tsv").starts_with("Samples\tbaseline\tT21\n"));
}

#[test]
fn empty_last_cell_of_a_worksheet_is_a_missing_count() {
    let project = TestProject::new();
    project.write_file("counts.xlsx", encode_workbook("guide\tgene\ta\tb\ng1\tA\t50\t7\ng2\tA\t60\ng3\tB\t9\t8"));
    project.write_file("design.tsv", "Samples baseline drug\na 1 0\nb 1 1\n");
    let output = project.try_run_command("check").text;
    assert!(output.contains("`b` has no count for 1 guide: `g2`"), "{output}");
}

#[test]
fn init_finds_a_fasta_library_and_ignores_a_reference_sequence() {
    let project = TestProject::new();
    project.write_file("guides.fa", ">A_1\nACGTACGTACGTAACC\n>A_2\nTTGTACGTACGTAACC\n");
    project.write_file("vector.fasta", format!(">vector\n{}", "ACGTACGTAC\n".repeat(90)));
    project.run_command("init");
    assert!(project.read_file("guidewatch.toml").contains("library = \"guides.fa\""));
}

#[test]
fn broken_display_tracks_cause_only_warnings() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.write_file("genes.bed", "chr1\t9\t3\n");
    // The count table has an element column, so this file is only a track.
    project.write_file("elements.bed", "chr1\n");
    project.write_file("guidewatch.toml", "[files]\ntracks = ['absent.bed']\n");
    let output = project.run_command("run");
    assert_eq!(output.matches("so the track is not displayed").count(), 3, "{output}");
    assert!(!project.read_table("results/hits.tsv").is_empty());
}

#[test]
fn results_are_equal_for_every_table_encoding() {
    type Encoder = fn(&str) -> Vec<u8>;
    let encodings: [(&str, Encoder); 12] = [
        ("tab", |text| [b"# 5 \xb5M\n#", text.as_bytes()].concat()),
        ("tsv", |text| {
            let mut lines = text.lines();
            let header = format!("{}\n", lines.next().unwrap());
            header
                .into_bytes()
                .into_iter()
                .chain((1..).zip(lines).flat_map(|(number, line)| format!("{number}\t{line}\n").into_bytes()))
                .collect()
        }),
        ("tsv", |text| text.replace('\n', "\r").into()),
        ("csv", |text| format!("\u{feff}{}", text.replace('\t', ",").replace('\n', "\r\n")).into()),
        ("csv", |text| text.replace('\t', ";").replace('.', ",").into()),
        ("csv", |text| {
            text.lines().flat_map(|line| format!("\"{}\"\n", line.replace('\t', "\",\"")).into_bytes()).collect()
        }),
        ("txt", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("txt", |text| format!("Screen of 3 May\n\n{}\t\t\n\n", text.replace('\n', "\n\n")).into()),
        ("txt", |text| text.replacen('\t', " ", text.lines().next().unwrap().matches('\t').count()).into()),
        ("tsv", |text| text.replace("1\n", "1 \n").replace("\t1\t", "\t1.0\t").trim_end().into()),
        ("tsv.gz", |text| compress_gzip(text.as_bytes())),
        ("xlsx", encode_workbook),
    ];
    for (kind, tables) in [(ScreenKind::Tiling, ["counts", "bins"]), (ScreenKind::Growth, ["counts", "design"])] {
        let project = TestProject::from_spec(build_small_spec(kind));
        project.write_file("guidewatch.toml", "[mle.permutation]\nrounds = 1\n");
        let (expected, texts) =
            (project.run_without_cache(), tables.map(|name| project.read_file(&format!("{name}.tsv"))));
        for name in tables {
            project.remove_file(&format!("{name}.tsv"));
        }
        for (index, (extension, encode)) in encodings.iter().enumerate() {
            let file_names = tables.map(|name| format!("{name}.{extension}"));
            for (file_name, text) in file_names.iter().zip(&texts) {
                project.write_file(file_name, encode(text));
            }
            assert!(project.run_without_cache() == expected, "{kind:?}, encoding {index}");
            for file_name in &file_names {
                project.remove_file(file_name);
            }
        }
    }
}

#[test]
fn check_reports_every_problem_at_once() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Tiling));
    project.edit_table("bins.tsv", |rows| rows[2][2] = "7".to_owned());
    project.write_file("elements.bed", "chr1\t9\t3\n");
    project.write_file("exclusions.tsv", "kind\tname\ngene\tA\n");
    project.edit_table("counts.tsv", |rows| rows[9].truncate(6));
    project.assert_command_fails(
        "check",
        1,
        &["bins.tsv, line 3", "elements.bed, line 1", "exclusions.tsv, line 2", "counts.tsv, line 10", "4 errors"],
    );
    assert!(!project.get_path("results").exists() && !project.get_path(".guidewatch").exists());
}

#[test]
fn error_in_a_later_chunk_has_its_line_and_column() {
    let project = TestProject::from_spec(ScreenSpec { target_count: 5000, ..build_small_spec(ScreenKind::Sorting) });
    project.edit_table("counts.tsv", |rows| {
        rows[19_000][3] = "many".to_owned();
        rows.insert(10_000, Vec::new());
    });
    project.assert_command_fails("check", 1, &["counts.tsv, line 19002, column 4: `many`"]);
}

#[test]
fn ambiguous_inputs_cause_an_error_or_a_warning() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Growth));
    project.write_file(
        "counts.tsv",
        project.read_file("counts.tsv").replace("GENE01", "3-Mar").replace("GENE02", "NEGR1").replace("g010", "g009"),
    );
    let output = project.run_command("run");
    assert!(
        output.contains("into dates: `3-Mar`")
            && output.contains("repeated in 1 row: `g009`")
            && output.contains("selected 80 control guides"),
        "{output}"
    );
    for (file, content, expected_text) in [
        ("counts.csv", "", &["could each be the counts file"][..]),
        ("samples.tsv", "sample\tcondition\na\tdrug\nb\tDrug.\n", &["samples.tsv, line 3", "is spelled `drug` above"]),
        ("bins.tsv", "Bin\tbinStartQ\tbinEndQ\nA\t0\t0.1\n", &["both bins"]),
        ("guidewatch.toml", "\n[maude]\nwindw = 1\n", &["guidewatch.toml, line 3", "windw"]),
        ("guidewatch.toml", "[controls]\ngenes = ['CTRL']\n", &["matches no guide"]),
    ] {
        project.write_file(file, content);
        project.assert_command_fails("run", 1, expected_text);
        project.remove_file(file);
    }
}

#[test]
fn oversized_input_is_rejected_under_a_memory_limit() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let sample_names: Vec<String> = (0..6000).map(|index| format!("s{index}")).collect();
    let wide_table = format!("guide\t{}\ng1{}\n", sample_names.join("\t"), "\t1".repeat(6000));
    let gzip_bomb = compress_gzip(b"g\t1\n".repeat(1 << 22)).repeat(130);
    for (content, expected_text) in
        [(wide_table.into_bytes(), "5,000 samples"), (vec![b'x'; 3 << 20], "1,048,576 bytes"), (gzip_bomb, "2 GiB")]
    {
        project.write_file("counts.tsv", content);
        let process = project.run_after_shell_setup("ulimit -v 1000000", "run --threads 2");
        let output = String::from_utf8_lossy(&process.stderr);
        assert!(
            process.status.code() == Some(1) && output.contains("counts.tsv") && output.contains(expected_text),
            "{output}"
        );
    }
}
