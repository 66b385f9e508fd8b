//! The one rule for which existing files an output may replace or remove.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::atomic::AtomicFileWriter;
use super::paths::get_parent_directory;
use super::temporary::remove_orphaned_temporaries;

/// Why an output path must not be written.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum OverwriteError {
    #[error("the output {output} is the same file as the input {input}")]
    Input { output: PathBuf, input: PathBuf },
    #[error("the output {output} already exists, and {manifest} does not list it as a guidewatch result")]
    Unlisted { output: PathBuf, manifest: PathBuf },
    #[error("{manifest} already exists, and is not a guidewatch manifest")]
    ForeignManifest { manifest: PathBuf },
    #[error("the output {output} already exists, and is not a regular file")]
    NotRegularFile { output: PathBuf },
    #[error("the output {output} would be read as an input of the project {project}")]
    ReservedInputName { output: PathBuf, project: PathBuf },
    #[error("the output {output} would recreate the project {project}, which was moved or deleted")]
    MissingProject { output: PathBuf, project: PathBuf },
    #[error("the output {output} is in the run folder {run_folder}, which is only read")]
    InRunFolder { output: PathBuf, run_folder: PathBuf },
    #[error("{output} already exists")]
    Exists { output: PathBuf },
}

/// A device number and an inode number, which are equal for every path that leads to one file.
type FileId = (u64, u64);

fn get_file_id(path: &Path) -> Option<FileId> {
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// Decides whether a path may be replaced or removed. An input never may, by whichever link or path it is reached.
#[derive(Debug, Clone, Default)]
pub struct OverwriteGuard {
    input_by_id: HashMap<FileId, PathBuf>,
    /// In a results directory: the path of its manifest, and the only paths that may be replaced.
    listing: Option<(PathBuf, HashSet<PathBuf>)>,
}

impl OverwriteGuard {
    /// Protects `inputs`. Paths that do not exist are ignored.
    pub fn new(inputs: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let identify_input = |path: &Path| Some((get_file_id(path)?, path.to_owned()));
        Self {
            input_by_id: inputs.into_iter().filter_map(|path| identify_input(path.as_ref())).collect(),
            listing: None,
        }
    }

    /// Also protects every existing file other than the `listed_paths` of `manifest`.
    #[must_use]
    pub fn restrict_to_listed(self, manifest: &Path, listed_paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { listing: Some((manifest.to_owned(), listed_paths.into_iter().collect())), ..self }
    }

    /// Fails if `path` is an input, is not a regular file, or exists without being listed in the manifest.
    pub fn check_output(&self, path: &Path) -> Result<(), OverwriteError> {
        let output = path.to_owned();
        if let Some(input) = get_file_id(path).and_then(|id| self.input_by_id.get(&id)) {
            return Err(OverwriteError::Input { output, input: input.clone() });
        }
        // Renaming over a link to a directory would cut off the inputs below it; over a device, destroy the device.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(OverwriteError::NotRegularFile { output });
        }
        match &self.listing {
            Some((manifest, listed_paths)) if path.symlink_metadata().is_ok() && !listed_paths.contains(path) => {
                Err(OverwriteError::Unlisted { output, manifest: manifest.clone() })
            }
            _ => Ok(()),
        }
    }
}

/// Writes `path` atomically, for an output that replaces nothing. If `path` exists, even as a dangling link, the error
/// has the kind `AlreadyExists`.
pub fn write_new_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, OverwriteError::Exists { output: path.to_owned() }));
    }
    remove_orphaned_temporaries(get_parent_directory(path));
    let mut writer = AtomicFileWriter::new(path)?;
    writer.write_all(bytes)?;
    writer.commit_as_new()
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn input_is_protected_through_every_link() {
        let directory = tempfile::tempdir().unwrap();
        let join_path = |name: &str| directory.path().join(name);
        fs::write(join_path("data"), "").unwrap();
        fs::write(join_path("other"), "").unwrap();
        fs::hard_link(join_path("data"), join_path("hard")).unwrap();
        symlink("data", join_path("middle")).unwrap();
        symlink("middle", join_path("input")).unwrap();
        symlink(".", join_path("alias")).unwrap();
        let guard = OverwriteGuard::new([join_path("input")]);
        for name in ["data", "hard", "middle", "input", "alias/data"] {
            let expected = OverwriteError::Input { output: join_path(name), input: join_path("input") };
            assert_eq!(guard.check_output(&join_path(name)), Err(expected));
        }
        assert!(matches!(guard.check_output(&join_path("alias")), Err(OverwriteError::NotRegularFile { .. })));
        assert_eq!(guard.check_output(&join_path("other")), Ok(()));

        let guard = guard.restrict_to_listed(&join_path("run.json"), [join_path("data")]);
        assert!(matches!(guard.check_output(&join_path("data")), Err(OverwriteError::Input { .. })));
        assert!(matches!(guard.check_output(&join_path("other")), Err(OverwriteError::Unlisted { .. })));
        assert_eq!(guard.check_output(&join_path("new")), Ok(()));
    }
}
