//! The resources of the Slurm job that this process runs in.

use std::num::NonZero;

/// Returns the number of CPUs that Slurm allocated to this process, or `None` outside a job.
///
/// `SLURM_CPUS_PER_TASK` is set only with `--cpus-per-task`, and a job without that option inherits the value of the
/// job that submitted it. `SLURM_CPUS_ON_NODE` is set for every job.
pub fn get_allocated_cpu_count() -> Option<NonZero<usize>> {
    ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok()?.parse().ok())
        .min()
}
