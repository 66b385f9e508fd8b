//! Recognizes a run folder, and the reads that were converted from it.

use std::path::{Path, PathBuf};

use crate::disk::{self, OverwriteError};
use crate::model::{BASE_CALLS_DIRECTORY, RUN_INFO_FILE, RunInfo};
use crate::project::input_files::list_file_names;

/// The name of Illumina's sample sheet, which matches in any letter case.
pub const SAMPLE_SHEET_FILE: &str = "SampleSheet.csv";

pub fn is_run_folder(directory: &Path) -> bool {
    directory.join(RUN_INFO_FILE).is_file()
}

/// Fails if `output` is a run folder, or would be created in one.
pub fn check_outside_run_folder(output: &Path) -> Result<(), OverwriteError> {
    match disk::resolve_path(output).ancestors().find(|directory| is_run_folder(directory)) {
        Some(run_folder) => {
            Err(OverwriteError::InRunFolder { output: output.to_owned(), run_folder: run_folder.to_owned() })
        }
        None => Ok(()),
    }
}

/// Returns the sheet in the project or else in the run folder. It and `run_path` are relative to `project_directory`.
pub fn find_sample_sheet(project_directory: &Path, run_path: &Path) -> Option<PathBuf> {
    [Path::new(""), run_path].into_iter().find_map(|parent| {
        let names = list_file_names(&project_directory.join(parent)).ok()?;
        names.iter().find(|name| name.eq_ignore_ascii_case(SAMPLE_SHEET_FILE)).map(|name| parent.join(name))
    })
}

/// Returns whether a lane of the run folder `directory` has a file of the first cycle. Base calls are often deleted
/// after conversion, and converters copy `RunInfo.xml` to their output.
pub fn has_base_calls(directory: &Path) -> bool {
    let mut lanes = directory.join(BASE_CALLS_DIRECTORY).read_dir().into_iter().flatten().flatten();
    lanes.any(|lane| {
        let mut names = lane.path().join("C1.1").read_dir().into_iter().flatten().flatten();
        lane.path().join("0001.bcl.bgzf").exists()
            || names.any(|entry| entry.file_name().to_string_lossy().contains("bcl"))
    })
}

/// Returns whether `header` has the form `INSTRUMENT:RUN:FLOW_CELL:...`, with the values of `info`. A run that is
/// repeated on the same flow cell has another number.
pub fn is_read_of_run(header: &str, info: &RunInfo) -> bool {
    let mut fields = header.split(':').skip(1);
    let (Some(run_number), Some(flow_cell)) = (fields.next(), fields.next()) else { return false };
    let run_numbers = run_number.parse::<u32>().ok().zip(info.run_number);
    // A MiSeq pads the id to `000000000-ID`, which some converters omit.
    let strip_padding = |id: &'_ str| id.trim_start_matches(['0', '-']).to_owned();
    info.flow_cell.as_deref().map(strip_padding) == Some(strip_padding(flow_cell))
        && run_numbers.is_none_or(|(first, second)| first == second)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_are_identified_by_flow_cell_and_run_number() {
        let info =
            RunInfo { run_number: Some(12), flow_cell: Some("000000000-AB1CD".to_owned()), ..RunInfo::default() };
        for (header, expected) in [
            ("@M1:12:000000000-AB1CD:1:1101:5:6 1:N:0:1", true),
            ("@M1:0012:AB1CD:1:1101:5:6", true),
            ("@M1:13:000000000-AB1CD:1:1101:5:6", false),
            ("@M1:12:000000000-ZZ1CD:1:1101:5:6", false),
            ("@SRR1.1", false),
        ] {
            assert_eq!(is_read_of_run(header, &info), expected, "{header}");
        }
    }
}
