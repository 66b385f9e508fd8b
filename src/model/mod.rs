//! The data types that every layer shares. This module performs no I/O, statistics or rendering.

mod bases;
mod columns;
mod diagnostic;
mod exclusion;
mod fingerprint;
mod genome;
mod growth;
mod guide_groups;
mod guide_identity;
mod guides;
mod identifiability;
mod input_role;
mod layout;
pub mod limits;
mod pool;
mod project;
mod read_format;
mod reads;
mod review;
mod run_folder;
mod sample;
pub mod settings;
pub mod setup;
mod sorting;
mod string_arena;
mod sublibraries;
mod targets;
pub mod text;

pub use bases::reverse_complement;
pub use columns::{ColumnEvidence, ColumnInterpretation, ColumnRole, TableInterpretation};
pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use exclusion::{CopySelection, Exclusion, ExclusionKind, FailedSample, ResolvedExclusions};
pub use fingerprint::Fingerprint;
pub use genome::{
    Feature, GenomicInterval, GenomicPosition, Track, is_same_chromosome, merge_chromosome_names, normalize_chromosome,
};
pub use growth::{DesignContrast, DesignMatrix, GrowthDesign};
pub use guide_groups::GuideGroups;
pub use guide_identity::GuideIdentity;
pub use guides::{Guides, MergedCopies, SPACER_SEPARATOR};
pub use identifiability::IdentifiabilityError;
pub use input_role::InputFileRole;
pub use layout::{GuideLayout, LibraryTrim, Pam, SettingConflict};
pub use pool::{Barcode, PoolBarcodes, PoolReads, SampleBarcode, UnknownIndex};
pub use project::{Project, ReferenceGenes, ScreenDesign};
pub use read_format::ReadFormat;
pub use reads::MappingCounts;
pub use reads::{ReadFile, ReadState, ReadStats, ReadUnit, SampleReads};
pub use review::{Review, ReviewDecision, ReviewKind};
pub use run_folder::{
    BASE_CALLS_DIRECTORY, BaseCallFormat, CycleSegment, LanePool, OTHER_PROJECTS_SAMPLE, PooledReads, RUN_INFO_FILE,
    RunFolder, RunInfo, RunStage, SequencingRun, TileId, build_lane_path, build_tile_index_path,
};
pub use sample::Sample;
pub use settings::Settings;
pub use sorting::{BinBounds, BinSet, Experiment, Gate, ScreenContrast};
pub use string_arena::StringArena;
pub use sublibraries::Sublibraries;
pub use targets::Targets;
