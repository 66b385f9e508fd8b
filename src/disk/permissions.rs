//! Creates files and directories that the other members of a shared directory's group can use, whatever the umask.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use super::paths::get_parent_directory;

const PERMISSION_BITS: u32 = 0o7777;
const SET_GROUP_ID: u32 = 0o2000;
const GROUP_READ_WRITE: u32 = 0o060;
const GROUP_ALL: u32 = 0o070;
const GROUP_WRITE: u32 = 0o020;
/// Sticky and world-writable, as `/tmp` is.
const PUBLIC_SCRATCH: u32 = 0o1002;

/// A directory is shared if it is group-writable or set-group-id. Elsewhere the umask alone applies.
fn is_shared_directory(directory: &Metadata) -> bool {
    directory.mode() & (GROUP_WRITE | SET_GROUP_ID) != 0 && directory.mode() & PUBLIC_SCRATCH != PUBLIC_SCRATCH
}

/// Gives `file` the group and the group permissions of `directory`, if that is shared.
///
/// Failures are ignored: only the owner may change a file, and some file systems store no modes. If the group cannot
/// be set, the mode is not changed either, because it would grant access to a different group.
pub(super) fn inherit_group_permissions(file: &File, directory: &Path) {
    let (Ok(parent), Ok(child)) = (directory.metadata(), file.metadata()) else { return };
    if !is_shared_directory(&parent) || (child.gid() != parent.gid() && fchown(file, None, Some(parent.gid())).is_err())
    {
        return;
    }
    let inherited_bits = if child.is_dir() { GROUP_ALL | SET_GROUP_ID } else { GROUP_READ_WRITE };
    let mode = (child.mode() & PERMISSION_BITS & !inherited_bits) | (parent.mode() & inherited_bits);
    if mode != child.mode() & PERMISSION_BITS {
        _ = file.set_permissions(Permissions::from_mode(mode));
    }
}

/// Gives `file` the mode of `original`, and its owner and group where the process may set them.
pub(super) fn copy_permissions(file: &File, original: &Metadata) {
    _ = fchown(file, Some(original.uid()), Some(original.gid())).or_else(|_| fchown(file, None, Some(original.gid())));
    _ = file.set_permissions(original.permissions());
}

/// Gives the existing `path` the group permissions of its parent directory, if that is shared.
pub fn share_with_group(path: &Path) {
    if let Ok(file) = File::open(path) {
        inherit_group_permissions(&file, get_parent_directory(path));
    }
}

/// Fails if `directory` does not exist or has no write permission bit. Root is held to that bit too.
pub(super) fn require_writable_directory(directory: &Path) -> io::Result<()> {
    if directory.metadata()?.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the directory is read-only"));
    }
    Ok(())
}

/// Returns whether this process can create files in `directory`.
pub fn is_writable_directory(directory: &Path) -> bool {
    require_writable_directory(directory).is_ok() && rustix::fs::access(directory, rustix::fs::Access::WRITE_OK).is_ok()
}

/// Creates `directory` unless it exists. Its parent must exist, so a deleted project is never recreated.
pub fn create_directory(directory: &Path) -> io::Result<()> {
    if directory.is_dir() {
        return Ok(());
    }
    require_writable_directory(get_parent_directory(directory))?;
    match fs::create_dir(directory) {
        Ok(()) => share_with_group(directory),
        Err(_) if directory.is_dir() => {}
        Err(error) => return Err(error),
    }
    Ok(())
}

/// Creates `directory` and its missing ancestors. Use it only for a path that the user gave as an output.
pub fn create_directory_tree(directory: &Path) -> io::Result<()> {
    let is_missing = |ancestor: &&Path| !ancestor.as_os_str().is_empty() && !ancestor.is_dir();
    let missing_directories: Vec<&Path> = directory.ancestors().take_while(is_missing).collect();
    missing_directories.into_iter().rev().try_for_each(create_directory)
}

/// Creates `path` for reading and writing. Fails with `AlreadyExists` if it exists, even as a dangling link.
pub fn create_file(path: &Path) -> io::Result<File> {
    let directory = get_parent_directory(path);
    require_writable_directory(directory)?;
    let file = File::create_new(path)?;
    inherit_group_permissions(&file, directory);
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the modes of a private file and a private directory after they inherit from `parent_mode`.
    fn inherit_from(parent_mode: u32) -> [u32; 2] {
        let parent = tempfile::tempdir().unwrap();
        let (file, directory) = (parent.path().join("file"), parent.path().join("directory"));
        fs::write(&file, "").unwrap();
        fs::create_dir(&directory).unwrap();
        fs::set_permissions(parent.path(), Permissions::from_mode(parent_mode)).unwrap();
        [(file, 0o600), (directory, 0o700)].map(|(path, mode)| {
            fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
            share_with_group(&path);
            path.metadata().unwrap().mode() & PERMISSION_BITS
        })
    }

    #[test]
    fn only_shared_directories_override_the_umask() {
        assert_eq!(inherit_from(0o775), [0o660, 0o770]);
        assert_eq!(inherit_from(0o2770), [0o660, 0o2770]);
        assert_eq!(inherit_from(0o2750), [0o640, 0o2750]);
        assert_eq!(inherit_from(0o755), [0o600, 0o700]);
        assert_eq!(inherit_from(0o1777), [0o600, 0o700]);
    }

    #[test]
    fn create_directory_does_not_create_ancestors() {
        let root = tempfile::tempdir().unwrap();
        let nested = root.path().join("project/results");
        assert_eq!(create_directory(&nested).unwrap_err().kind(), io::ErrorKind::NotFound);
        create_directory_tree(&nested).unwrap();
        assert!(nested.is_dir());
    }
}
