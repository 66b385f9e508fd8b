//! Decides whether the counts of a pool are final, and whether a missing or defective file is an error yet.

use std::time::Duration;

use super::pool_counter::PoolCounter;
use super::tile_reader::CycleSelection;
use super::tile_store::TileStore;
use crate::model::{Diagnostic, LanePool, ReadState, RunFolder, RunInfo, RunStage};
use crate::reads::config::CountConfig;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum CompletionProblem {
    #[error("the run is at cycle {current_cycle} of {cycle_count}, so the results are partial")]
    #[diagnostic(code(run_folder::unfinished), help("Run again later, or follow the run with `run --watch`"))]
    Unfinished { current_cycle: u16, cycle_count: u16 },
    #[error("the run has ended, but has no base calls in the lanes of the project's samples")]
    #[diagnostic(
        code(run_folder::missing_lanes),
        help("Copy Data/Intensities/BaseCalls, or correct the sheet's `Lane`")
    )]
    MissingLanes,
    #[error("only {tile_count} of the {expected_count} tiles that RunInfo.xml declares have files")]
    #[diagnostic(code(run_folder::missing_tiles), severity(Warning), help("Check that the run was copied completely"))]
    MissingTiles { tile_count: usize, expected_count: usize },
}

/// Returns the number of tiles of `pool` that `info` declares, or `None` if it declares none.
pub fn count_declared_tiles(info: &RunInfo, pool: &LanePool) -> Option<usize> {
    if !info.listed_tiles.is_empty() {
        return Some(info.listed_tiles.iter().filter(|tile| pool.includes_lane(tile.lane)).count());
    }
    Some((1..=info.lane_count?).filter(|&lane| pool.includes_lane(lane)).count() * info.tiles_per_lane?)
}

/// What decides the state of every pool of a run.
pub struct CompletionContext<'a> {
    pub run: &'a RunFolder,
    pub store: &'a TileStore,
    pub config: &'a CountConfig,
    /// Whether the command ends without waiting for more files.
    pub is_batch: bool,
}

impl CompletionContext<'_> {
    /// Returns the state of the samples of `counter`, and any problem to report.
    pub fn assess_pool(&self, counter: &PoolCounter) -> (ReadState, Option<Diagnostic>) {
        let (listing, info) = (&self.store.listing, &self.run.info);
        let open_state =
            if counter.get_stage() == RunStage::Demultiplexed { ReadState::Growing } else { ReadState::Waiting };
        if counter.iterate_pending_tiles(self.config).next().is_some() {
            // A Slurm task ends while the tiles of the other tasks are pending, so it must report its defects now.
            return (open_state, self.store.find_defect(&counter.pool, Duration::ZERO).filter(|_| self.is_batch));
        }
        // A marker may be copied before the data, so a live count also waits until no file has been added for a while.
        let min_idle_duration =
            Duration::from_secs(if self.is_batch { 0 } else { self.config.settings.quiet_seconds.into() });
        let (current_cycle, cycle_count) = (listing.get_current_cycle(), info.get_cycle_count());
        let has_ended = (listing.has_completion_marker || current_cycle >= cycle_count)
            && listing.get_idle_duration() >= min_idle_duration;

        let (tile_count, expected_count) = (counter.known_tile_count, count_declared_tiles(info, &counter.pool));
        let has_usable_plan =
            counter.planner.get_plan().is_some_and(|plan| plan.covers_flank && plan.barcodes == counter.pool.barcodes);
        let has_final_counts = if has_ended {
            counter.planner.is_final || has_usable_plan
        } else {
            counter.planner.is_final && expected_count.is_some_and(|expected_count| tile_count >= expected_count)
        };
        if counter.has_counted_all_tiles() && has_final_counts && listing.errors.is_empty() {
            let expected_count = expected_count.filter(|&expected_count| expected_count > tile_count);
            let warning =
                expected_count.map(|expected_count| CompletionProblem::MissingTiles { tile_count, expected_count });
            return (ReadState::Complete, warning.map(|warning| self.locate_problem(warning)));
        }

        let lane_error = listing.errors.iter().find(|(_, error)| has_ended || error.is_permanent());
        let error = lane_error.map(|(path, error)| listing.locate_error_at(path, error));
        let error = error.or_else(|| self.store.find_defect(&counter.pool, min_idle_duration));
        let is_preview = self.config.read_limit < u64::MAX;
        if error.is_some() {
            (ReadState::Damaged, error)
        } else if is_preview && counter.get_stage() == RunStage::Demultiplexed {
            (ReadState::Complete, None)
        } else if has_ended {
            (ReadState::Damaged, Some(self.build_missing_file_error(counter)))
        } else {
            let error = CompletionProblem::Unfinished { current_cycle, cycle_count };
            (open_state, (self.is_batch && !is_preview).then(|| self.locate_problem(error)))
        }
    }

    fn locate_problem(&self, problem: CompletionProblem) -> Diagnostic {
        Diagnostic::from(problem).in_file(&self.run.path.to_string_lossy())
    }

    /// Names the first file that the plan lacks or, if it lacks none, the first that a better plan would need.
    fn build_missing_file_error(&self, counter: &PoolCounter) -> Diagnostic {
        let (pool, plan) =
            (&counter.pool, counter.planner.get_plan().filter(|plan| plan.stage == RunStage::Demultiplexed));
        let all_cycles = CycleSelection::new(&pool.segments, &vec![usize::MAX; pool.segments.len()]);
        let tiles = self.store.listing.list_pool_tiles(pool);
        let find_missing_file =
            |selection| tiles.iter().find_map(|&tile| self.store.find_missing_file(tile, selection));
        let error = plan.map(|plan| &plan.selection).into_iter().chain([&all_cycles]).find_map(find_missing_file);
        error.unwrap_or_else(|| self.locate_problem(CompletionProblem::MissingLanes))
    }
}
