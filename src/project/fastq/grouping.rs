//! Groups FASTQ files into samples and mate pairs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::file_name::ReadKind;
use super::name_resolution::{FastqFile, qualify_repeated_names, resolve_names};
use crate::model::text::{NameList, format_count};
use crate::model::{Diagnostic, Diagnostics, ReadUnit};
use crate::project::sample_sheet::{SampleRow, SampleSheet};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("no sample includes {}: {paths}", format_count(.paths.len(), "FASTQ file"))]
#[diagnostic(
    code(samples::unassigned_fastq),
    severity(Warning),
    help("Add them to the `fastq` column if they belong to this screen")
)]
struct UnassignedFilesWarning {
    paths: NameList,
}

/// Groups `paths` by the `fastq` column of `sheet` or, without one, by file name. `expected_samples` are the sample
/// names in the sample sheet and the design. Index reads are skipped, and the units of unassigned reads come last.
pub fn group_files(
    paths: &[PathBuf],
    sheet: Option<&SampleSheet>,
    expected_samples: &[&str],
    diagnostics: &mut Diagnostics,
) -> Vec<ReadUnit> {
    let patterns = Vec::from_iter(sheet.iter().flat_map(|sheet| &sheet.rows).flat_map(|row| &row.fastq_patterns));
    let listed_names =
        Vec::from_iter(expected_samples.iter().copied().chain(patterns.iter().map(|name| name.as_str())));
    let mut files = resolve_names(paths, &listed_names);
    qualify_repeated_names(&mut files, &listed_names);
    let is_listed = |file: &FastqFile| patterns.iter().any(|pattern| file.path.ends_with(pattern));
    let unassigned_files = Vec::from_iter(files.extract_if(.., |file| file.name.is_unassigned && !is_listed(file)));
    files.retain(|file| file.name.read_kind != ReadKind::Index);

    let mut units = group_sample_files(&files, sheet, expected_samples, diagnostics);
    units.extend(unassigned_files.into_iter().filter(|file| file.name.read_kind == ReadKind::First).map(|file| {
        let (sample_name, first_path) = (file.name.sample_name, file.path.clone());
        ReadUnit { sample_name, first_path, is_unassigned: true, ..ReadUnit::default() }
    }));
    units
}

fn group_sample_files(
    files: &[FastqFile],
    sheet: Option<&SampleSheet>,
    expected_samples: &[&str],
    diagnostics: &mut Diagnostics,
) -> Vec<ReadUnit> {
    let Some(sheet) = sheet.filter(|sheet| sheet.rows.iter().any(|row| !row.fastq_patterns.is_empty())) else {
        return pair_files(files.iter(), None, expected_samples);
    };
    let relocated_paths = match_external_paths(files, sheet);
    let mut units = Vec::new();
    for row in &sheet.rows {
        let is_member = |file: &&FastqFile| {
            matches_row(file, row)
                || relocated_paths.get(file.path).is_some_and(|path| row.fastq_patterns.contains(path))
        };
        let mut row_units = pair_files(files.iter().filter(is_member), Some(&row.name), &[]);
        row_units.retain(|unit| !units.contains(unit));
        units.append(&mut row_units);
    }
    let assigned_paths: foldhash::HashSet<&PathBuf> = units.iter().flat_map(ReadUnit::iter_paths).collect();
    let paths: NameList = files
        .iter()
        .filter(|file| !assigned_paths.contains(file.path))
        .map(|file| file.path.to_string_lossy())
        .collect();
    if !paths.is_empty() {
        diagnostics.push(Diagnostic::from(UnassignedFilesWarning { paths }).in_file(&sheet.file));
    }
    units
}

/// Returns the absolute path or URL in `sheet` that denotes each of `files`: the only one that ends with the file's
/// relative path or, if no other file has its name, with that name.
fn match_external_paths<'a>(files: &[FastqFile<'a>], sheet: &'a SampleSheet) -> BTreeMap<&'a PathBuf, &'a String> {
    let mut patterns_by_name: BTreeMap<_, BTreeSet<&String>> = BTreeMap::new();
    for pattern in sheet.rows.iter().flat_map(|row| &row.fastq_patterns) {
        if is_external_path(pattern) {
            patterns_by_name.entry(Path::new(pattern).file_name()).or_default().insert(pattern);
        }
    }
    let find_pattern = |file: &FastqFile<'a>| {
        let patterns = patterns_by_name.get(&file.path.file_name())?;
        let has_unique_name = files.iter().filter(|other| other.path.file_name() == file.path.file_name()).count() == 1;
        let mut matches = patterns
            .iter()
            .filter(|pattern| Path::new(pattern).ends_with(file.path) || (has_unique_name && patterns.len() == 1));
        let pattern = *matches.next()?;
        matches.next().is_none().then_some((file.path, pattern))
    };
    files.iter().filter_map(find_pattern).collect()
}

/// Returns whether `pattern` is an absolute path or a URL.
pub(super) fn is_external_path(pattern: &str) -> bool {
    pattern.starts_with('/') || pattern.contains("://")
}

/// Returns whether a pattern of `row` matches `file`. A row without patterns matches by sample name.
fn matches_row(file: &FastqFile, row: &SampleRow) -> bool {
    if row.fastq_patterns.is_empty() {
        return row.name == file.name.sample_name || row.name == file.name.stem;
    }
    row.fastq_patterns.iter().any(|pattern| {
        let pattern = Path::new(pattern.strip_prefix("./").unwrap_or(pattern));
        file.path.ancestors().any(|ancestor| ancestor.ends_with(pattern))
            || pattern == Path::new(&file.name.sample_name)
    })
}

/// Returns one unit per mate pair or unpaired file. `assigned_sample` overrides the names in the paths. A file whose
/// stem is one of `expected_samples` is that sample, and is never paired.
fn pair_files<'a>(
    files: impl Iterator<Item = &'a FastqFile<'a>>,
    assigned_sample: Option<&str>,
    expected_samples: &[&str],
) -> Vec<ReadUnit> {
    let mut files_by_key: BTreeMap<_, Vec<&FastqFile>> = BTreeMap::new();
    for file in files {
        let expected_stem = Some(file.name.stem.as_str()).filter(|stem| expected_samples.contains(stem));
        files_by_key.entry((&file.name.pair_key, expected_stem)).or_default().push(file);
    }
    let resolve_name = |name: &str| assigned_sample.unwrap_or(name).to_owned();
    let mut units = Vec::new();
    for ((_, expected_stem), mut files) in files_by_key {
        files.sort_by_key(|file| file.name.read_kind == ReadKind::Second);
        if let [first, second] = files[..]
            && (first.name.read_kind, second.name.read_kind) == (ReadKind::First, ReadKind::Second)
        {
            let may_be_two_samples = first.name.stem.ends_with(['1', '2']) && !first.name.stem.ends_with("001");
            units.push(ReadUnit {
                sample_name: resolve_name(&first.name.sample_name),
                first_path: first.path.clone(),
                second_path: Some(second.path.clone()),
                names_if_unpaired: may_be_two_samples
                    .then(|| [first, second].map(|file| resolve_name(&file.name.stem))),
                ..ReadUnit::default()
            });
            continue;
        }
        for FastqFile { path, name } in files {
            let keeps_label = expected_stem.is_some()
                || (name.has_ambiguous_label && !expected_samples.contains(&name.sample_name.as_str()));
            let sample_name = resolve_name(if keeps_label { &name.stem } else { &name.sample_name });
            units.push(ReadUnit { sample_name, first_path: (*path).clone(), ..ReadUnit::default() });
        }
    }
    units
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::sample_sheet::read_sample_sheet;
    use crate::project::table::FileContent;

    fn summarize_units(units: &[ReadUnit]) -> Vec<(&str, usize)> {
        units.iter().map(|unit| (unit.sample_name.as_str(), unit.iter_paths().count())).collect()
    }

    #[test]
    fn matches_absolute_paths_and_urls_unless_ambiguous() {
        let text = "sample,fastq_1\na,s3://bucket/x.fq.gz\nb,/data/b/y.fq.gz\nc,/data/c/y.fq.gz\n";
        let sheet = read_sample_sheet(FileContent::from_text(text)).unwrap();
        let paths = ["reads/x.fq.gz", "b/y.fq.gz", "y.fq.gz"].map(PathBuf::from);
        let units = group_files(&paths, Some(&sheet), &[], &mut Diagnostics::default());
        assert_eq!(summarize_units(&units), [("a", 1), ("b", 1)]);
    }

    #[test]
    fn groups_lanes_mates_and_barcodes_and_skips_index_reads() {
        let paths = [
            "a_S1_L001_I1_001.fastq.gz",
            "a_S1_L001_R1_001.fastq.gz",
            "a_S1_L001_R2_001.fastq.gz",
            "a_S1_L002_R1_001.fastq.gz",
            "Undetermined_S0_L001_R1_001.fastq.gz",
            "fastq_pass/barcode01/FAX_pass_barcode01_1.fastq.gz",
            "fastq_pass/barcode01/FAX_pass_barcode01_2.fastq.gz",
            "rep_1.fq",
        ];
        let units = group_files(&paths.map(PathBuf::from), None, &[], &mut Diagnostics::default());
        let expected = [("a", 2), ("a", 1), ("barcode01", 1), ("barcode01", 1), ("rep_1", 1), ("Undetermined", 1)];
        assert_eq!(summarize_units(&units), expected);
        assert_eq!(units.iter().position(|unit| unit.is_unassigned), Some(5));
    }

    #[test]
    fn expected_sample_names_prevent_pairing() {
        let paths = ["a_1.fq", "a_2.fq"].map(PathBuf::from);
        let group_paths = |expected_samples| group_files(&paths, None, expected_samples, &mut Diagnostics::default());
        assert_eq!(group_paths(&[])[0].names_if_unpaired, Some(["a_1", "a_2"].map(str::to_owned)));
        assert_eq!(summarize_units(&group_paths(&["a_1", "a_2"])), [("a_1", 1), ("a_2", 1)]);
    }

    #[test]
    fn sample_sheet_assigns_files_and_unassigned_files_are_reported() {
        let sheet = read_sample_sheet(FileContent::from_text("sample,fastq\nx,./lane;b\nc,\n")).unwrap();
        let paths = ["b_R1.fq", "b_R2.fq", "c.fq", "lane/a.fq", "other.fq"].map(PathBuf::from);
        let mut diagnostics = Diagnostics::default();
        let units = group_files(&paths, Some(&sheet), &[], &mut diagnostics);
        assert_eq!(summarize_units(&units), [("x", 2), ("x", 1), ("c", 1)]);
        assert_eq!(diagnostics.iter().map(|warning| &*warning.code).collect::<Vec<_>>(), ["samples::unassigned_fastq"]);
    }
}
