//! Counts the tiles of one pool as their files arrive. A tile is added only after all its checksums are verified.

use std::time::{Duration, Instant};

use super::plan::CountPlan;
use super::planner::Planner;
use super::tile_counts::{TileCache, TileCounts, TileSignatures};
use super::tile_store::TileStore;
use crate::model::{Fingerprint, LanePool, RunStage, TileId};
use crate::reads::accumulator::CountAccumulator;
use crate::reads::config::CountConfig;
use crate::reads::counts::SourceCounts;

/// Before the index cycles, no further tile is counted after this many reads per guide. Each is counted again later.
const MAX_POOLED_READS_PER_GUIDE: u64 = 1000;
/// The minimum ratio of the interval between two checkpoints to the duration of one.
const CHECKPOINT_INTERVAL_RATIO: u32 = 100;

pub struct PoolCounter {
    pub pool: LanePool,
    pub planner: Planner,
    pub cache: TileCache,
    /// The plan by which `total` was counted.
    plan_fingerprint: Option<Fingerprint>,
    pub total: TileCounts,
    /// The part of `total` that is not in the cache.
    unsaved: TileCounts,
    next_checkpoint_time: Instant,
    /// The tiles that have all files of the plan, and are not in `total`.
    uncounted_tiles: TileSignatures,
    /// The number of the pool's tiles in the last listing.
    pub known_tile_count: usize,
}

impl PoolCounter {
    pub fn new(pool: LanePool, cache: TileCache) -> Self {
        Self {
            pool,
            planner: Planner::default(),
            cache,
            plan_fingerprint: None,
            total: TileCounts::default(),
            unsaved: TileCounts::default(),
            next_checkpoint_time: Instant::now(),
            uncounted_tiles: TileSignatures::new(),
            known_tile_count: 0,
        }
    }

    pub fn get_stage(&self) -> RunStage {
        self.planner.get_plan().map_or(RunStage::AwaitingGuides, |plan| plan.stage)
    }

    fn get_counting_plan(&self) -> Option<&CountPlan> {
        self.planner.get_plan().filter(|plan| plan.stage != RunStage::AwaitingGuides)
    }

    /// Finds the tiles that can be counted. If the plan or a counted file has changed, replaces the counts with those
    /// in the cache that still apply.
    pub fn update_tiles(&mut self, store: &TileStore) {
        let (tiles, plan) = (store.listing.list_pool_tiles(&self.pool), self.get_counting_plan());
        let get_signature = |&tile: &TileId| Some((tile, store.compute_signature(tile, &plan?.selection)?));
        let mut signatures: TileSignatures = tiles.iter().filter_map(get_signature).collect();
        let plan_fingerprint = plan.map(|plan| plan.fingerprint);
        if plan_fingerprint != self.plan_fingerprint || !self.total.is_current(&signatures) {
            (self.total, self.unsaved) = Default::default();
            self.total = plan_fingerprint.map_or_default(|plan| self.cache.load_counts(plan, &signatures));
            self.plan_fingerprint = plan_fingerprint;
        }
        signatures.retain(|tile, _| !self.total.signatures.contains_key(tile));
        (self.uncounted_tiles, self.known_tile_count) = (signatures, tiles.len());
    }

    /// Returns the number of reads after which no more are counted.
    fn get_read_limit(&self, config: &CountConfig) -> u64 {
        config.read_limit.saturating_mul(self.pool.sample_names.len() as u64)
    }

    /// Yields the tiles that remain to be counted now, in ascending order.
    pub fn iterate_pending_tiles(&self, config: &CountConfig) -> impl Iterator<Item = TileId> + use<'_> {
        let mut read_limit = self.get_read_limit(config);
        if self.get_stage() == RunStage::Pooled {
            read_limit = read_limit.min(MAX_POOLED_READS_PER_GUIDE * config.get_sequence_count() as u64);
        }
        let is_below_limit = self.total.counts.get_read_count() < read_limit;
        self.uncounted_tiles.keys().copied().filter(move |_| is_below_limit)
    }

    /// Counts a pending `tile`. Returns `false` if it has a defect, which `store` then records.
    pub fn count_tile(&mut self, tile: TileId, store: &mut TileStore, config: &CountConfig) -> bool {
        let signature = self.uncounted_tiles.remove(&tile);
        let (Some(plan), Some(signature)) = (self.get_counting_plan(), signature) else { return true };
        let max_unmatched_reads = if tile == plan.first_tile { config.max_unmatched_reads } else { 0 };
        let (config, mut counts) = (CountConfig { max_unmatched_reads, ..config.clone() }, SourceCounts::default());
        let mut remaining_count = self.get_read_limit(&config).saturating_sub(self.total.counts.get_read_count());
        let result = store.read_tile(tile, &plan.selection, |reader| {
            let mut accumulator = CountAccumulator::new(&mut counts, &plan.layout, plan.barcodes.as_ref(), &config);
            reader.consume_blocks(|block| {
                let batch = block.build_batch(&plan.selection.columns_by_segment, remaining_count as usize);
                accumulator.add_batch(&batch);
                remaining_count -= batch.count_reads() as u64;
                remaining_count > 0
            })
        });
        if result.is_some() {
            let part = TileCounts { signatures: [(tile, signature)].into(), counts };
            self.total.merge_from(&part);
            if self.get_stage() == RunStage::Demultiplexed {
                self.unsaved.merge_from(&part);
            }
        }
        result.is_some()
    }

    /// Caches the tiles that were counted since the last checkpoint, if one is due or `is_forced`.
    pub fn save_checkpoint(&mut self, is_forced: bool) {
        let start_time = Instant::now();
        let is_due = !self.unsaved.signatures.is_empty() && (is_forced || start_time >= self.next_checkpoint_time);
        let Some(plan) = self.plan_fingerprint.filter(|_| is_due) else { return };
        let (unsaved, is_whole_pool) = (std::mem::take(&mut self.unsaved), self.has_counted_all_tiles());
        self.cache.store_counts(plan, if is_whole_pool { &self.total } else { &unsaved }, is_whole_pool);
        let interval: Duration = start_time.elapsed() * CHECKPOINT_INTERVAL_RATIO;
        self.next_checkpoint_time = start_time + interval;
    }

    /// Returns whether every tile of the last listing is counted per sample.
    pub fn has_counted_all_tiles(&self) -> bool {
        self.get_stage() == RunStage::Demultiplexed && self.total.signatures.len() == self.known_tile_count
    }
}
