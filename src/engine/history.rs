//! Updates the parts of a snapshot that depend on earlier snapshots: stage runs, read rates and hit transitions.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::model::{ReadState, SampleReads};
use crate::snapshot::{Analysis, ContrastId, HitTransition, HitTransitions, Inputs, Snapshot, StageRun};

const MAX_STAGE_RUNS: usize = 300;
const MAX_READ_RATES: usize = 16;
/// The lower limit of the interval that a read rate is divided by.
const MIN_RATE_INTERVAL_SECONDS: f32 = 0.01;
/// The next analysis removes the transitions that are older than this.
const HIT_TRANSITION_LIFETIME: Duration = Duration::from_secs(20);

impl Snapshot {
    pub(super) fn append_stage_runs(&mut self, stage_runs: Vec<StageRun>) {
        self.stage_runs.extend(stage_runs);
        retain_last(&mut self.stage_runs, MAX_STAGE_RUNS);
    }

    /// Replaces the inputs and appends a read rate per growing sample. `elapsed` is the time since the previous inputs.
    pub(super) fn set_inputs(&mut self, inputs: Arc<Inputs>, elapsed: Duration) {
        let previous_reads = self.inputs.as_ref().map_or_default(|previous| previous.reads.as_slice());
        let mut previous_rates = std::mem::take(&mut self.read_rates);
        for reads in &inputs.reads {
            let new_read_count = count_new_reads(previous_reads, reads);
            let mut rates = previous_rates.remove(&reads.sample_name).unwrap_or_default();
            if new_read_count > 0 || (reads.state != ReadState::Complete && !rates.is_empty()) {
                rates.push(new_read_count as f32 / elapsed.as_secs_f32().max(MIN_RATE_INTERVAL_SECONDS));
                retain_last(&mut rates, MAX_READ_RATES);
            }
            self.read_rates.insert(reads.sample_name.clone(), rates);
        }
        self.read_arrival.record_reads(&inputs.reads, elapsed);
        self.inputs = Some(inputs);
    }

    /// Replaces the analysis and, if its inputs differ from those of the previous one, updates the hit transitions.
    pub(super) fn set_analysis(&mut self, analysis: Analysis) {
        if let Some(previous) = &self.analysis
            && !Arc::ptr_eq(&previous.inputs, &analysis.inputs)
        {
            update_hit_transitions(Arc::make_mut(&mut self.hit_transitions), previous, &analysis);
        }
        self.analysis = Some(Arc::new(analysis));
    }
}

fn retain_last<T>(values: &mut Vec<T>, max_count: usize) {
    values.drain(..values.len().saturating_sub(max_count));
}

/// Returns the increase of the read count of a sample, or 0 if it is not in `previous_reads`.
fn count_new_reads(previous_reads: &[SampleReads], reads: &SampleReads) -> u64 {
    let Some(previous) = previous_reads.iter().find(|previous| previous.sample_name == reads.sample_name) else {
        return 0;
    };
    reads.stats.mapping_counts.count_total().saturating_sub(previous.stats.mapping_counts.count_total())
}

fn update_hit_transitions(transitions: &mut HitTransitions, previous: &Analysis, current: &Analysis) {
    let [previous_ids, current_ids] = [previous, current].map(|analysis| {
        let called_contrasts = analysis.contrasts.iter().filter(|contrast| contrast.hits.is_some());
        called_contrasts.map(|contrast| &contrast.id).collect::<BTreeSet<_>>()
    });
    let is_comparable = |id: &ContrastId| previous_ids.contains(id) && current_ids.contains(id);
    transitions.retain(|(id, _), transition| {
        is_comparable(id) && transition.time.elapsed().is_ok_and(|age| age < HIT_TRANSITION_LIFETIME)
    });
    let (previous_hits, current_hits) = (collect_hits(previous), collect_hits(current));
    let time = SystemTime::now();
    for hit @ &(id, target_name) in previous_hits.symmetric_difference(&current_hits) {
        if is_comparable(id) {
            let transition = HitTransition { is_hit: current_hits.contains(hit), time };
            transitions.insert((id.clone(), target_name.to_owned()), transition);
        }
    }
}

/// Returns the contrast and the target name of each hit.
fn collect_hits(analysis: &Analysis) -> BTreeSet<(&ContrastId, &str)> {
    let mut hits = BTreeSet::new();
    for contrast in &analysis.contrasts {
        let calls = contrast.hits.iter().flat_map(|hits| &hits.calls.targets);
        for (call, target_name) in calls.zip(analysis.get_guides().targets.names.iter()) {
            if call.is_hit(analysis.get_fdr_threshold()) {
                hits.insert((&contrast.id, target_name));
            }
        }
    }
    hits
}
