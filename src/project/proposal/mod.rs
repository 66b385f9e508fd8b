//! Proposes a screen's design from its sample names or its sample sheet. Reads and writes no file.

mod agreement;
mod factors;
mod findings;
mod growth;
mod inference;
mod name_notation;
mod sorting;
mod types;

pub use agreement::SampleCorrelations;
pub use findings::OpenQuestion;
pub use inference::{propose_from_names, propose_from_sample_sheet};
pub use types::{
    DesignProposal, GrowthProposal, GrowthSample, ProposedBin, ProposedDesign, SortingProposal, SortingSample,
};
