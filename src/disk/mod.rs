//! File system primitives that every layer shares.

mod atomic;
mod cache_file;
mod lock;
mod metadata;
mod overwrite;
mod paths;
mod permissions;
mod temporary;

pub use atomic::{
    AtomicFileWriter, sync_ancestor_directories, write_atomically, write_crash_consistently, write_durably,
};
pub use cache_file::{load_cache_file, store_cache_file};
pub use lock::{FileLock, LockAttempt};
pub use metadata::FileMetadata;
pub use overwrite::{OverwriteError, OverwriteGuard, write_new_file};
pub use paths::{get_parent_directory, resolve_path};
pub use permissions::{create_directory, create_directory_tree, create_file, is_writable_directory, share_with_group};
pub use temporary::{TemporaryDirectory, remove_orphaned_temporaries};
