//! The classification of one read.

/// How a read's guide differs from the library sequence that it is counted for, in descending order of similarity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatchKind {
    Exact,
    OneMismatch,
    /// One base is inserted or deleted.
    OneIndel,
}

/// The classification of one read. Each `offset` is the index of the guide's first base in the read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MatchOutcome {
    Mapped {
        sequence_index: u32,
        offset: usize,
        kind: MatchKind,
    },
    /// Several library sequences have one edit, and none matches exactly.
    Ambiguous,
    /// The read ends before the end of the guide.
    TooShort,
    /// The flanks are present, but the bases at `offset` are not in the library.
    UnknownGuide {
        offset: usize,
    },
    /// Neither a library sequence nor the flanks are present. `offset` is where the guide was expected.
    NoGuide {
        offset: usize,
    },
}
