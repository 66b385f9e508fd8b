//! Joins a column of numbers to a list of names.

use foldhash::HashMap;

use crate::model::StringArena;

/// Returns the value whose key is each of `names`, or NaN if there is no finite one. Returns `None` if no name has one.
pub fn look_up_values<'a>(
    keys: impl Iterator<Item = &'a str>,
    values: &[f64],
    names: &StringArena,
) -> Option<Vec<f64>> {
    let values_by_key: HashMap<&str, f64> =
        keys.zip(values.iter().copied()).filter(|(_, value)| value.is_finite()).collect();
    let matches: Vec<f64> = names.iter().map(|name| values_by_key.get(name).copied().unwrap_or(f64::NAN)).collect();
    matches.iter().any(|value| !value.is_nan()).then_some(matches)
}
