//! The parsed inputs from which a project is assembled.

use std::sync::Arc;

use super::bins::BinTable;
use super::copy_numbers::CopyNumberTable;
use super::counts::CountTable;
use super::design::DesignTable;
use super::guide_scores::GuideScores;
use super::library::Library;
use super::sample_sheet::SampleSheet;
use crate::model::{Exclusion, FailedSample, Guides, Settings, Track};

/// A project's files, each parsed separately. A field is `None` if the project has no such file.
pub struct ProjectSources<'a> {
    pub settings: Arc<Settings>,
    pub counts: &'a CountTable,
    pub library: Option<&'a Library>,
    pub guides: Arc<Guides>,
    pub sample_sheet: Option<&'a SampleSheet>,
    pub bins: Option<&'a BinTable>,
    pub design: Option<&'a DesignTable>,
    pub copy_numbers: Option<&'a CopyNumberTable>,
    pub guide_scores: Option<&'a GuideScores>,
    pub essential: Option<&'a [String]>,
    pub nonessential: Option<&'a [String]>,
    pub tracks: Vec<Arc<Track>>,
    pub exclusions: &'a [Exclusion],
    /// The samples that quality control excludes.
    pub failed_samples: &'a [FailedSample],
}
