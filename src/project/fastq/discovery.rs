//! Searches a project directory for read files, run folders and completion markers.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use super::file_name::is_numbered;
use super::nanopore_names::is_failed_batch;
use crate::model::{RUN_INFO_FILE, ReadFormat};
use crate::project::illumina::has_base_calls;

const MAX_DIRECTORY_DEPTH: usize = 8;
/// The directories of a run folder that contain no reads to count, in lower case. Some contain very many files.
const SKIPPED_DIRECTORIES: [&str; 9] = [
    "fastq_fail",
    "bam_fail",
    "thumbnail_images",
    "interop",
    "pod5",
    "pod5_pass",
    "pod5_fail",
    "fast5_pass",
    "fast5_fail",
];
/// The name prefixes of the files that a converter or a sequencer writes after the last read of a directory.
const COMPLETION_MARKERS: [&str; 2] = ["FastqComplete.txt", "final_summary"];

/// The result of a search. Paths are relative to the project directory.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct DiscoveredReadFiles {
    /// The read files, sorted.
    pub paths: Vec<PathBuf>,
    /// The directories that have a completion marker, directly or in `Logs/`.
    pub completed_directories: Vec<PathBuf>,
    /// The Illumina run folders, each with whether it has base calls.
    pub run_folders: BTreeMap<PathBuf, bool>,
}

/// Searches `project_directory` depth first, following symbolic links. Skips hidden entries, and `results_directory`
/// unless it is the project directory itself.
pub fn discover_read_files(project_directory: &Path, results_directory: &Path) -> DiscoveredReadFiles {
    let mut discovered = DiscoveredReadFiles::default();
    let canonical_results_path = results_directory.canonicalize().ok();
    // Symbolic links can form a cycle.
    let mut visited_paths = foldhash::HashSet::default();
    let mut pending_directories = vec![PathBuf::new()];
    while let Some(directory) = pending_directories.pop() {
        let full_path = project_directory.join(&directory);
        let Ok(canonical_path) = full_path.canonicalize() else { continue };
        let is_output = !visited_paths.is_empty() && canonical_results_path.as_ref() == Some(&canonical_path);
        if is_output || !visited_paths.insert(canonical_path) {
            continue;
        }
        let mut entries: Vec<DirEntry> = full_path.read_dir().into_iter().flatten().flatten().collect();
        entries.sort_by_cached_key(|entry| Reverse(entry.file_name()));
        for entry in entries {
            let file_name = entry.file_name();
            let name = file_name.to_string_lossy();
            if name.starts_with('.') {
                continue;
            }
            if is_directory(&entry) {
                // MinKNOW writes the same reads in both formats.
                let is_copy = name == "bam_pass" && full_path.join("fastq_pass").is_dir();
                if !is_copy && should_search(&directory, &name) {
                    pending_directories.push(directory.join(&file_name));
                }
            } else if ReadFormat::split_file_name(&name).is_some_and(|(stem, _)| !is_failed_batch(stem)) {
                discovered.paths.push(directory.join(&file_name));
            } else if name == RUN_INFO_FILE {
                discovered.run_folders.insert(directory.clone(), has_base_calls(&full_path));
            } else if is_completion_marker(&name) {
                let read_directory = directory.parent().filter(|_| directory.ends_with("Logs")).unwrap_or(&directory);
                discovered.completed_directories.push(read_directory.to_owned());
            }
        }
    }
    discovered.paths.sort();
    discovered
}

/// Calls `stat` only for a symbolic link.
fn is_directory(entry: &DirEntry) -> bool {
    entry.file_type().is_ok_and(|file_type| file_type.is_dir() || (file_type.is_symlink() && entry.path().is_dir()))
}

/// Returns whether the subdirectory `name` of `parent` could contain reads and is within the depth limit.
fn should_search(parent: &Path, name: &str) -> bool {
    let is_base_call_lane = parent.ends_with("BaseCalls") && is_numbered(name, "L");
    !is_base_call_lane
        && !SKIPPED_DIRECTORIES.contains(&name.to_lowercase().as_str())
        && parent.components().count() < MAX_DIRECTORY_DEPTH
}

/// Returns whether `file_name` indicates that all reads of its directory are written.
pub fn is_completion_marker(file_name: &str) -> bool {
    COMPLETION_MARKERS.iter().any(|marker| file_name.starts_with(marker))
}
