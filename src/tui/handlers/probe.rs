//! Moves the probe along the selected guide's likelihood curve.

use crate::tui::state::{Probe, State};

/// The distance between probe values, in units of the guide's mean or beta.
const PROBE_STEP: f64 = 0.05;
const MAX_ABS_PROBE_VALUE: f64 = 10.0;

/// Moves the probe by `step_count * PROBE_STEP`. A new probe starts at the multiple that is nearest to the estimate.
pub fn move_probe(state: &mut State, step_count: f64) {
    let Some(key) = state.get_selected_key() else { return };
    let Some(estimate) = state.get_inspection().and_then(|inspection| inspection.initial_probe) else { return };
    let inspector = &mut state.views.inspector;
    let previous_value = inspector.get_probe_value(&key).unwrap_or((estimate / PROBE_STEP).round() * PROBE_STEP);
    let value = (previous_value + step_count * PROBE_STEP).clamp(-MAX_ABS_PROBE_VALUE, MAX_ABS_PROBE_VALUE);
    inspector.probe = Some(Probe { key, value });
}
