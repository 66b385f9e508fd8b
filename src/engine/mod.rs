//! Watches a project, runs the stages whose inputs changed, and publishes snapshots. Independent of presentation.

mod analysis;
mod autosave;
mod batch;
mod count_job;
mod counting;
mod exclusion_store;
mod fit_diagnostics;
mod fit_inputs;
mod fitter;
mod guide_effects;
mod history;
mod hit_calling;
mod input_paths;
mod job_monitor;
mod leader;
mod listed_barcodes;
mod live;
mod load_problem;
mod loader;
mod maude_stages;
mod project_paths;
mod publisher;
mod read_sources;
mod review_store;
mod run_folders;
mod sample_qc;
mod scaffold;
mod scope;
mod setup_store;
mod stage_cache;
mod table_store;
mod tables;
mod watcher;

pub use analysis::compute_analysis;
pub use autosave::AutosaveEngine;
pub use batch::{BatchRunner, CountMode};
pub use count_job::CountJob;
pub use fitter::Fitter;
#[cfg(feature = "test-support")]
pub use live::LiveEngine;
pub use live::LiveOptions;
pub use loader::{InputOverrides, Loader};
pub use project_paths::ProjectPaths;
pub use scaffold::draft_project;
pub use scope::AnalysisScope;
