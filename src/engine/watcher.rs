//! Detects and debounces changes to a project's tables.
//!
//! Polling every `SCAN_INTERVAL` is authoritative, because network file systems send no events for other hosts'
//! writes. File system events only trigger an earlier poll and select the debounce delay.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::disk::FileMetadata;

const SCAN_INTERVAL: Duration = Duration::from_millis(500);
/// The debounce delay after a writer closed or renamed the table.
const DEBOUNCE_AFTER_CLOSE: Duration = Duration::from_millis(15);
/// The minimum age of a table at the first scan.
const DEBOUNCE_AT_STARTUP: Duration = Duration::from_millis(45);
/// The debounce delay after the table disappeared, as it does while an editor saves by renaming.
const DEBOUNCE_AFTER_REMOVAL: Duration = Duration::from_millis(300);
/// The debounce delay if no event shows whether the writer has finished.
const DEBOUNCE_WITHOUT_EVENT: Duration = Duration::from_secs(1);
/// The debounce delay while a writer is known to have the table open.
const DEBOUNCE_WHILE_OPEN: Duration = Duration::from_secs(10);
/// Some file systems store timestamps in units of up to 2 s, so a second write within this time may leave the metadata
/// unchanged. The tables are therefore reloaded once more after it.
const MAX_TIMESTAMP_RESOLUTION: Duration = Duration::from_millis(2500);
const MAX_WATCHED_DIRECTORIES: usize = 200;

/// The result of a scan.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeState {
    Unchanged,
    /// A table changed, and its debounce delay has not elapsed.
    InProgress,
    /// The tables must be reloaded.
    Settled,
}

/// The change detection state of a set of tables.
pub struct TableWatcher {
    /// `None` if events are disabled or unavailable.
    event_watcher: Option<RecommendedWatcher>,
    watched_directories: BTreeSet<PathBuf>,
    /// The result of the last scan. `None` before the first.
    metadata_by_path: Option<BTreeMap<PathBuf, FileMetadata>>,
    /// When the debounce delay of each changed table elapses.
    debounce_deadlines: BTreeMap<PathBuf, Instant>,
    /// The debounce delay that each path's latest event since the last scan implies.
    debounce_by_event_path: BTreeMap<PathBuf, Duration>,
    /// When to reload regardless of the metadata. See `MAX_TIMESTAMP_RESOLUTION`.
    rescan_deadline: Option<Instant>,
}

impl TableWatcher {
    /// `on_event` receives the events of the watched directories, on another thread. With `None`, there are no events.
    pub fn new(on_event: Option<impl Fn(Event) + Send + 'static>) -> Self {
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let event_watcher = on_event.and_then(|on_event| {
            let handle_result = move |result: notify::Result<Event>| result.into_iter().for_each(&on_event);
            RecommendedWatcher::new(handle_result, config).ok()
        });
        Self {
            event_watcher,
            watched_directories: BTreeSet::new(),
            metadata_by_path: None,
            debounce_deadlines: BTreeMap::new(),
            debounce_by_event_path: BTreeMap::new(),
            rescan_deadline: None,
        }
    }

    /// Subscribes to the events of `directory`, without its subdirectories. On failure, polling still covers it.
    pub fn watch_directory(&mut self, directory: &Path) {
        if let Some(event_watcher) = &mut self.event_watcher
            && self.watched_directories.len() < MAX_WATCHED_DIRECTORIES
            && !self.watched_directories.contains(directory)
            && event_watcher.watch(directory, RecursiveMode::NonRecursive).is_ok()
        {
            self.watched_directories.insert(directory.to_owned());
        }
    }

    /// Records `event` for the next scan. Returns `false` if it reports only a read access.
    pub fn record_event(&mut self, event: &Event) -> bool {
        let delay = match event.kind {
            EventKind::Access(AccessKind::Close(AccessMode::Write)) | EventKind::Modify(ModifyKind::Name(_)) => {
                DEBOUNCE_AFTER_CLOSE
            }
            EventKind::Access(_) => return false,
            EventKind::Modify(ModifyKind::Data(_)) => DEBOUNCE_WHILE_OPEN,
            EventKind::Modify(_) => return true,
            _ => DEBOUNCE_WITHOUT_EVENT,
        };
        self.debounce_by_event_path.extend(event.paths.iter().map(|path| (path.clone(), delay)));
        true
    }

    /// Reads the metadata of `table_paths`, and compares it with that of the last scan.
    pub fn scan_tables(&mut self, table_paths: &[PathBuf]) -> ChangeState {
        let now = Instant::now();
        for directory in table_paths.iter().filter_map(|path| path.parent()) {
            self.watch_directory(directory);
        }
        let current = read_metadata(table_paths);
        let is_first_scan = self.metadata_by_path.is_none();
        let previous = self.metadata_by_path.take().unwrap_or_default();
        let debounce_by_event_path = std::mem::take(&mut self.debounce_by_event_path);
        for path in current.keys().chain(previous.keys()) {
            let metadata = current.get(path);
            let delay = match (metadata, debounce_by_event_path.get(path)) {
                (None, _) => DEBOUNCE_AFTER_REMOVAL,
                (Some(_), Some(&delay)) => delay,
                (Some(metadata), None) if is_first_scan => {
                    DEBOUNCE_AT_STARTUP.saturating_sub(metadata.get_status_change_age())
                }
                (Some(_), None) if previous.get(path) == metadata => continue,
                (Some(_), None) => DEBOUNCE_WITHOUT_EVENT,
            };
            self.debounce_deadlines.insert(path.clone(), now + delay);
            // A change between two scans is recent even if a file server's clock makes its ctime old.
            let is_recent = !is_first_scan
                || metadata.is_some_and(|metadata| metadata.get_status_change_age() < MAX_TIMESTAMP_RESOLUTION);
            if is_recent {
                self.rescan_deadline = Some(now + MAX_TIMESTAMP_RESOLUTION);
            }
        }
        self.metadata_by_path = Some(current);

        if self.debounce_deadlines.values().any(|&deadline| deadline > now) {
            return ChangeState::InProgress;
        }
        let has_changed = !std::mem::take(&mut self.debounce_deadlines).is_empty();
        let is_rescan_due = self.rescan_deadline.take_if(|deadline| *deadline <= now).is_some();
        if is_first_scan || has_changed || is_rescan_due { ChangeState::Settled } else { ChangeState::Unchanged }
    }

    /// Returns whether `metadata` equals that of `path` in the last scan. It is also true for a path that was not
    /// scanned, which new settings may name.
    pub fn matches_last_scan(&self, path: &Path, metadata: Option<FileMetadata>) -> bool {
        let scanned_metadata = self.metadata_by_path.as_ref().and_then(|metadata_by_path| metadata_by_path.get(path));
        scanned_metadata.is_none_or(|scanned| *scanned == metadata.unwrap_or_default())
    }

    /// Returns the time until every debounce delay has elapsed, but at most `SCAN_INTERVAL`.
    pub fn get_next_scan_delay(&self) -> Duration {
        let last_deadline = self.debounce_deadlines.values().max();
        last_deadline
            .map_or(SCAN_INTERVAL, |deadline| deadline.saturating_duration_since(Instant::now()).min(SCAN_INTERVAL))
    }
}

/// Omits missing files. A file that exists but cannot be opened gets default metadata, so that loading reports it.
fn read_metadata(paths: &[PathBuf]) -> BTreeMap<PathBuf, FileMetadata> {
    let read_entry = |path: &PathBuf| {
        let metadata = FileMetadata::from_path(path).or_else(|| path.exists().then(FileMetadata::default))?;
        Some((path.clone(), metadata))
    };
    paths.iter().filter_map(read_entry).collect()
}
