//! A parallel map whose results are consumed in order by one thread.

use rayon::prelude::*;

const BATCH_ITEMS_PER_THREAD: usize = 8;

/// Applies `map_item` to `items` in parallel, and passes the results to `consume` in order on the calling thread.
/// Each batch is mapped while the previous one is consumed, so at most two batches are in memory.
///
/// # Errors
///
/// Returns the first error of `consume`, after which no further batch is mapped.
pub fn map_in_order<Item: Sync, Output: Send, Error>(
    items: &[Item],
    map_item: impl Fn(&Item) -> Output + Sync,
    mut consume: impl FnMut(Output) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut outputs = Vec::new();
    for batch in items.chunks(BATCH_ITEMS_PER_THREAD * rayon::current_num_threads()) {
        let previous_outputs = std::mem::take(&mut outputs);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| outputs = batch.par_iter().with_max_len(1).map(&map_item).collect());
            previous_outputs.into_iter().try_for_each(&mut consume)
        })?;
    }
    outputs.into_iter().try_for_each(consume)
}
