//! Path operations for files that may not exist yet.

use std::path::{Path, PathBuf};

/// Returns the directory that contains `path`: `.` for a bare file name.
pub fn get_parent_directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Returns the absolute path that `path` has once it is created. Symbolic links are followed as far as it exists.
pub fn resolve_path(path: &Path) -> PathBuf {
    let mut resolved = Path::new(".").canonicalize().unwrap_or_default();
    for component in path.components() {
        if component == std::path::Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    resolved
}
