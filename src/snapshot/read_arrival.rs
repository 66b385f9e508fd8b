//! The rate at which each sample's reads arrive, and the time until a sample reaches the target depth.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::SampleReads;
use crate::stats::qc::DepthShortfall;

/// The bounds of the interval between two checkpoints. Between them, it is a third of the observed time, so that the
/// reads that existed before the first observation soon leave the estimate.
const MIN_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(2);
const MAX_CHECKPOINT_INTERVAL: Duration = Duration::from_mins(30);

/// The read count of each sample at one time.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Observation {
    /// Since the first observation.
    time: Duration,
    read_count_by_sample: BTreeMap<String, u64>,
}

/// Three observations of the read counts. A rate is measured from the older checkpoint to the latest observation.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ReadArrival {
    older_checkpoint: Observation,
    newer_checkpoint: Observation,
    latest: Option<Observation>,
}

impl ReadArrival {
    /// Records `reads`, which were observed `elapsed` after the previous call.
    pub fn record_reads(&mut self, reads: &[SampleReads], elapsed: Duration) {
        let read_counts =
            reads.iter().map(|reads| (reads.sample_name.clone(), reads.stats.mapping_counts.count_total()));
        let time = self.latest.as_ref().map_or_default(|latest| latest.time + elapsed);
        let observation = Observation { time, read_count_by_sample: read_counts.collect() };
        let interval = (time / 3).clamp(MIN_CHECKPOINT_INTERVAL, MAX_CHECKPOINT_INTERVAL);
        if self.latest.is_none() {
            (self.older_checkpoint, self.newer_checkpoint) = (observation.clone(), observation.clone());
        } else if time >= self.newer_checkpoint.time + interval {
            self.older_checkpoint = std::mem::replace(&mut self.newer_checkpoint, observation.clone());
        }
        self.latest = Some(observation);
    }

    /// Returns the time in which every one of `shortfalls` receives its missing reads at its recent rate, or `None` if
    /// one receives no reads.
    #[must_use]
    pub fn estimate_remaining_time(&self, shortfalls: &[DepthShortfall]) -> Option<Duration> {
        let (start, end) = (&self.older_checkpoint, self.latest.as_ref()?);
        let window = end.time.checked_sub(start.time).filter(|&window| window >= MIN_CHECKPOINT_INTERVAL)?;
        let mut remaining_time = Duration::ZERO;
        for DepthShortfall { sample_name, missing_read_count, .. } in shortfalls {
            let [start_count, end_count] =
                [start, end].map(|observation| observation.read_count_by_sample.get(sample_name).copied().unwrap_or(0));
            let read_rate = end_count.saturating_sub(start_count) as f64 / window.as_secs_f64();
            remaining_time = remaining_time.max(Duration::try_from_secs_f64(missing_read_count / read_rate).ok()?);
        }
        Some(remaining_time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{MappingCounts, ReadState, ReadStats};

    fn record_count(arrival: &mut ReadArrival, exact: u64) {
        let stats = ReadStats { mapping_counts: MappingCounts { exact, ..Default::default() }, ..Default::default() };
        let reads = SampleReads { sample_name: "a".to_owned(), state: ReadState::Growing, files: Vec::new(), stats };
        arrival.record_reads(&[reads], Duration::from_secs(1));
    }

    #[test]
    fn estimate_ignores_the_initial_backlog_and_needs_a_rate_for_every_sample() {
        let build_shortfall =
            |name: &str| DepthShortfall { sample_name: name.to_owned(), depth: 1.0, missing_read_count: 6000.0 };
        let mut arrival = ReadArrival::default();
        record_count(&mut arrival, 0);
        assert_eq!(arrival.estimate_remaining_time(&[build_shortfall("a")]), None);
        for second in 0..10 {
            record_count(&mut arrival, 1_000_000 + 100 * second);
        }
        assert_eq!(arrival.estimate_remaining_time(&[build_shortfall("a")]), Some(Duration::from_mins(1)));
        assert_eq!(arrival.estimate_remaining_time(&["a", "b"].map(build_shortfall)), None);
    }
}
