//! Writes a set of outputs so that a refusal or a failed write replaces none of them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::manifest::{Manifest, OutputRecord};
use super::results::{Output, OutputContent};
use crate::disk::{self, AtomicFileWriter, OverwriteError, OverwriteGuard};

/// Outputs that are written in full to temporary files, and not yet renamed to their paths.
pub(super) struct StagedOutputs {
    writers: Vec<AtomicFileWriter>,
    pub(super) records: Vec<OutputRecord>,
}

impl StagedOutputs {
    /// Writes each of `outputs` beside the matching entry of `paths`. The parent directories must exist.
    pub(super) fn write_temporaries(outputs: &[Output], paths: &[PathBuf]) -> io::Result<Self> {
        let write_temporary = |((name, content), path): (&Output, &PathBuf)| {
            let mut writer = AtomicFileWriter::new(path)?;
            match content {
                OutputContent::Table(tsv) => tsv.write_to(&mut writer)?,
                OutputContent::Text(text) => writer.write_all(text.as_bytes())?,
            }
            let record = OutputRecord {
                path: name.clone(),
                bytes: writer.get_byte_count(),
                xxh3: writer.get_checksum().to_string(),
            };
            Ok((writer, record))
        };
        let (writers, records) = outputs.par_iter().zip(paths).map(write_temporary).collect::<io::Result<_>>()?;
        Ok(Self { writers, records })
    }

    /// Renames the temporary files, in the order of the outputs.
    pub(super) fn commit_files(self) -> io::Result<Vec<OutputRecord>> {
        self.writers.into_iter().try_for_each(AtomicFileWriter::commit_file)?;
        Ok(self.records)
    }
}

/// Refuses a `path` that the user named, if it is in a results directory whose manifest does not list it. An earlier
/// output of the same command is never listed, so `is_earlier_output` recognizes it by content.
///
/// # Errors
///
/// Returns the refusal.
pub fn check_manifest_listing(path: &Path, is_earlier_output: impl Fn(&Path) -> bool) -> Result<(), OverwriteError> {
    let directory = disk::get_parent_directory(path);
    match (Manifest::load_from_directory(directory), path.file_name()) {
        (Ok(Some(manifest)), Some(name)) if !is_earlier_output(path) => {
            manifest.restrict_guard(OverwriteGuard::default()).check_output(&directory.join(name))
        }
        _ => Ok(()),
    }
}

/// Writes each of `outputs` to the matching entry of `paths`, which the user named and which have passed the guard.
/// Missing parent directories are created.
///
/// # Errors
///
/// Returns the first I/O error.
pub fn write_named_outputs(outputs: &[Output], paths: &[PathBuf]) -> io::Result<()> {
    prepare_parent_directories(paths, disk::create_directory_tree)?;
    StagedOutputs::write_temporaries(outputs, paths)?.commit_files().map(drop)
}

/// Creates each distinct parent directory of `paths`, and removes the temporaries that killed processes left in it.
pub(super) fn prepare_parent_directories(
    paths: &[PathBuf],
    create_directory: fn(&Path) -> io::Result<()>,
) -> io::Result<()> {
    let directories: std::collections::BTreeSet<&Path> =
        paths.iter().map(|path| disk::get_parent_directory(path)).collect();
    for directory in directories {
        create_directory(directory)?;
        disk::remove_orphaned_temporaries(directory);
    }
    Ok(())
}
