//! Resolves what a read file's name means in the context of the other files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::file_name::{FastqName, ReadKind, is_numbered, is_padded_lane};
use crate::model::ReadFormat;

/// A read file and its resolved name.
pub struct FastqFile<'a> {
    pub path: &'a PathBuf,
    pub name: FastqName,
}

/// Parses `paths`, and omits each file of an unsupported format that has a converted copy beside it.
pub fn resolve_names<'a>(paths: &'a [PathBuf], expected_samples: &[&str]) -> Vec<FastqFile<'a>> {
    let mut files =
        Vec::from_iter(paths.iter().map(|path| FastqFile { path, name: FastqName::from_path(path, expected_samples) }));
    let is_supported = |file: &FastqFile| !matches!(file.name.format, ReadFormat::Unsupported { .. });
    // A converter may split a file into mates, whose sample name is then its stem.
    let list_keys =
        |file: &FastqFile| [&file.name.stem, &file.name.sample_name].map(|name| file.path.with_file_name(name));
    let converted_keys: BTreeSet<_> = files.iter().filter(|file| is_supported(file)).flat_map(list_keys).collect();
    files.retain(|file| is_supported(file) || !converted_keys.contains(&file.path.with_file_name(&file.name.stem)));
    mark_middle_reads_as_indexes(&mut files);
    files
}

/// A converter that writes index reads or UMIs as `R2` or `R3` gives the second mate the highest number.
fn mark_middle_reads_as_indexes(files: &mut [FastqFile]) {
    let mut last_label_by_key: BTreeMap<PathBuf, String> = BTreeMap::new();
    for file in files.iter().filter(|file| matches!(file.name.read_label.as_str(), "R3" | "R4")) {
        let last_label = last_label_by_key.entry(file.name.pair_key.clone()).or_default();
        *last_label = file.name.read_label.clone().max(std::mem::take(last_label));
    }
    for FastqFile { name, .. } in files.iter_mut().filter(|file| file.name.read_kind == ReadKind::Second) {
        if last_label_by_key.get(&name.pair_key).is_some_and(|last_label| *last_label != name.read_label) {
            name.read_kind = ReadKind::Index;
        }
    }
}

/// Prefixes a sample name with its directory if several directories have the same lane of it, as `rep1/low` and
/// `rep2/low` do. A name among `expected_samples` is one sample in any number of directories.
pub fn qualify_repeated_names(files: &mut [FastqFile], expected_samples: &[&str]) {
    let mut directories_by_key: BTreeMap<_, BTreeSet<Vec<String>>> = BTreeMap::new();
    for FastqFile { path, name } in files.iter() {
        let key = (name.sample_name.clone(), name.format.is_alignment(), name.lane, name.read_kind);
        directories_by_key.entry(key).or_default().insert(list_directories(path));
    }
    let mut directories_by_name: BTreeMap<String, BTreeSet<Vec<String>>> = BTreeMap::new();
    for ((name, ..), directories) in directories_by_key {
        if directories.len() > 1 && !expected_samples.contains(&name.as_str()) {
            directories_by_name.entry(name).or_default().extend(directories);
        }
    }
    for FastqFile { path, name } in files {
        let Some(all_directories) = directories_by_name.get(&name.sample_name) else { continue };
        let qualifier = build_qualifier(&list_directories(path), all_directories);
        name.sample_name.insert_str(0, &qualifier);
        name.stem.insert_str(0, &qualifier);
    }
}

/// Returns the names of the directories of `path`, without those that only name a lane.
fn list_directories(path: &Path) -> Vec<String> {
    let is_lane = |name: &str| {
        is_padded_lane(name) || ["lane", "lane_"].iter().any(|prefix| is_numbered(&name.to_lowercase(), prefix))
    };
    let names = path.parent().into_iter().flatten().map(|name| name.to_string_lossy().into_owned());
    names.filter(|name| !is_lane(name)).collect()
}

/// Returns `directories` without the first and last ones that all of `all_directories` share, each followed by `_`.
fn build_qualifier(directories: &[String], all_directories: &BTreeSet<Vec<String>>) -> String {
    let is_shared_prefix =
        |&length: &usize| all_directories.iter().all(|other| other.starts_with(&directories[..length]));
    let start = (1..=directories.len()).take_while(is_shared_prefix).count();
    let is_shared_suffix =
        |&end: &usize| all_directories.iter().all(|other| other[start..].ends_with(&directories[end..]));
    let end = (start..directories.len()).find(is_shared_suffix).unwrap_or(directories.len());
    directories[start..end].iter().flat_map(|name| [name, "_"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn qualifies_only_names_that_repeat_a_lane_in_another_directory() {
        for (paths, expected) in [
            (&["x/rep1/low.fq", "x/rep2/low.fq.gz", "x/rep2/high.fq"][..], &["rep1_low", "rep2_low", "high"][..]),
            (&["a/fastq_pass/barcode01/p.fq", "b/fastq_pass/barcode01/q.fq"], &["a_barcode01", "b_barcode01"]),
            (&["d1/m1/a.fq", "d1/m2/a.fq", "d2/m1/a.fq"], &["d1_m1_a", "d1_m2_a", "d2_m1_a"]),
            (&["a.fq", "old/a.fq"], &["a", "old_a"]),
            (&["L001/a.fq", "Lane2/a.fq"], &["a", "a"]),
            (&["x/a_S1_L001_R1_001.fq", "y/a_S1_L002_R1_001.fq", "z/a_S1_R1_001.fq"], &["a", "a", "a"]),
            (&["fastq/a.fq", "bam/a.bam"], &["a", "a"]),
            (&["run1/listed.fq", "run2/listed.fq"], &["listed", "listed"]),
        ] {
            let paths = Vec::from_iter(paths.iter().map(PathBuf::from));
            let mut files = resolve_names(&paths, &["listed"]);
            qualify_repeated_names(&mut files, &["listed"]);
            assert_eq!(Vec::from_iter(files.iter().map(|file| file.name.sample_name.as_str())), expected);
        }
    }

    #[test]
    fn highest_read_number_is_the_second_mate() {
        let paths = [1, 2, 3, 4].map(|number| PathBuf::from(format!("a_S1_R{number}_001.fq")));
        let list_kinds = |paths| Vec::from_iter(resolve_names(paths, &[]).iter().map(|file| file.name.read_kind));
        assert_eq!(list_kinds(&paths[..3]), [ReadKind::First, ReadKind::Index, ReadKind::Second]);
        assert_eq!(list_kinds(&paths), [ReadKind::First, ReadKind::Index, ReadKind::Index, ReadKind::Second]);
    }
}
