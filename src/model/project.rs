//! A project's inputs after validation.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Experiment, GrowthDesign, Guides, IdentifiabilityError, ResolvedExclusions, Sample, ScreenContrast, Settings, Track,
};

/// The validated and joined inputs of a screen.
#[derive(Debug, Serialize, Deserialize)]
pub struct Project {
    pub settings: Arc<Settings>,
    pub guides: Arc<Guides>,
    /// The samples that the screen design uses, including excluded ones.
    pub samples: Vec<Sample>,
    pub screen_design: ScreenDesign,
    /// The `[contrasts]` of a sorting screen. Those of a growth screen are in its design matrix.
    pub screen_contrasts: Vec<ScreenContrast>,
    pub tracks: Vec<Arc<Track>>,
    pub exclusions: ResolvedExclusions,
    pub reference_genes: ReferenceGenes,
}

impl Project {
    /// Returns the contrast between sorting screens that is named `name`.
    pub fn find_screen_contrast(&self, name: &str) -> Option<&ScreenContrast> {
        self.screen_contrasts.iter().find(|contrast| contrast.name == name)
    }
}

/// The target indices of the genes whose effect on growth is known.
#[derive(Debug, Default, Hash, Serialize, Deserialize)]
pub struct ReferenceGenes {
    pub essential: Vec<u32>,
    pub nonessential: Vec<u32>,
}

/// The relation between the samples, which determines the model that is fitted.
#[derive(Debug, Serialize, Deserialize)]
pub enum ScreenDesign {
    Sorting(Vec<Experiment>),
    Growth(GrowthDesign),
    /// The design is valid, but cannot be fitted without its empty and excluded samples.
    InsufficientSamples(IdentifiabilityError),
    /// The project has neither bins nor conditions.
    Unspecified,
}
