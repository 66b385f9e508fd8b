//! Decides which read files are pools. A sheet often lists the indexes of files that are already demultiplexed, so a
//! barcode alone does not make a pool.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::file_name::{FastqName, ReadKind};
use super::grouping::{group_files, is_external_path};
use super::name_resolution::{FastqFile, resolve_names};
use crate::model::{Diagnostic, Diagnostics, PoolBarcodes, ReadUnit};
use crate::project::barcodes::{build_pool_barcodes, parse_barcodes};
use crate::project::sample_sheet::{SampleRow, SampleSheet};

/// The paths of each pool, and the rows of its samples.
type PoolRows<'a> = Vec<(BTreeSet<PathBuf>, Vec<&'a SampleRow>)>;

/// Returns the units of the pools among `paths`, and the paths that are in no pool. A file is a pool if several samples
/// with barcodes name it, or if it belongs to no sample while no sample with a barcode has a file or a run folder.
pub fn split_pools(
    paths: &[PathBuf],
    sheet: Option<&SampleSheet>,
    expected_samples: &[&str],
    has_run_folder: bool,
) -> Result<(Vec<ReadUnit>, Vec<PathBuf>), Diagnostic> {
    let Some(sheet) = sheet.filter(|sheet| sheet.rows.iter().any(|row| !row.barcodes.is_empty())) else {
        return Ok((Vec::new(), paths.to_vec()));
    };
    let mut pools = find_shared_files(paths, sheet);
    if !has_run_folder {
        pools.extend(find_unassigned_pool(paths, sheet, expected_samples));
    }
    let files = resolve_names(paths, &[]);
    let mut units = Vec::new();
    for (pool_paths, rows) in pools {
        units.extend(build_pool_units(&pool_paths, &files, &build_pool_barcodes(sheet, &rows)?));
    }
    let pooled_paths: BTreeSet<&PathBuf> = units.iter().flat_map(ReadUnit::iter_paths).collect();
    let other_paths = paths.iter().filter(|path| !pooled_paths.contains(path)).cloned().collect();
    Ok((units, other_paths))
}

/// Returns the files that the `fastq` column assigns to several samples, of which at least one has a barcode.
fn find_shared_files<'a>(paths: &[PathBuf], sheet: &'a SampleSheet) -> PoolRows<'a> {
    let mut row_indices_by_path: BTreeMap<PathBuf, Vec<usize>> = BTreeMap::new();
    let mut paths_by_patterns: BTreeMap<&[String], Vec<PathBuf>> = BTreeMap::new();
    for (row_index, row) in sheet.rows.iter().enumerate().filter(|(_, row)| !row.fastq_patterns.is_empty()) {
        let row_paths =
            paths_by_patterns.entry(&row.fastq_patterns).or_insert_with(|| list_row_paths(paths, sheet, row));
        for path in row_paths {
            row_indices_by_path.entry(path.clone()).or_default().push(row_index);
        }
    }
    let mut paths_by_row_indices: BTreeMap<Vec<usize>, BTreeSet<PathBuf>> = BTreeMap::new();
    for (path, row_indices) in row_indices_by_path {
        paths_by_row_indices.entry(row_indices).or_default().insert(path);
    }
    let build_pool = |(row_indices, paths): (Vec<usize>, _)| {
        let rows = Vec::from_iter(row_indices.into_iter().map(|row_index| &sheet.rows[row_index]));
        let has_several_samples = rows.iter().any(|row| row.name != rows[0].name);
        (has_several_samples && rows.iter().any(|row| !row.barcodes.is_empty())).then_some((paths, rows))
    };
    paths_by_row_indices.into_iter().filter_map(build_pool).collect()
}

/// Returns the `paths` that the patterns of `row` match. All other rows stay in the sheet, under another name, because
/// they determine whether an absolute path is ambiguous.
fn list_row_paths(paths: &[PathBuf], sheet: &SampleSheet, row: &SampleRow) -> Vec<PathBuf> {
    let other_patterns =
        sheet.rows.iter().flat_map(|other| &other.fastq_patterns).filter(|pattern| is_external_path(pattern));
    let other_row = SampleRow { fastq_patterns: other_patterns.cloned().collect(), ..SampleRow::default() };
    let sheet = SampleSheet { file: sheet.file.clone(), rows: vec![row.clone(), other_row] };
    let units = group_files(paths, Some(&sheet), &[], &mut Diagnostics::default());
    units.iter().filter(|unit| unit.sample_name == row.name).flat_map(ReadUnit::iter_paths).cloned().collect()
}

/// Returns the files that belong to no sample, as the pool of the samples that have a barcode and name no file.
fn find_unassigned_pool<'a>(
    paths: &[PathBuf],
    sheet: &'a SampleSheet,
    expected_samples: &[&str],
) -> Option<(BTreeSet<PathBuf>, Vec<&'a SampleRow>)> {
    let rows =
        Vec::from_iter(sheet.rows.iter().filter(|row| row.fastq_patterns.is_empty() && !row.barcodes.is_empty()));
    // A column without any valid barcode has row numbers or the names of barcodes.
    rows.iter().find(|row| parse_barcodes(row).is_ok())?;
    let mut units = group_files(paths, Some(sheet), expected_samples, &mut Diagnostics::default());
    units.retain(|unit| expected_samples.contains(&unit.sample_name.as_str()));
    if units.iter().any(|unit| rows.iter().any(|row| row.name == unit.sample_name)) {
        return None;
    }
    let assigned_paths: BTreeSet<&PathBuf> = units.iter().flat_map(ReadUnit::iter_paths).collect();
    let unassigned_paths = Vec::from_iter(paths.iter().filter(|path| !assigned_paths.contains(path)).cloned());
    let unassigned_units = group_files(&unassigned_paths, None, &[], &mut Diagnostics::default());
    let pool_units = unassigned_units.iter().filter(|unit| !unit.is_unassigned);
    let pool_paths: BTreeSet<PathBuf> = pool_units.flat_map(ReadUnit::iter_paths).cloned().collect();
    (!pool_paths.is_empty()).then_some((pool_paths, rows))
}

/// Returns one unit for each lane or batch of `paths`, with its index reads.
fn build_pool_units(paths: &BTreeSet<PathBuf>, files: &[FastqFile], barcodes: &PoolBarcodes) -> Vec<ReadUnit> {
    let mut index_paths_by_key: BTreeMap<&PathBuf, Vec<PathBuf>> = BTreeMap::new();
    for file in files.iter().filter(|file| file.name.read_kind == ReadKind::Index) {
        index_paths_by_key.entry(&file.name.pair_key).or_default().push(file.path.clone());
    }
    let build_unit = |(first, second): (&FastqFile, Option<&FastqFile>)| ReadUnit {
        sample_name: first.name.sample_name.clone(),
        first_path: first.path.clone(),
        second_path: second.map(|file| file.path.clone()),
        index_paths: index_paths_by_key.get(&first.name.pair_key).cloned().unwrap_or_default(),
        barcodes: Some(barcodes.clone()),
        ..ReadUnit::default()
    };
    pair_mates(files.iter().filter(|file| paths.contains(file.path))).into_iter().map(build_unit).collect()
}

/// Joins each two of `paths` whose names differ only in the mate's label. Keeps the order of first occurrence.
pub fn pair_mate_paths(paths: &[PathBuf]) -> Vec<(PathBuf, Option<PathBuf>)> {
    let files = Vec::from_iter(paths.iter().map(|path| FastqFile { path, name: FastqName::from_path(path, &[]) }));
    let pairs = pair_mates(files.iter()).into_iter();
    pairs.map(|(first, second)| (first.path.clone(), second.map(|file| file.path.clone()))).collect()
}

fn pair_mates<'a>(
    files: impl Iterator<Item = &'a FastqFile<'a>>,
) -> Vec<(&'a FastqFile<'a>, Option<&'a FastqFile<'a>>)> {
    let mut pairs: Vec<(&FastqFile, Option<&FastqFile>)> = Vec::new();
    for file in files {
        let unpaired = pairs.iter_mut().rfind(|(other, mate)| {
            let kinds = [other.name.read_kind, file.name.read_kind];
            let are_mates = kinds.contains(&ReadKind::First) && kinds.contains(&ReadKind::Second);
            are_mates && mate.is_none() && other.name.pair_key == file.name.pair_key
        });
        match unpaired {
            Some(pair) if file.name.read_kind == ReadKind::First => *pair = (file, Some(pair.0)),
            Some(pair) => pair.1 = Some(file),
            None => pairs.push((file, None)),
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::sample_sheet::read_sample_sheet;
    use crate::project::table::FileContent;

    /// Returns each pool unit as `PATH PATH: SAMPLE=BARCODE SAMPLE=BARCODE`.
    fn describe_pools(sheet_text: &str, paths: &[&str]) -> Result<Vec<String>, Diagnostic> {
        let sheet = read_sample_sheet(FileContent::from_text(sheet_text)).unwrap();
        let expected_samples = Vec::from_iter(sheet.rows.iter().map(|row| row.name.as_str()));
        let (units, _) =
            split_pools(&Vec::from_iter(paths.iter().map(PathBuf::from)), Some(&sheet), &expected_samples, false)?;
        let describe_unit = |unit: &ReadUnit| {
            let paths = Vec::from_iter(unit.iter_paths().map(|path| path.to_string_lossy()));
            let entries = unit.barcodes.iter().flat_map(|barcodes| &barcodes.entries);
            let entries = Vec::from_iter(entries.map(|entry| format!("{}={}", entry.sample_name, entry.barcode)));
            format!("{}: {}", paths.join(" "), entries.join(" "))
        };
        Ok(units.iter().map(describe_unit).collect())
    }

    #[test]
    fn unassigned_files_are_the_pool_of_samples_without_files() {
        let sheet = "sample,index,index2\na,aaaa;cccc,TTTT\nb,GGGG+ACAC,\nplasmid,,\n";
        let paths = ["Undetermined_R1.fq", "p_I1.fq", "p_I2.fq", "p_R1.fq", "p_R2.fq", "plasmid.fq"];
        let expected = "p_R1.fq p_R2.fq p_I1.fq p_I2.fq: a=AAAA+TTTT a=CCCC+TTTT b=GGGG+ACAC";
        assert_eq!(describe_pools(sheet, &paths).unwrap(), [expected]);
        assert_eq!(describe_pools(sheet, &paths[..1]).unwrap(), [""; 0]);
    }

    #[test]
    fn pools_that_the_sheet_names_may_reuse_barcodes() {
        let sheet = "sample,barcode,fastq\na,AAAA,x\nb,CCCC,x\nc,AAAA,y\na,CCCC,y\nd,GGGG,z\n";
        let pools = describe_pools(sheet, &["x_R1.fq", "y_I1.fq", "y_R1.fq", "z_R1.fq"]).unwrap();
        assert_eq!(pools, ["x_R1.fq: a=AAAA b=CCCC", "y_R1.fq y_I1.fq: c=AAAA a=CCCC"]);
    }

    #[test]
    fn demultiplexed_files_are_no_pool() {
        for (sheet, paths) in [
            ("sample,index\na,AAAA\nb,CCCC\n", ["a_S1_R1_001.fq", "other_S3_R1_001.fq"]),
            ("sample,index,fastqR1\na,AAAA,x.fq\nb,AAAA,y.fq\n", ["x.fq", "y.fq"]),
            ("sample,index\na,1\nb,2\n", ["x.fq", "y.fq"]),
        ] {
            assert_eq!(describe_pools(sheet, &paths).unwrap(), [""; 0], "{sheet}");
        }
    }

    #[test]
    fn invalid_barcodes_of_a_pool_are_errors_with_their_line() {
        for (sheet, expected_code) in [
            ("sample,barcode\na,AAAA\nb,aaaa\n", "samples::duplicate_barcode"),
            ("sample,barcode\na,AAAA\nb,AANA\n", "samples::invalid_barcode"),
            ("sample,barcode,index2\na,AAAA,\nb,CCCC,T\n", "samples::invalid_barcode"),
            ("sample,barcode,fastq\na,AAAA,p\nb,,p\n", "samples::missing_barcode"),
        ] {
            let error = describe_pools(sheet, &["p.fq"]).unwrap_err();
            assert_eq!((&*error.code, error.line), (expected_code, Some(3)), "{sheet}");
        }
    }
}
