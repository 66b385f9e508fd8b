//! How a project directory is interpreted, whether or not it loads, and the edits that correct it.

mod edit;
mod interpretation;
mod question;

pub use edit::{ControlList, SetupEdit, SetupOutcome, SetupRequest, SetupResponse};
pub use interpretation::{
    BinKey, FileEvidence, SampleAttribute, SampleSource, ScreenType, Setup, SetupBin, SetupBins, SetupColumn,
    SetupControls, SetupFile, SetupReads, SetupSample, SetupTable, SetupTarget,
};
pub use question::{SetupQuestion, describe_possible_swap};
