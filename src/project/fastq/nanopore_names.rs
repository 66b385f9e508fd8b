//! Parses the paths of Nanopore's batch files, such as `fastq_pass/barcode01/FLOWCELL_pass_barcode01_ID_ID_7.fastq.gz`.

use std::path::Path;

use crate::model::ReadFormat;

/// The directories in which `MinKNOW` creates one subdirectory per barcode.
const PASS_DIRECTORIES: [&str; 2] = ["fastq_pass", "bam_pass"];
/// The numbers of hexadecimal digits of an abbreviated and of a complete run id.
const SHORT_RUN_ID_LENGTH: usize = 8;
const RUN_ID_LENGTH: usize = 40;

/// Returns the sample of a batch file: its barcode or alias or, in a run without barcodes, its flow cell.
pub fn find_nanopore_sample(path: &Path, stem: &str) -> Option<String> {
    let directories = Vec::from_iter(path.parent()?.iter().map(|directory| directory.to_string_lossy()));
    if let Some([_, barcode]) = directories.array_windows().find(|[parent, _]| PASS_DIRECTORIES.contains(&&**parent)) {
        return Some(barcode.to_string());
    }
    let name = strip_batch_suffix(stem)?;
    let barcode_directory = directories.last().filter(|name| name.starts_with("barcode") || *name == "unclassified");
    let alias = name.split_once("_pass_").map(|(_, alias)| alias);
    let flow_cell = name.strip_suffix("_pass").unwrap_or(name);
    Some(barcode_directory.map(|name| &**name).or(alias).unwrap_or(flow_cell).to_owned())
}

/// Returns whether `path` has the directory or the name of a batch file.
pub fn is_nanopore_batch(path: &Path) -> bool {
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    PASS_DIRECTORIES.iter().any(|name| path.iter().any(|component| component == *name))
        || ReadFormat::split_file_name(&file_name).is_some_and(|(stem, _)| strip_batch_suffix(stem).is_some())
}

/// Returns whether `stem` names a batch of reads that failed the quality filter.
pub fn is_failed_batch(stem: &str) -> bool {
    strip_batch_suffix(stem).is_some_and(|name| name.split('_').nth(1) == Some("fail"))
}

/// Returns `stem` without its run ids and batch numbers, or `None` if it does not end with those.
fn strip_batch_suffix(stem: &str) -> Option<&str> {
    let is_run_id = |word: &str| {
        matches!(word.len(), SHORT_RUN_ID_LENGTH | RUN_ID_LENGTH) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let (mut name, mut id_digit_count, mut has_batch_number) = (stem, 0, false);
    while let Some((rest, word)) = name.rsplit_once('_') {
        if has_batch_number && is_run_id(word) {
            id_digit_count += word.len();
        } else if id_digit_count == 0 && word.parse::<u32>().is_ok() {
            has_batch_number = true;
        } else {
            break;
        }
        name = rest;
    }
    // One short id could also be a date.
    let has_status = matches!(name.split('_').nth(1), Some("pass" | "fail"));
    (id_digit_count > SHORT_RUN_ID_LENGTH || (id_digit_count > 0 && has_status)).then_some(name)
}
