//! The roles of a project's input files.

/// What an input file contains. A project has at most one file per role.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum InputFileRole {
    Counts,
    Library,
    Samples,
    Bins,
    Design,
    Elements,
    CopyNumbers,
    Efficiency,
    Essential,
    Nonessential,
    Controls,
    Exclusions,
    Reviews,
}

impl InputFileRole {
    /// Returns the stem of the default file name, which is also the role's key under `[files]`.
    pub fn get_key(self) -> &'static str {
        match self {
            Self::Counts => "counts",
            Self::Library => "library",
            Self::Samples => "samples",
            Self::Bins => "bins",
            Self::Design => "design",
            Self::Elements => "elements",
            Self::CopyNumbers => "cnv",
            Self::Efficiency => "efficiency",
            Self::Essential => "essential",
            Self::Nonessential => "nonessential",
            Self::Controls => "controls",
            Self::Exclusions => "exclusions",
            Self::Reviews => "reviews",
        }
    }
}
