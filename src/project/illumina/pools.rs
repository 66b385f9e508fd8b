//! Groups the rows of a sample sheet into pools: the lanes that have the same samples.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::override_cycles::apply_override_cycles;
use super::sheet::{IlluminaSheet, SheetRow};
use crate::model::text::{NameList, format_count, quote_value};
use crate::model::{
    Barcode, Diagnostic, Diagnostics, LanePool, OTHER_PROJECTS_SAMPLE, PoolBarcodes, RunInfo, SampleBarcode,
};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum PoolProblem {
    #[error("sample {} has no index, but shares a lane with {}", quote_value(sample), quote_value(other_sample))]
    #[diagnostic(code(sample_sheet::missing_index), help("Add its index, or give it a `Lane` of its own"))]
    MissingIndex { sample: String, other_sample: String },
    #[error("the index {} has {} bases (expected {:?})", quote_value(index), index.len(), Barcode::LENGTH_RANGE)]
    #[diagnostic(code(sample_sheet::invalid_index_length), help("Correct the index"))]
    InvalidIndexLength { index: String },
    #[error("samples {} and {} have the index {barcode} in one lane", quote_value(other_sample), quote_value(sample))]
    #[diagnostic(code(sample_sheet::duplicate_index), help("Correct the index, or the `Lane` column"))]
    DuplicateIndex { sample: String, other_sample: String, barcode: Barcode },
    #[error(
        "its `OverrideCycles` selects other data cycles than that of {} in the same lane",
        quote_value(other_sample)
    )]
    #[diagnostic(code(sample_sheet::conflicting_cycles), help("Give the screen's samples in one lane the same value"))]
    ConflictingCycles { other_sample: String },
    #[error("an index is matched with at most 1 mismatch, although the sheet allows 2")]
    #[diagnostic(code(sample_sheet::mismatch_limit), severity(Advice))]
    MismatchLimit,
    #[error("the project does not name {} of the sheet, whose reads are not counted: {names}", format_count(names.len(), "sample"))]
    #[diagnostic(code(sample_sheet::other_samples), severity(Advice))]
    OtherSamples { names: NameList },
}

/// A row, and the name of its sample in the project.
#[derive(Clone, Copy)]
struct NamedRow<'a> {
    row: &'a SheetRow,
    name: &'a str,
    is_selected: bool,
}

/// Names each row by `Sample_ID` or `Sample_Name`, whichever `expected_samples` has. Otherwise `Sample_Name` is
/// preferred, as in bcl2fastq's file names, unless it would merge samples. If any row is expected, only such rows are
/// selected, since a flow cell is often shared with other projects.
fn name_rows<'a>(rows: &'a [SheetRow], expected_samples: &[&str]) -> Vec<NamedRow<'a>> {
    let expected_samples: HashSet<&str> = expected_samples.iter().copied().collect();
    let mut id_by_name = HashMap::default();
    let has_distinct_names = rows.iter().all(|row| {
        !row.sample_name.is_empty() && *id_by_name.entry(&row.sample_name).or_insert(&row.sample_id) == &row.sample_id
    });
    let find_expected_name = |row: &'a SheetRow| {
        [row.sample_id.as_str(), row.sample_name.as_str()].into_iter().find(|name| expected_samples.contains(name))
    };
    let selects_all = rows.iter().all(|row| find_expected_name(row).is_none());
    let name_row = |row| {
        let expected_name = find_expected_name(row);
        let name = expected_name.unwrap_or(if has_distinct_names { &row.sample_name } else { &row.sample_id });
        NamedRow { row, name, is_selected: selects_all || expected_name.is_some() }
    };
    rows.iter().map(name_row).collect()
}

/// Returns the pools that have a sample of the project. `expected_samples` are the names in the project's tables.
pub fn build_pools(
    sheet: &IlluminaSheet,
    info: &RunInfo,
    expected_samples: &[&str],
    diagnostics: &mut Diagnostics,
) -> Result<Vec<LanePool>, Diagnostic> {
    let rows = name_rows(&sheet.rows, expected_samples);
    let mut add_notice = |notice: PoolProblem| diagnostics.push(Diagnostic::from(notice).in_file(&sheet.file));
    let other_names: indexmap::IndexSet<&str> =
        rows.iter().filter(|row| !row.is_selected).map(|row| row.name).collect();
    if !other_names.is_empty() {
        add_notice(PoolProblem::OtherSamples { names: other_names.into_iter().collect() });
    }
    if rows.iter().any(|row| row.is_selected && row.row.max_index_mismatches.iter().any(|&count| count > 1)) {
        add_notice(PoolProblem::MismatchLimit);
    }

    let mut lanes: BTreeSet<u8> = sheet.rows.iter().flat_map(|row| &row.lanes).copied().collect();
    if lanes.is_empty() {
        return Ok(Vec::from_iter(build_pool(&rows, info).map_err(|error| error.in_file(&sheet.file))?));
    }
    lanes.extend(1..=info.lane_count.unwrap_or(0));
    let mut pools: Vec<LanePool> = Vec::new();
    for lane in lanes {
        let is_in_lane = |row: &NamedRow| row.row.lanes.is_empty() || row.row.lanes.contains(&lane);
        let lane_rows: Vec<NamedRow> = rows.iter().copied().filter(is_in_lane).collect();
        let Some(pool) = build_pool(&lane_rows, info).map_err(|error| error.in_file(&sheet.file))? else { continue };
        let has_same_content = |other: &&mut LanePool| LanePool { lanes: Vec::new(), ..(*other).clone() } == pool;
        match pools.iter_mut().find(has_same_content) {
            Some(other) => other.lanes.push(lane),
            None => pools.push(LanePool { lanes: vec![lane], ..pool }),
        }
    }
    Ok(pools)
}

fn locate_problem(row: &SheetRow, problem: impl Into<Diagnostic>) -> Diagnostic {
    problem.into().at_line(row.line)
}

/// Returns the pool of one lane's `rows`, without its lane, or `None` if no row is selected.
fn build_pool(rows: &[NamedRow], info: &RunInfo) -> Result<Option<LanePool>, Diagnostic> {
    let selected_rows: Vec<&NamedRow> = rows.iter().filter(|row| row.is_selected).collect();
    let Some(first) = selected_rows.first() else { return Ok(None) };
    let select_segments = |row: &SheetRow| {
        apply_override_cycles(&row.override_cycles, &info.reads).map_err(|error| locate_problem(row, error))
    };
    let mut segments = select_segments(first.row)?;
    for &NamedRow { row, .. } in &selected_rows {
        let row_segments = select_segments(row)?;
        if row_segments
            .iter()
            .filter(|segment| !segment.is_index)
            .ne(segments.iter().filter(|segment| !segment.is_index))
        {
            return Err(locate_problem(row, PoolProblem::ConflictingCycles { other_sample: first.name.to_owned() }));
        }
        // Single-index samples may skip a read that the others use.
        if row_segments.len() > segments.len() {
            segments = row_segments;
        }
    }
    let allows_mismatch = [0, 1].map(|part| selected_rows.iter().all(|row| row.row.max_index_mismatches[part] > 0));
    // A sheet may list the index of a lane's only sample although no index was sequenced.
    let is_single_sample =
        segments.iter().all(|segment| !segment.is_index) && rows.iter().all(|row| row.name == first.name);
    let entries = if is_single_sample { Vec::new() } else { list_barcodes(rows)? };
    let sample_names: indexmap::IndexSet<String> = selected_rows.iter().map(|row| row.name.to_owned()).collect();
    Ok(Some(LanePool {
        lanes: Vec::new(),
        segments,
        sample_names: sample_names.into_iter().collect(),
        barcodes: (!entries.is_empty()).then_some(PoolBarcodes { entries, allows_mismatch }),
    }))
}

/// Returns the distinct barcodes of one lane's `rows`, which are none if it has one sample and no index.
fn list_barcodes(rows: &[NamedRow]) -> Result<Vec<SampleBarcode>, Diagnostic> {
    let mut name_by_barcode = indexmap::IndexMap::new();
    for &NamedRow { row, name, .. } in rows {
        let indexes: Vec<&String> = row.indexes.iter().filter(|index| !index.is_empty()).collect();
        if let Some(index) = indexes.iter().find(|index| !Barcode::is_valid_index(index)) {
            return Err(locate_problem(row, PoolProblem::InvalidIndexLength { index: (*index).clone() }));
        }
        let sample = name.to_owned();
        let Some(&index) = indexes.first() else {
            let Some(other) = rows.iter().find(|other| other.name != name) else { return Ok(Vec::new()) };
            return Err(locate_problem(row, PoolProblem::MissingIndex { sample, other_sample: other.name.to_owned() }));
        };
        let barcode = Barcode { index: index.clone(), index2: indexes.get(1).map(|&index| index.clone()) };
        let other_sample = name_by_barcode.entry(barcode.clone()).or_insert(sample.clone()).clone();
        if other_sample != sample {
            return Err(locate_problem(row, PoolProblem::DuplicateIndex { sample, other_sample, barcode }));
        }
    }
    let selected_names: HashSet<&str> = rows.iter().filter(|row| row.is_selected).map(|row| row.name).collect();
    let build_entry = |(barcode, name): (Barcode, String)| SampleBarcode {
        sample_name: if selected_names.contains(name.as_str()) { name } else { OTHER_PROJECTS_SAMPLE.to_owned() },
        barcode,
    };
    Ok(name_by_barcode.into_iter().map(build_entry).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::CycleSegment;
    use crate::project::illumina::sheet::read_illumina_sheet;
    use crate::project::table::FileContent;

    /// Returns the lanes, the selected samples and the number of barcodes of each pool.
    fn format_pools(sheet: &str, expected_samples: &[&str]) -> Result<String, Diagnostic> {
        let reads = [(1..51, false), (51..55, true)].map(|(cycles, is_index)| CycleSegment { cycles, is_index });
        let info = RunInfo { reads: reads.to_vec(), lane_count: Some(3), ..RunInfo::default() };
        let sheet = read_illumina_sheet(FileContent::from_text(sheet))?;
        let format_pool = |pool: &LanePool| {
            let barcode_count = pool.barcodes.as_ref().map_or(0, |barcodes| barcodes.entries.len());
            format!("{:?} {} {barcode_count}", pool.lanes, pool.sample_names.join("+"))
        };
        let pools = build_pools(&sheet, &info, expected_samples, &mut Diagnostics::default())?;
        Ok(pools.iter().map(format_pool).collect::<Vec<_>>().join("; "))
    }

    #[test]
    fn lanes_with_the_same_samples_form_one_pool() {
        let sheet = "Lane,Sample_ID,index\n1,a,AAAA\n1,b,CCCC\n2,c,AAAA\n3,a,AAAA\n3,b,CCCC\n";
        assert_eq!(format_pools(sheet, &[]).unwrap(), "[1, 3] a+b 2; [2] c 1");
        assert_eq!(format_pools(sheet, &["b"]).unwrap(), "[1, 3] b 2");
        assert_eq!(format_pools("Lane,Sample_ID,index\n1,a,AAAA\n,b,CCCC\n", &[]).unwrap(), "[1] a+b 2; [2, 3] b 1");
        assert_eq!(format_pools("Sample_ID\na\n", &[]).unwrap(), "[] a 0");
    }

    #[test]
    fn samples_take_the_name_that_the_project_uses() {
        let sheet = "Sample_ID,Sample_Name,index\n1,low,AAAA\n2,high,CCCC\n";
        assert_eq!(format_pools(sheet, &[]).unwrap(), "[] low+high 2");
        assert_eq!(format_pools(sheet, &["1", "2"]).unwrap(), "[] 1+2 2");
        assert_eq!(format_pools(&sheet.replace("high", "low"), &[]).unwrap(), "[] 1+2 2");
    }

    #[test]
    fn rejects_lanes_that_cannot_be_demultiplexed() {
        for (rows, expected_code) in [
            ("a,AAAA,\nb,AAAA,", "sample_sheet::duplicate_index"),
            ("a,AAAA,\nb,,", "sample_sheet::missing_index"),
            ("a,AAAA,\nb,CC,", "sample_sheet::invalid_index_length"),
            ("a,AAAA,Y50;I4\nb,CCCC,U4Y46;I4", "sample_sheet::conflicting_cycles"),
            ("a,AAAA,\nb,CCCC,Y51;I4", "sample_sheet::invalid_override_cycles"),
        ] {
            let error = format_pools(&format!("Sample_ID,index,OverrideCycles\n{rows}\n"), &[]).unwrap_err();
            assert_eq!((error.code.as_str(), error.line), (expected_code, Some(3)));
        }
    }
}
