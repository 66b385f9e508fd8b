//! Polls one run folder, schedules the tiles of its pools, and reports its progress.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::completion::{CompletionContext, count_declared_tiles};
use super::listing::RunListing;
use super::plan::remove_second_indexes;
use super::pool_counter::PoolCounter;
use super::tile_counts::{TileCache, retain_pools};
use super::tile_store::TileStore;
use crate::model::{
    Diagnostic, Fingerprint, OTHER_PROJECTS_SAMPLE, PooledReads, ReadFile, ReadState, RunFolder, RunStage, Sample,
    SequencingRun, TileId,
};
use crate::reads::cache::CountCache;
use crate::reads::config::CountConfig;
use crate::reads::counted_source::CountedSource;
use crate::reads::counts::{SampleCounts, SourceCounts};
use crate::reads::read_layout::ReadLayout;

/// The ratio of the interval between two scans to a scan's duration, which limits the load on the instrument's server.
const SCAN_INTERVAL_RATIO: u32 = 50;
/// The bounds of that interval. Once the counts are final, it is the maximum.
const MIN_SCAN_INTERVAL: Duration = Duration::from_millis(300);
const MAX_SCAN_INTERVAL: Duration = Duration::from_secs(60);

/// Counts one run folder, whose files may be partial, late or out of order.
pub struct RunCounter {
    pub run: RunFolder,
    root_directory: PathBuf,
    /// Whether the command ends without waiting for more files.
    is_batch: bool,
    store: TileStore,
    pools: Vec<PoolCounter>,
    /// The name of each of `pools`.
    pool_names: Vec<String>,
    /// The state of each of `pools`, and its problem.
    states: Vec<(ReadState, Option<Diagnostic>)>,
    next_scan_time: Instant,
    /// What a pool reports before it is demultiplexed.
    empty_results: (ReadLayout, SourceCounts),
}

impl RunCounter {
    /// `run.path` is relative to `root_directory`. Nothing is read yet.
    pub fn new(root_directory: &Path, run: RunFolder, cache: &CountCache) -> Self {
        let (mut pools, mut pool_names) = (Vec::new(), Vec::new());
        for pool in &run.pools {
            let pool_id = Fingerprint::from_hashable(&(&run.path, &pool.lanes));
            pools.push(PoolCounter::new(pool.clone(), TileCache { cache: cache.clone(), pool_id }));
            let lanes: Vec<String> = pool.lanes.iter().map(u8::to_string).collect();
            let suffix = if run.pools.len() > 1 { format!(" lane {}", lanes.join("+")) } else { String::new() };
            pool_names.push(format!("{}{suffix}", run.path.display()));
        }
        Self {
            root_directory: root_directory.to_owned(),
            is_batch: false,
            store: TileStore::default(),
            states: vec![(ReadState::Waiting, None); pools.len()],
            next_scan_time: Instant::now(),
            empty_results: Default::default(),
            run,
            pools,
            pool_names,
        }
    }

    /// Makes the next `refresh_metadata` scan the run folder. If `is_batch`, missing files are errors.
    pub fn request_scan(&mut self, is_batch: bool) {
        (self.is_batch, self.next_scan_time) = (is_batch, Instant::now());
    }

    /// Scans the run folder if that is due, and returns whether the progress changed.
    pub fn refresh_metadata(&mut self, config: &CountConfig) -> bool {
        let start_time = Instant::now();
        if start_time < self.next_scan_time {
            return false;
        }
        let previous_progress = self.compute_progress_fingerprint();
        self.store.set_listing(RunListing::scan_directory(&self.root_directory, &self.run));
        self.update_pools(config);
        let is_complete = self.iterate_states().all(|state| state == ReadState::Complete);
        let interval =
            if is_complete { MAX_SCAN_INTERVAL } else { self.store.listing.get_io_duration() * SCAN_INTERVAL_RATIO };
        self.next_scan_time = start_time + interval.clamp(MIN_SCAN_INTERVAL, MAX_SCAN_INTERVAL);
        self.compute_progress_fingerprint() != previous_progress
    }

    fn compute_progress_fingerprint(&self) -> Fingerprint {
        let summarize_pool = |pool: &PoolCounter| {
            let plan = pool.planner.get_plan().map(|plan| plan.fingerprint);
            (plan, Fingerprint::from_hashable(&pool.total.signatures), pool.known_tile_count)
        };
        let pools: Vec<_> = self.pools.iter().map(summarize_pool).collect();
        Fingerprint::from_debug(&(self.store.listing.get_current_cycle(), pools, &self.states))
    }

    fn update_pools(&mut self, config: &CountConfig) {
        for counter in &mut self.pools {
            counter.planner.update_plan(&mut self.store, &counter.pool, config);
            counter.update_tiles(&self.store);
        }
        self.update_states(config);
    }

    fn update_states(&mut self, config: &CountConfig) {
        let context = CompletionContext { run: &self.run, store: &self.store, config, is_batch: self.is_batch };
        self.states = self.pools.iter().map(|counter| context.assess_pool(counter)).collect();
    }

    /// Yields the state of each pool.
    pub fn iterate_states(&self) -> impl Iterator<Item = ReadState> {
        self.states.iter().map(|(state, _)| *state)
    }

    /// Returns the path that stands for `tile` where a caller selects or lists files.
    fn build_tile_path(&self, tile: TileId) -> PathBuf {
        self.run.path.join(format!("tile_{tile}"))
    }

    pub fn has_pending_tiles(&self, config: &CountConfig) -> bool {
        self.pools.iter().any(|pool| pool.iterate_pending_tiles(config).next().is_some())
    }

    /// Yields a path for each tile that can be counted per sample now. Pooled counts are not cached, so another process
    /// cannot supply them.
    pub fn iterate_pending_paths(&self, config: &CountConfig) -> impl Iterator<Item = PathBuf> {
        let pools = self.pools.iter().filter(|pool| pool.get_stage() == RunStage::Demultiplexed);
        pools.flat_map(|pool| pool.iterate_pending_tiles(config)).map(|tile| self.build_tile_path(tile))
    }

    /// Returns the number of base calls, at one byte each, of the counted tiles and of the pending ones.
    pub fn count_base_calls(&self, config: &CountConfig) -> [u64; 2] {
        let mut totals = [0; 2];
        for (pool, plan) in self.pools.iter().filter_map(|pool| Some((pool, pool.planner.get_plan()?))) {
            let count_calls =
                |tile| self.store.listing.estimate_cluster_count(tile) * plan.selection.cycles.len() as u64;
            totals[0] += pool.total.signatures.keys().copied().map(count_calls).sum::<u64>();
            totals[1] += pool.iterate_pending_tiles(config).map(count_calls).sum::<u64>();
        }
        totals
    }

    /// Counts the pending tiles whose path `is_selected`, at least one and until `deadline`. Returns whether there was one.
    pub fn count_tiles(
        &mut self,
        config: &CountConfig,
        is_selected: &impl Fn(&Path) -> bool,
        deadline: Instant,
    ) -> bool {
        let find_next_tile = |counter: &Self| {
            let next_tiles = counter.pools.iter().enumerate().filter_map(|(index, pool)| {
                let tile =
                    pool.iterate_pending_tiles(config).find(|&tile| is_selected(&counter.build_tile_path(tile)))?;
                Some((pool.total.signatures.len(), index, tile))
            });
            // The pools take turns, so that each gets a first answer early.
            next_tiles.min()
        };
        let mut next_tile = find_next_tile(self);
        if next_tile.is_none() {
            return false;
        }
        while let Some((_, pool_index, tile)) = next_tile {
            if !self.pools[pool_index].count_tile(tile, &mut self.store, config) {
                self.update_pools(config);
            }
            next_tile = find_next_tile(self);
            if Instant::now() >= deadline {
                break;
            }
        }
        for pool in &mut self.pools {
            pool.save_checkpoint(next_tile.is_none());
        }
        self.update_states(config);
        true
    }

    /// Removes the cached tiles that belong to none of `counters`.
    pub fn prune_cache(cache: &CountCache, counters: &[Self]) {
        let pools = counters.iter().flat_map(|counter| &counter.pools);
        retain_pools(cache, &Vec::from_iter(pools.map(|pool| pool.cache.pool_id)));
    }

    /// Yields the results of each pool, which are empty until it is demultiplexed.
    pub fn iterate_sources(&self) -> impl Iterator<Item = CountedSource<'_>> {
        self.pools.iter().zip(&self.pool_names).zip(&self.states).map(|((counter, name), (state, problem))| {
            let plan = counter.planner.get_plan().filter(|plan| plan.stage == RunStage::Demultiplexed);
            let (layout, counts) = plan
                .map_or((&self.empty_results.0, &self.empty_results.1), |plan| (&plan.layout, &counter.total.counts));
            let file = ReadFile {
                path: self.run.path.to_string_lossy().into_owned(),
                state: *state,
                size_bytes: 0,
                read_count: 0,
                counts_checksum: Fingerprint::default(),
                layouts: layout.list_guide_layouts(|_| true),
                setting_conflict: layout.find_setting_conflict(),
                skip_reason: None,
            };
            CountedSource {
                name: if counter.pool.barcodes.is_some() { name } else { &counter.pool.sample_names[0] },
                barcodes: counter.pool.barcodes.as_ref(),
                layout,
                counts,
                state: *state,
                files: vec![file],
                error: problem.clone(),
                is_unused_mate: false,
            }
        })
    }

    pub fn build_progress(&self, config: &CountConfig) -> SequencingRun {
        let (listing, info) = (&self.store.listing, &self.run.info);
        let plans = || self.pools.iter().filter_map(|pool| pool.planner.get_plan());
        let count_tiles = |(counter, state): (&PoolCounter, ReadState)| {
            let declared_count = count_declared_tiles(info, &counter.pool).filter(|_| state != ReadState::Complete);
            declared_count.unwrap_or(0).max(counter.known_tile_count)
        };
        let mut tile_counts_by_sample: BTreeMap<String, [usize; 2]> = BTreeMap::new();
        for (counter, state) in self.pools.iter().zip(self.iterate_states()) {
            let is_demultiplexed = counter.get_stage() == RunStage::Demultiplexed;
            for name in &counter.pool.sample_names {
                let [counted_count, expected_count] = tile_counts_by_sample.entry(name.clone()).or_default();
                *counted_count += if is_demultiplexed { counter.total.signatures.len() } else { 0 };
                *expected_count += count_tiles((counter, state));
            }
        }
        let counted_fractions = (tile_counts_by_sample
            .into_iter()
            .filter(|(_, [counted_count, _])| *counted_count > 0))
        .map(|(name, [counted_count, expected_count])| {
            (name, counted_count as f64 / expected_count.max(counted_count) as f64)
        });
        SequencingRun {
            counted_fraction_by_sample: counted_fractions.collect(),
            run_id: info.run_id.clone(),
            path: self.run.path.to_string_lossy().into_owned(),
            format: listing.format,
            stage: self.pools.iter().map(PoolCounter::get_stage).min().unwrap_or(RunStage::AwaitingGuides),
            current_cycle: listing.get_current_cycle().min(info.get_cycle_count()),
            cycle_count: info.get_cycle_count(),
            pooled_cycle: plans().filter_map(|plan| plan.pooled_cycle).max(),
            samples_cycle: self.pools.iter().map(predict_samples_cycle).max().unwrap_or(0),
            counted_tile_count: self.pools.iter().map(|pool| pool.total.signatures.len()).sum(),
            tile_count: self.pools.iter().zip(self.iterate_states()).map(count_tiles).sum(),
            seconds_per_cycle: listing.estimate_seconds_per_cycle(),
            pooled_reads: self.pools.iter().any(|pool| !pool.total.signatures.is_empty()).then(|| {
                let first_reads = plans().flat_map(|plan| &plan.first_reads).cloned().collect();
                self.sum_pools(first_reads, config)
            }),
            is_complete: self.iterate_states().all(|state| state == ReadState::Complete),
        }
    }

    /// Returns the sum of all counted reads, except those that are assigned to other projects.
    fn sum_pools(&self, first_reads: Vec<String>, config: &CountConfig) -> PooledReads {
        let mut total = SampleCounts::default();
        for counter in &self.pools {
            let barcodes = counter.planner.get_plan().and_then(|plan| plan.barcodes.as_ref());
            let other_index =
                barcodes.and_then(|barcodes| barcodes.list_sample_names().get_index_of(OTHER_PROJECTS_SAMPLE));
            for (_, counts) in
                counter.total.counts.samples.iter().enumerate().filter(|(index, _)| Some(*index) != other_index)
            {
                total.merge_from(counts);
            }
        }
        let mut sequence_counts = vec![0; config.get_sequence_count()];
        for (sequence_index, read_count) in total.sequence_counts.iter_addends() {
            sequence_counts[sequence_index as usize] += read_count;
        }
        PooledReads {
            stats: total.stats,
            guide_counts: Sample::new("", config.expand_to_guides(&sequence_counts)),
            first_reads,
        }
    }
}

/// Returns the cycle by which the guide and the indexes that tell the samples apart have been sequenced.
fn predict_samples_cycle(counter: &PoolCounter) -> u16 {
    let (segments, barcodes) = (&counter.pool.segments, counter.pool.barcodes.as_ref());
    let list_last_cycles = |is_index: bool| {
        segments.iter().filter(move |segment| segment.is_index == is_index).map(|segment| segment.cycles.end - 1)
    };
    let pooled_cycle = counter.planner.get_plan().and_then(|plan| plan.pooled_cycle);
    let guide_cycle = pooled_cycle.or(list_last_cycles(false).next());
    let index_cycle = barcodes.and_then(|barcodes| {
        let needed_count = if remove_second_indexes(barcodes).is_some() { 1 } else { usize::MAX };
        list_last_cycles(true).take(needed_count).last()
    });
    guide_cycle.max(index_cycle).unwrap_or(0)
}
