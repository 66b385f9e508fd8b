//! Cells that list keywords.

use crate::view::table::Cell;

/// Joins with commas the keywords whose condition is `true`.
pub fn join_flags<'a>(flags: impl IntoIterator<Item = (bool, &'a str)>) -> Cell<'static> {
    let keywords: Vec<&str> = flags.into_iter().filter_map(|(is_set, keyword)| is_set.then_some(keyword)).collect();
    keywords.join(",").into()
}
