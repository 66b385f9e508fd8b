//! Schedules the counting of a set of files, in rounds of bounded duration.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::batch::SegmentKind;
use super::cache::CountCache;
use super::completion::{Completion, CompletionTracker, GROWING_TIMEOUT};
use super::config::CountConfig;
use super::counted_source::CountedSource;
use super::fastq::FastqSource;
use super::layout_inference::InferredLayout;
use super::mates::{MateSelection, select_mates};
use super::read_layout::HeaderRole;
use super::run_folder::RunCounter;
use super::samples::{CountResult, combine_sources};
use super::source::{Checkpoint, ReadSource};
use super::source_counter::{CountGoal, SourceCounter};
use super::synchronized::{Member, SynchronizedSource};
use crate::model::{PoolBarcodes, ReadFormat, ReadState, ReadUnit, RunFolder};

/// The files that are read in step, and the barcodes by which they are demultiplexed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct SourceKey {
    /// Not empty. The first path stands for the source where a caller selects or lists files.
    files: Vec<(PathBuf, SegmentKind)>,
    barcodes: Option<PoolBarcodes>,
    is_unassigned: bool,
    is_nanopore_batch: bool,
}

impl SourceKey {
    /// Returns the source with all files of `unit`.
    fn from_unit(unit: &ReadUnit) -> Self {
        let mate_count = 1 + usize::from(unit.second_path.is_some());
        let kinds = std::iter::repeat_n(SegmentKind::Template, mate_count).chain(std::iter::repeat(SegmentKind::Index));
        Self {
            files: unit.iter_paths().cloned().zip(kinds).collect(),
            barcodes: unit.barcodes.clone(),
            is_unassigned: unit.is_unassigned,
            is_nanopore_batch: unit.is_nanopore_batch,
        }
    }

    fn get_first_path(&self) -> &Path {
        &self.files[0].0
    }
}

/// A read unit and the sources as which it may be counted.
struct UnitSources {
    unit: ReadUnit,
    /// Each mate as a source of its own. It is empty for a pool.
    mate_keys: Vec<SourceKey>,
    synchronized_key: SourceKey,
}

impl UnitSources {
    fn new(unit: ReadUnit) -> Self {
        let build_key = |path: &PathBuf| SourceKey {
            files: vec![(path.clone(), SegmentKind::Template)],
            barcodes: None,
            is_unassigned: unit.is_unassigned,
            is_nanopore_batch: unit.is_nanopore_batch,
        };
        let mate_keys = unit.iter_paths().filter(|_| unit.barcodes.is_none()).map(build_key).collect();
        Self { mate_keys, synchronized_key: SourceKey::from_unit(&unit), unit }
    }
}

/// Counts a set of read files that may grow, change or disappear.
pub struct ReadCounter {
    root_directory: PathBuf,
    config: CountConfig,
    cache: CountCache,
    units: Vec<UnitSources>,
    /// Has an entry for every mate of `units`, and for the synchronized source of each unit that has selected it.
    counter_by_key: BTreeMap<SourceKey, SourceCounter>,
    completion_tracker: CompletionTracker,
    run_counters: Vec<RunCounter>,
}

impl ReadCounter {
    /// Creates a counter without files. File paths are relative to `root_directory`.
    pub fn new(root_directory: &Path, config: CountConfig, cache: CountCache) -> Self {
        Self {
            root_directory: root_directory.to_owned(),
            config,
            cache,
            units: Vec::new(),
            counter_by_key: BTreeMap::new(),
            completion_tracker: CompletionTracker::default(),
            run_counters: Vec::new(),
        }
    }

    /// Replaces the configuration. If that invalidates the counts, also removes the files.
    pub fn set_config(&mut self, config: CountConfig) {
        if config.compute_fingerprint() != self.config.compute_fingerprint() {
            self.units.clear();
            self.counter_by_key.clear();
            self.run_counters.clear();
        }
        self.config = config;
    }

    /// Replaces the set of files, and keeps the counts of those that remain in it.
    pub fn set_files(&mut self, units: Vec<ReadUnit>, completion: Completion) {
        self.units = units.into_iter().map(UnitSources::new).collect();
        self.completion_tracker.set_completion(completion, Instant::now());
        let mut previous_counters = std::mem::take(&mut self.counter_by_key);
        for sources in &self.units {
            self.counter_by_key.extend(previous_counters.remove_entry(&sources.synchronized_key));
            let pool_key = sources.unit.barcodes.is_some().then_some(&sources.synchronized_key);
            for key in sources.mate_keys.iter().chain(pool_key) {
                self.counter_by_key.entry(key.clone()).or_insert_with(|| {
                    previous_counters.remove(key).unwrap_or_else(|| create_source_counter(&self.root_directory, key))
                });
            }
        }
    }

    /// Replaces the run folders, and keeps the counts of those that remain. With `Completion::AllFiles`,
    /// a file that a run folder lacks is an error.
    pub fn set_run_folders(&mut self, runs: &[RunFolder], completion: &Completion) {
        let mut previous_counters = std::mem::take(&mut self.run_counters);
        for run in runs {
            let previous_counter = previous_counters.extract_if(.., |counter| counter.run == *run).next();
            let mut counter =
                previous_counter.unwrap_or_else(|| RunCounter::new(&self.root_directory, run.clone(), &self.cache));
            counter.request_scan(*completion == Completion::AllFiles);
            self.run_counters.push(counter);
        }
    }

    /// Adds the counter of each pair whose mates must be read in step, and removes that of a pair that no longer must.
    fn update_synchronized_counters(&mut self) {
        for sources in self.units.iter().filter(|sources| sources.mate_keys.len() == 2) {
            let key = &sources.synchronized_key;
            match self.select_mates(sources) {
                MateSelection::Synchronized if !self.counter_by_key.contains_key(key) => {
                    let mut counter = create_source_counter(&self.root_directory, key);
                    counter.refresh_metadata(&self.config, &self.cache);
                    self.counter_by_key.insert(key.clone(), counter);
                }
                MateSelection::Synchronized | MateSelection::Undecided => {}
                MateSelection::Only { .. } | MateSelection::Unpaired => _ = self.counter_by_key.remove(key),
            }
        }
    }

    /// Checks the files for changes, and returns whether there were any. Files in the state `Complete` are skipped
    /// unless `includes_complete_files` is true.
    pub fn refresh_metadata(&mut self, includes_complete_files: bool) -> bool {
        let states = self.list_file_states();
        let mut has_changed = false;
        for (counter, state) in self.counter_by_key.values_mut().zip(states) {
            let has_metadata = counter.get_status().cache_key.is_some();
            if includes_complete_files || state != ReadState::Complete || !has_metadata {
                has_changed |= counter.refresh_metadata(&self.config, &self.cache);
            }
        }
        self.update_synchronized_counters();
        for counter in &mut self.run_counters {
            has_changed |= counter.refresh_metadata(&self.config);
        }
        has_changed
    }

    /// Returns whether any file is unreadable or malformed.
    pub fn has_errors(&self) -> bool {
        self.counter_by_key.values().any(SourceCounter::has_error)
    }

    /// Returns whether any file has bytes to count or verify.
    pub fn has_pending_work(&self) -> bool {
        !self.find_pending_work().is_empty() || self.run_counters.iter().any(|run| run.has_pending_tiles(&self.config))
    }

    /// Returns the files that have bytes to count or verify, and a path for each tile that can be counted.
    pub fn list_unfinished_files(&self) -> Vec<PathBuf> {
        let mut paths = Vec::from_iter(self.find_pending_work().into_keys().map(|key| key.get_first_path().to_owned()));
        paths.dedup();
        paths.extend(self.run_counters.iter().flat_map(|run| run.iterate_pending_paths(&self.config)));
        paths
    }

    /// Returns the number of processed bytes, and that number plus the bytes of pending work.
    pub fn get_byte_progress(&self) -> (u64, u64) {
        let mut processed_bytes =
            self.counter_by_key.values().map(|counter| counter.get_status().processed_bytes).sum();
        let mut total_bytes = processed_bytes;
        for [counted_calls, pending_calls] in self.run_counters.iter().map(|run| run.count_base_calls(&self.config)) {
            processed_bytes += counted_calls;
            total_bytes += counted_calls + pending_calls;
        }
        for key in self.find_pending_work().into_keys() {
            let status = self.counter_by_key[key].get_status();
            total_bytes += status.size_bytes - status.processed_bytes;
        }
        (processed_bytes, total_bytes)
    }

    /// Counts the files for which `is_selected` is true, until none has pending work or `after_round` breaks.
    /// A round takes about `round_duration`, which its files share, and ends by caching the finished files.
    pub fn count_files(
        &mut self,
        round_duration: Duration,
        is_selected: impl Fn(&Path) -> bool,
        mut after_round: impl FnMut(&Self) -> ControlFlow<()>,
    ) {
        loop {
            let pending_work =
                self.find_pending_work().into_iter().filter(|(key, _)| is_selected(key.get_first_path()));
            let goal_by_key: BTreeMap<_, _> = pending_work.map(|(key, goal)| (key.clone(), goal)).collect();
            let (deadline, mut has_counted_tile) = (Instant::now() + round_duration, false);
            for counter in &mut self.run_counters {
                has_counted_tile |= counter.count_tiles(&self.config, &is_selected, deadline);
            }
            if !goal_by_key.is_empty() {
                self.run_round(&goal_by_key, round_duration);
            } else if !has_counted_tile {
                return;
            }
            if after_round(self).is_break() {
                return;
            }
        }
    }

    /// Reads just enough of each pair of files to select the mate that holds the guides.
    pub fn infer_mate_selections(&mut self) {
        let undecided_units = self.units.iter().filter(|unit| self.select_mates(unit) == MateSelection::Undecided);
        let goal_by_key = undecided_units
            .flat_map(|sources| &sources.mate_keys)
            .filter(|key| self.counter_by_key[*key].has_unread_bytes())
            .map(|key| (key.clone(), CountGoal::Layout))
            .collect();
        self.run_round(&goal_by_key, Duration::ZERO);
    }

    /// Caches the results of the files that are not `Growing`.
    pub fn save_checkpoints(&mut self) {
        let states = self.list_file_states();
        for ((key, counter), state) in self.counter_by_key.iter_mut().zip(states) {
            if state != ReadState::Growing {
                // Thousands of batches may be `Quiet` at once, so they do not keep their buffers.
                let releases_buffers = state == ReadState::Complete || key.is_nanopore_batch;
                counter.save_checkpoint(&self.config, &self.cache, releases_buffers);
            }
        }
    }

    /// Removes the cache entries that belong to none of the current files.
    pub fn prune_cache(&self) {
        self.cache.retain_entries(self.counter_by_key.values().filter_map(|counter| counter.get_status().cache_key));
        RunCounter::prune_cache(&self.cache, &self.run_counters);
    }

    /// Returns the state of each source in path order, as if every source were counted to its end. Those of the
    /// run folders follow, which are `Growing` from their first cycle.
    pub fn list_file_states(&self) -> Vec<ReadState> {
        let run_states = self.run_counters.iter().flat_map(RunCounter::iterate_states);
        let run_states = run_states.map(|state| if state == ReadState::Waiting { ReadState::Growing } else { state });
        self.counter_by_key.keys().map(|key| self.compute_source_state(key, true)).chain(run_states).collect()
    }

    /// Returns the counts so far. `expected_samples` come first, and are included even if they have no file.
    pub fn build_result(&self, expected_samples: &[String]) -> CountResult {
        let mut counted_sources = Vec::new();
        for sources in &self.units {
            let UnitSources { unit, mate_keys, synchronized_key } = sources;
            let selection = self.select_mates(sources);
            if let Some(counter) = self.find_synchronized_counter(sources, selection) {
                let state = self.compute_source_state(synchronized_key, true);
                counted_sources.push(counter.build_counted_source(&unit.sample_name, state));
                continue;
            }
            let separate_names = unit.names_if_unpaired.as_ref().filter(|_| selection == MateSelection::Unpaired);
            for (mate_index, key) in mate_keys.iter().enumerate() {
                let name = separate_names.map_or(&unit.sample_name, |names| &names[mate_index]);
                let is_counted = selection.includes_mate(mate_index);
                let state = self.compute_source_state(key, is_counted || selection == MateSelection::Undecided);
                let source = self.counter_by_key[key].build_counted_source(name, state);
                counted_sources.push(CountedSource { is_unused_mate: !is_counted, ..source });
            }
        }
        counted_sources.extend(self.run_counters.iter().flat_map(RunCounter::iterate_sources));
        let runs = self.run_counters.iter().map(|counter| counter.build_progress(&self.config)).collect();
        CountResult { runs, ..combine_sources(&counted_sources, expected_samples, &self.config) }
    }

    fn select_mates(&self, sources: &UnitSources) -> MateSelection {
        let counters = match &sources.mate_keys[..] {
            [_] => return MateSelection::Only { mate_index: 0 },
            [first_key, second_key] => [first_key, second_key].map(|key| &self.counter_by_key[key]),
            _ => return MateSelection::Synchronized,
        };
        if counters.iter().any(|counter| !counter.get_layout().is_final && counter.has_unread_bytes()) {
            return MateSelection::Undecided;
        }
        let empty_layout = InferredLayout::default();
        let layouts = counters.map(|counter| {
            counter.get_layout().guide_segments.first().map_or(&empty_layout, |segment| &segment.inferred)
        });
        select_mates(layouts, sources.unit.names_if_unpaired.is_some(), &self.config)
    }

    /// Returns the counter that reads all files of a unit in step, if `selection` requires it.
    fn find_synchronized_counter(&self, sources: &UnitSources, selection: MateSelection) -> Option<&SourceCounter> {
        (selection == MateSelection::Synchronized).then(|| self.counter_by_key.get(&sources.synchronized_key))?
    }

    /// Returns the goal of each source that has pending work. A source in several units gets the larger goal.
    fn find_pending_work(&self) -> BTreeMap<&SourceKey, CountGoal> {
        let mut goal_by_key = BTreeMap::new();
        for sources in &self.units {
            let selection = self.select_mates(sources);
            let mate_goals = sources.mate_keys.iter().enumerate().map(|(mate_index, key)| {
                (key, if selection.includes_mate(mate_index) { CountGoal::AllReads } else { CountGoal::Layout })
            });
            let synchronized_goal = self
                .find_synchronized_counter(sources, selection)
                .map(|_| (&sources.synchronized_key, CountGoal::AllReads));
            for (key, goal) in mate_goals.chain(synchronized_goal) {
                if self.counter_by_key[key].has_pending_work(&self.config, goal) {
                    let largest_goal = goal_by_key.entry(key).or_insert(goal);
                    *largest_goal = goal.max(*largest_goal);
                }
            }
        }
        goal_by_key
    }

    /// Advances the files of `goal_by_key` in parallel, for about `duration` in total.
    fn run_round(&mut self, goal_by_key: &BTreeMap<SourceKey, CountGoal>, duration: Duration) {
        let threads_per_file = rayon::current_num_threads() as f64 / goal_by_key.len().max(1) as f64;
        let duration_per_file = duration.mul_f64(threads_per_file.min(1.0));
        let tasks: Vec<_> = self
            .counter_by_key
            .iter_mut()
            .filter_map(|(key, counter)| Some((counter, *goal_by_key.get(key)?)))
            .collect();
        tasks.into_par_iter().with_max_len(1).for_each(|(counter, goal)| {
            counter.count_reads(&self.config, goal, Instant::now() + duration_per_file);
        });
        self.update_synchronized_counters();
        self.save_checkpoints();
    }

    /// If `is_counted` is false, unread bytes are ignored: the state then depends only on the time since the last
    /// modification and on completion markers.
    fn compute_source_state(&self, key: &SourceKey, is_counted: bool) -> ReadState {
        let counter = &self.counter_by_key[key];
        let status = counter.get_status();
        let idle_duration = status.modified_at.map_or(Duration::MAX, |time| time.elapsed());
        let mut quiet_timeout = Duration::from_secs(self.config.settings.quiet_seconds.into());
        if key.is_nanopore_batch {
            quiet_timeout = quiet_timeout.max(self.completion_tracker.get_batch_timeout(key.get_first_path()));
        }
        let is_complete = self.completion_tracker.is_complete(key.get_first_path(), &status, Instant::now())
            || idle_duration >= quiet_timeout;
        let is_read_to_end = is_counted && !counter.is_at_read_limit(&self.config);
        if counter.has_error() {
            ReadState::Damaged
        } else if is_read_to_end && counter.has_unread_bytes() {
            ReadState::Growing
        } else if is_complete {
            if is_read_to_end && !status.is_at_boundary { ReadState::Damaged } else { ReadState::Complete }
        } else if status.size_bytes == 0 {
            ReadState::Waiting
        } else if idle_duration < GROWING_TIMEOUT {
            ReadState::Growing
        } else {
            ReadState::Quiet
        }
    }
}

fn create_source_counter(root_directory: &Path, key: &SourceKey) -> SourceCounter {
    let create_member = |(path, kind): &(PathBuf, SegmentKind)| {
        let display_name = path.to_string_lossy().into_owned();
        Member::new(create_file_source(root_directory.join(path), display_name.clone()), display_name, *kind)
    };
    let header_role = if key.is_unassigned {
        HeaderRole::UnknownIndex
    } else if key.barcodes.is_none() && ReadFormat::from_path(key.get_first_path()).is_alignment() {
        HeaderRole::BarcodeName
    } else {
        HeaderRole::None
    };
    let source = SynchronizedSource::new(key.files.iter().map(create_member).collect());
    SourceCounter::new(source, key.barcodes.clone(), header_role)
}

/// Returns the header of the first read in the file at `path`, or `None` if it has none or cannot be read.
pub fn read_first_header(path: &Path) -> Option<String> {
    let (mut source, mut header) = (create_file_source(path.to_owned(), String::new()), None);
    source.detect_change().ok()?;
    source.restore_checkpoint(Checkpoint::default());
    _ = source.scan_prefix(&mut |prefix| {
        header = prefix.batch.get_segments(0).first().map(|read| String::from_utf8_lossy(read.header).into_owned());
        if header.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    header
}

/// Selects the [`ReadSource`] implementation for `path`.
fn create_file_source(path: PathBuf, display_name: String) -> Box<dyn ReadSource> {
    Box::new(FastqSource::new(path, display_name))
}
