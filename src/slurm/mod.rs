//! Submits jobs to Slurm and queries their state, through `sbatch`, `squeue` and `sacct`.

mod allocation;
mod job_id;
mod options;
mod output;
mod sbatch;
mod status;
mod submission;

pub use allocation::get_allocated_cpu_count;
pub use job_id::JobId;
pub use options::SbatchOptions;
pub use sbatch::Sbatch;
pub use status::{JobStates, QueryError};
pub use submission::Submission;
