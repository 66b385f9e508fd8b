//! Caches the value of each stage by the fingerprints of its inputs, and records why a stage ran.

use std::any::Any;
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};

use foldhash::HashMap;

use crate::model::{Diagnostic, Diagnostics, Fingerprint};
use crate::snapshot::StageRun;
use crate::worker::lock_mutex;

/// The name of an input, as shown in [`StageRun::reason`], and its fingerprint.
pub type StageInput = (&'static str, Fingerprint);

/// The value of a stage, with a fingerprint that later stages use as their input.
pub struct Fingerprinted<T> {
    /// The value, shared with the cache.
    pub value: Arc<T>,
    /// Identifies the stage and all its inputs.
    pub input_fingerprint: Fingerprint,
}

// A derived implementation would require `T: Clone`.
impl<T> Clone for Fingerprinted<T> {
    fn clone(&self) -> Self {
        Self { value: Arc::clone(&self.value), input_fingerprint: self.input_fingerprint }
    }
}

impl<T> std::ops::Deref for Fingerprinted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// Returns the input fingerprint of an optional stage value, or the default fingerprint for `None`.
pub fn get_input_fingerprint<T>(value: Option<&Fingerprinted<T>>) -> Fingerprint {
    value.map_or_default(|value| value.input_fingerprint)
}

#[derive(Clone)]
struct CacheEntry {
    /// `None` if the stage failed.
    value: Option<Arc<dyn Any + Send + Sync>>,
    diagnostics: Diagnostics,
    /// Whether the entry was requested since the last eviction.
    is_used: bool,
}

#[derive(Default)]
struct CacheState {
    entries: HashMap<Fingerprint, CacheEntry>,
    /// The inputs of the last run, by stage and subject.
    last_inputs: HashMap<(&'static str, String), Vec<StageInput>>,
    stage_runs: Vec<StageRun>,
}

/// A thread-safe cache of stage values. The lock is released while a stage runs, so stages may nest or run in parallel.
#[derive(Default)]
pub struct StageCache(Mutex<CacheState>);

impl StageCache {
    /// Returns the value of `stage` for `subject`, and calls `compute` only if none is cached for `inputs`.
    ///
    /// A failure is cached too, and returns `None`. The error and the other diagnostics of `compute` are appended to
    /// `diagnostics` on every call.
    pub fn get_or_try_compute<T: Send + Sync + 'static>(
        &self,
        (stage, subject): (&'static str, &str),
        inputs: &[StageInput],
        diagnostics: &mut Diagnostics,
        compute: impl FnOnce(&mut Diagnostics) -> Result<T, Diagnostic>,
    ) -> Option<Fingerprinted<T>> {
        let key = Fingerprint::from_hashable(&(stage, subject, inputs));
        let cached_entry = lock_mutex(&self.0).entries.get(&key).cloned();
        let mut entry = cached_entry.unwrap_or_else(|| {
            let start_time = Instant::now();
            let mut stage_diagnostics = Diagnostics::default();
            let result = compute(&mut stage_diagnostics);
            self.record_run(stage, subject, inputs, start_time);
            let value = stage_diagnostics.record_error(result).map(|value| Arc::new(value) as _);
            CacheEntry { value, diagnostics: stage_diagnostics, is_used: true }
        });
        entry.is_used = true;
        diagnostics.extend(entry.diagnostics.iter().cloned());
        let value = entry.value.clone();
        lock_mutex(&self.0).entries.insert(key, entry);
        Some(Fingerprinted { value: value?.downcast().ok()?, input_fingerprint: key })
    }

    /// Like [`Self::get_or_try_compute`], for a stage that cannot fail.
    pub fn get_or_compute<T: Send + Sync + 'static>(
        &self,
        stage_and_subject: (&'static str, &str),
        inputs: &[StageInput],
        compute: impl FnOnce() -> T,
    ) -> Fingerprinted<T> {
        self.get_or_try_compute(stage_and_subject, inputs, &mut Diagnostics::default(), |_| Ok(compute()))
            .expect("each stage name has one value type")
    }

    /// Records that `stage` ran for `subject` from `start_time` until now, and which of `inputs` changed.
    pub fn record_run(&self, stage: &'static str, subject: &str, inputs: &[StageInput], start_time: Instant) {
        let mut cache = lock_mutex(&self.0);
        let previous_inputs = cache.last_inputs.insert((stage, subject.to_owned()), inputs.to_vec());
        cache.stage_runs.push(StageRun {
            time: SystemTime::now(),
            stage: stage.to_owned(),
            subject: subject.to_owned(),
            reason: describe_run_reason(previous_inputs.as_deref(), inputs),
            duration: start_time.elapsed(),
        });
    }

    /// Removes the entries that were not requested since the previous call.
    pub fn evict_unused(&self) {
        lock_mutex(&self.0).entries.retain(|_, entry| std::mem::take(&mut entry.is_used));
    }

    /// Removes and returns the recorded runs, oldest first.
    pub fn take_stage_runs(&self) -> Vec<StageRun> {
        std::mem::take(&mut lock_mutex(&self.0).stage_runs)
    }
}

fn describe_run_reason(previous_inputs: Option<&[StageInput]>, inputs: &[StageInput]) -> String {
    let Some(previous_inputs) = previous_inputs else { return "first run".to_owned() };
    let changed_names: Vec<&str> =
        inputs.iter().filter(|input| !previous_inputs.contains(input)).map(|(name, _)| *name).collect();
    if changed_names.is_empty() { "not cached".to_owned() } else { format!("{} changed", changed_names.join(", ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, thiserror::Error, miette::Diagnostic)]
    #[error("the stage failed")]
    #[diagnostic(code(test::stage_failed))]
    struct StageError;

    fn build_inputs(counts: u32, bins: u32) -> [StageInput; 2] {
        [("counts", Fingerprint::from_hashable(&counts)), ("bins", Fingerprint::from_hashable(&bins))]
    }

    fn take_reasons(cache: &StageCache) -> Vec<String> {
        cache.take_stage_runs().into_iter().map(|run| run.reason).collect()
    }

    #[test]
    fn reuses_the_value_until_an_input_changes() {
        let cache = StageCache::default();
        let first = cache.get_or_compute(("fit", "rep1"), &build_inputs(1, 1), || 10);
        let cached = cache.get_or_compute(("fit", "rep1"), &build_inputs(1, 1), || 20);
        let changed = cache.get_or_compute(("fit", "rep1"), &build_inputs(1, 2), || 30);
        assert_eq!([*first, *cached, *changed], [10, 10, 30]);
        assert_eq!(first.input_fingerprint, cached.input_fingerprint);
        assert_ne!(first.input_fingerprint, changed.input_fingerprint);
        assert_eq!(take_reasons(&cache), ["first run", "bins changed"]);
        assert!(cache.take_stage_runs().is_empty());
    }

    #[test]
    fn stage_and_subject_are_part_of_the_key() {
        let cache = StageCache::default();
        let values = [(("fit", "rep1"), 1), (("fit", "rep2"), 2), (("test", "rep1"), 3)]
            .map(|(name, value)| *cache.get_or_compute(name, &build_inputs(1, 1), || value));
        assert_eq!(values, [1, 2, 3]);
    }

    #[test]
    fn cached_failure_repeats_its_diagnostic() {
        let cache = StageCache::default();
        for result in [Err(Diagnostic::from(StageError)), Ok(1)] {
            let mut diagnostics = Diagnostics::default();
            let value = cache.get_or_try_compute(("fit", "rep1"), &build_inputs(1, 1), &mut diagnostics, |_| result);
            assert!(value.is_none());
            assert_eq!(diagnostics, Diagnostics::from_iter([Diagnostic::from(StageError)]));
        }
    }

    #[test]
    fn evicts_only_entries_unused_since_the_last_eviction() {
        let cache = StageCache::default();
        let request_value = |subject, value| *cache.get_or_compute(("fit", subject), &build_inputs(1, 1), || value);
        assert_eq!([request_value("kept", 1), request_value("evicted", 1)], [1, 1]);
        cache.evict_unused();
        assert_eq!(request_value("kept", 2), 1);
        cache.evict_unused();
        assert_eq!([request_value("kept", 3), request_value("evicted", 3)], [1, 3]);
        assert_eq!(take_reasons(&cache), ["first run", "first run", "not cached"]);
    }
}
