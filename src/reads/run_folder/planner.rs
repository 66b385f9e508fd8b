//! Selects the reads and cycles from which a pool's plan is inferred.
//!
//! Once all files exist, those are the first reads of the first tiles, with a set of cycles that depends only on their
//! bases. So the final plan does not depend on the order in which the files arrived.

use std::sync::Arc;

use super::plan::{CountPlan, ReadSample, SAMPLE_READ_COUNT};
use super::read_block::ReadBlock;
use super::tile_reader::CycleSelection;
use super::tile_store::TileStore;
use crate::model::{Fingerprint, LanePool, TileId};
use crate::reads::config::CountConfig;

/// The cycles of the sample are those of the most complete of this many tiles.
const CANDIDATE_TILE_COUNT: usize = 8;

/// A plan, and the sample from which it was inferred.
struct SampledPlan {
    plan: CountPlan,
    lengths: Vec<usize>,
    /// The tiles that were read, with their signatures.
    tiles: Vec<(TileId, Fingerprint)>,
    /// Whether those had `SAMPLE_READ_COUNT` reads.
    is_full: bool,
}

impl SampledPlan {
    /// Returns whether a sample that is taken from `tiles` would have the same ones.
    fn is_sample_of(&self, tiles: impl Iterator<Item = Option<(TileId, Fingerprint)>>) -> bool {
        tiles.take(self.tiles.len() + usize::from(!self.is_full)).eq(self.tiles.iter().copied().map(Some))
    }
}

/// Keeps the plan of one pool current.
#[derive(Default)]
pub struct Planner {
    /// The plans of the last update, of which the last applies.
    plans: Vec<Arc<SampledPlan>>,
    /// Whether no further file can change the plan.
    pub is_final: bool,
}

impl Planner {
    /// Returns `None` until a tile has a filter and the first cycle of a data read.
    pub fn get_plan(&self) -> Option<&CountPlan> {
        self.plans.last().map(|sampled| &sampled.plan)
    }

    /// Infers the plan from the reads up to the last index read or, if that is not sufficient, from all reads.
    pub fn update_plan(&mut self, store: &mut TileStore, pool: &LanePool, config: &CountConfig) {
        let (tiles, mut plans) = (store.listing.list_pool_tiles(pool), Vec::new());
        let last_index_read = pool.segments.iter().rposition(|segment| segment.is_index);
        let first_data_read = pool.segments.iter().position(|segment| !segment.is_index);
        self.is_final = false;
        for last_segment in [last_index_read.max(first_data_read).unwrap_or(0), usize::MAX] {
            let segments = pool.segments.iter().enumerate();
            let max_lengths: Vec<usize> =
                segments.map(|(index, segment)| if index <= last_segment { segment.cycles.len() } else { 0 }).collect();
            let sampled = loop {
                let lengths = self.select_lengths(store, pool, &tiles, &max_lengths);
                if pool.segments.iter().zip(&lengths).all(|(segment, &length)| segment.is_index || length == 0) {
                    self.plans.clear();
                    return;
                }
                let selection = CycleSelection::new(&pool.segments, &lengths);
                let is_current = |sampled: &&Arc<SampledPlan>| {
                    let usable_tiles = iterate_signatures(store, &tiles, &selection).flatten().map(Some);
                    sampled.lengths == lengths && sampled.is_sample_of(usable_tiles)
                };
                // Sampling fails only after it has recorded a defect, which the next attempt avoids.
                let current = self.plans.iter().chain(&plans).find(is_current).cloned();
                if let Some(sampled) =
                    current.or_else(|| sample_tiles(store, pool, config, &tiles, lengths).map(Arc::new))
                {
                    break sampled;
                }
            };
            let selection = CycleSelection::new(&pool.segments, &max_lengths);
            self.is_final =
                sampled.lengths == max_lengths && sampled.is_sample_of(iterate_signatures(store, &tiles, &selection));
            plans.push(Arc::clone(&sampled));
            if sampled.plan.is_sufficient {
                break;
            }
        }
        self.plans = plans;
    }

    /// Returns the number of cycles to sample of each segment. An incomplete index read is omitted. Once the guide is
    /// covered, an incomplete data read is not extended, so that the tiles are not counted again after every cycle.
    fn select_lengths(
        &self,
        store: &TileStore,
        pool: &LanePool,
        tiles: &[TileId],
        max_lengths: &[usize],
    ) -> Vec<usize> {
        let held_lengths =
            self.plans.last().filter(|sampled| sampled.plan.covers_flank).map(|sampled| &sampled.lengths);
        let usable_lengths = tiles.iter().map(|&tile| store.count_usable_cycles(tile, &pool.segments, max_lengths));
        let mut best_lengths = vec![0; max_lengths.len()];
        let candidates = usable_lengths.filter(|lengths| lengths.iter().any(|&length| length > 0));
        for mut lengths in candidates.take(CANDIDATE_TILE_COUNT) {
            for (index, segment) in pool.segments.iter().enumerate() {
                if lengths[index] < segment.cycles.len() {
                    let limit = if segment.is_index { 0 } else { held_lengths.map_or(usize::MAX, |held| held[index]) };
                    lengths[index] = lengths[index].min(limit);
                }
            }
            if lengths == max_lengths {
                return lengths;
            }
            // The first segment weighs most, since the guide is usually there.
            best_lengths = best_lengths.max(lengths);
        }
        best_lengths
    }
}

/// Yields each of `tiles` with its signature, or `None` if a file of `selection` is unusable.
fn iterate_signatures(
    store: &TileStore,
    tiles: &[TileId],
    selection: &CycleSelection,
) -> impl Iterator<Item = Option<(TileId, Fingerprint)>> {
    tiles.iter().map(|&tile| Some((tile, store.compute_signature(tile, selection)?)))
}

/// Infers a plan from the first of `tiles` that have `lengths`, which at least one must. Returns `None` after a defect.
fn sample_tiles(
    store: &mut TileStore,
    pool: &LanePool,
    config: &CountConfig,
    tiles: &[TileId],
    lengths: Vec<usize>,
) -> Option<SampledPlan> {
    let selection = CycleSelection::new(&pool.segments, &lengths);
    let (mut block, mut sampled_tiles) = (ReadBlock::default(), Vec::new());
    for &tile in tiles {
        if block.get_read_count() < SAMPLE_READ_COUNT
            && let Some(signature) = store.compute_signature(tile, &selection)
        {
            store.read_tile(tile, &selection, |reader| reader.fill_block(&mut block, SAMPLE_READ_COUNT))?;
            sampled_tiles.push((tile, signature));
        }
    }
    let plan =
        ReadSample { pool, config, block: &block, lengths: &lengths, first_tile: sampled_tiles[0].0 }.infer_plan();
    Some(SampledPlan { plan, lengths, tiles: sampled_tiles, is_full: block.get_read_count() >= SAMPLE_READ_COUNT })
}
