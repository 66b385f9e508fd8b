//! The verdict of a whole run, from the samples' verdicts and depths and from the demultiplexing statistics.

mod assessment;
mod depth;
mod finding;
mod index_origin;
mod input;
mod pools;
mod sequencing;
#[cfg(test)]
mod tests;

pub use finding::{DepthBasis, DepthShortfall, RunFinding, RunReason, RunStatus, RunVerdict};
pub use index_origin::{IndexOrigin, IndexTransform, Orientation};
pub use input::RunQcInput;
