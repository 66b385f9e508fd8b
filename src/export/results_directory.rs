//! Brings a results directory up to date without losing a file that the user owns or has edited.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3Default;

use super::error::{EditedResultWarning, SaveError};
use super::manifest::{Manifest, OutputRecord};
use super::output_files::{StagedOutputs, prepare_parent_directories};
use super::report::{self, REPORT_FILE_NAME};
use super::results::{self, Output, OutputContent};
use crate::disk::{self, OverwriteGuard};
use crate::model::{Diagnostic, Diagnostics, Fingerprint};
use crate::snapshot::{Analysis, Snapshot};

const READ_BUFFER_BYTES: usize = 256 << 10;

/// Whether a save writes `report.html`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReportPolicy {
    /// Only if the directory has a report, so that it is never older than the tables beside it.
    RefreshExisting,
    /// Always.
    Write,
}

/// Replaces the results in `directory`, whose parent must exist, with those of `analysis` from `snapshot`. Returns a
/// warning for each edited result that was kept under another name.
///
/// # Errors
///
/// Fails if an output would replace a file that `guard` or the manifest protects, or on an I/O error.
pub fn save_results(
    directory: &Path,
    snapshot: &Snapshot,
    analysis: &Arc<Analysis>,
    guard: &OverwriteGuard,
    report_policy: ReportPolicy,
) -> Result<Diagnostics, SaveError> {
    let previous = Manifest::load_from_directory(directory)?.unwrap_or_else(|| Manifest::create_empty(directory));
    let previous_records = previous.list_records();

    // The report comes first, so that a kill between two renames cannot leave it older than the tables.
    let report_path = directory.join(REPORT_FILE_NAME);
    let has_report = report::is_report_file(&report_path);
    let mut outputs: Vec<Output> = Vec::new();
    if has_report || report_policy == ReportPolicy::Write {
        outputs.push((REPORT_FILE_NAME.to_owned(), OutputContent::Text(report::render_report(snapshot, analysis))));
    }
    outputs.extend(results::build_all_outputs(analysis));
    let paths: Vec<PathBuf> = outputs.iter().map(|(name, _)| directory.join(name)).collect();

    guard.check_output(&previous.get_path())?;
    let listed_guard = previous.restrict_guard(guard.clone());
    for path in &paths {
        // An unlisted report is recognized by its content, and is kept as a backup below.
        let is_own_report = has_report && *path == report_path;
        if is_own_report { guard } else { &listed_guard }.check_output(path)?;
    }

    prepare_parent_directories(&paths, disk::create_directory)?;
    let staged = StagedOutputs::write_temporaries(&outputs, &paths)?;
    previous.store_with_pending_outputs(&staged.records)?;
    let mut warnings = Diagnostics::default();
    for (name, _) in &outputs {
        if directory.join(name).exists() && !is_unmodified(directory, name, &previous_records) {
            warnings.push(move_to_backup(&directory.join(name))?);
        }
    }
    let records = staged.commit_files()?;

    let is_obsolete = |name: &str| records.iter().all(|record| record.path != name);
    for name in previous_records.iter().map(|record| &record.path).filter(|name| is_obsolete(name)) {
        let path = directory.join(name);
        if guard.check_output(&path).is_ok() && is_unmodified(directory, name, &previous_records) {
            fs::remove_file(path)?;
        }
    }
    Manifest::describe_run(directory, snapshot, analysis).store_with_outputs(&records)?;
    Ok(warnings)
}

/// Marks the results in `directory` stale, unless they were computed from the same inputs as `snapshot`.
/// `save_error` is why `snapshot` could not replace them. A directory without our manifest is left alone.
///
/// # Errors
///
/// Fails if the manifest can be neither replaced nor modified.
pub fn mark_results_stale(directory: &Path, snapshot: &Snapshot, save_error: Option<&Diagnostic>) -> io::Result<()> {
    let Ok(Some(manifest)) = Manifest::load_from_directory(directory) else { return Ok(()) };
    let is_current = snapshot
        .get_current_analysis()
        .is_some_and(|analysis| manifest.has_same_provenance(&Manifest::describe_run(directory, snapshot, analysis)));
    if is_current {
        return Ok(());
    }
    let save_diagnostics = save_error.into_iter().cloned().collect();
    manifest.store_as_stale(&Snapshot { save_diagnostics, ..snapshot.clone() }.collect_diagnostics())
}

/// Returns whether the file `name` has the size and the checksum of one of its `records`.
fn is_unmodified(directory: &Path, name: &str, records: &[OutputRecord]) -> bool {
    let path = directory.join(name);
    let Ok(size) = path.metadata().map(|metadata| metadata.len()) else { return false };
    let mut candidates = records.iter().filter(|record| record.path == name && record.bytes == size).peekable();
    if candidates.peek().is_none() {
        return false;
    }
    let Ok(checksum) = compute_file_checksum(&path) else { return false };
    candidates.any(|record| record.xxh3 == checksum.to_string())
}

/// Hashes the file at `path` in blocks, because a result can be larger than memory.
fn compute_file_checksum(path: &Path) -> io::Result<Fingerprint> {
    let (mut reader, mut hasher) = (BufReader::with_capacity(READ_BUFFER_BYTES, File::open(path)?), Xxh3Default::new());
    while let block @ [_, ..] = reader.fill_buf()? {
        let length = block.len();
        hasher.update(block);
        reader.consume(length);
    }
    Ok(Fingerprint::from(&hasher))
}

/// Renames `hits.tsv` to the first free name among `hits.backup-1.tsv`, `hits.backup-2.tsv` and so on.
fn move_to_backup(path: &Path) -> io::Result<Diagnostic> {
    let extension = path.extension().unwrap_or_default().display();
    let backup_path = (1..=u64::MAX)
        .map(|number| path.with_extension(format!("backup-{number}.{extension}")))
        .find(|candidate| candidate.symlink_metadata().is_err())
        .expect("a directory holds fewer than 2^64 backups");
    fs::rename(path, &backup_path)?;
    Ok(Diagnostic::from(EditedResultWarning { backup_path }).in_file(&path.to_string_lossy()))
}
