//! Analysis of pooled CRISPR screens: the library behind the `guidewatch` terminal workbench.
//!
//! - [`Project`] computes a project directory, as `guidewatch run` does.
//! - [`fit_maude`] and [`fit_mle`] fit the published models to counts in memory.
//!
//! ```
//! let project = guidewatch::Project::open_directory("sample_data/sorting")?;
//! let results = project.compute_results()?;
//! let hits: Vec<_> = results.iter_calls().filter(|call| call.is_hit).collect();
//! assert!(hits.len() > 10 && hits.iter().all(|hit| hit.fdr < 0.05));
//! # Ok::<(), guidewatch::Error>(())
//! ```

// `test-support` exposes private fields, which the lint would take for API.
#![cfg_attr(not(feature = "test-support"), warn(missing_docs))]

mod api;
mod cli;
mod disk;
mod engine;
mod export;
mod model;
mod parallel;
mod project;
mod reads;
mod save;
mod simulate;
mod slurm;
mod snapshot;
mod stats;
mod tui;
mod view;
mod worker;

pub use api::{
    BinCounts, Error, GeneBeta, GrowthSample, Guide, GuideMean, Problem, Project, Results, TargetCall, fit_maude,
    fit_mle,
};
pub use cli::main as run_command_line;

/// The private modules, for the tests and the benchmark.
#[cfg(feature = "test-support")]
#[doc(hidden)]
pub mod internal {
    pub mod cli {
        pub use crate::cli::*;
    }
    pub mod disk {
        pub use crate::disk::*;
    }
    pub mod engine {
        pub use crate::engine::*;
    }
    pub mod export {
        pub use crate::export::*;
    }
    pub mod model {
        pub use crate::model::*;
    }
    pub mod project {
        pub use crate::project::*;
    }
    pub mod reads {
        pub use crate::reads::*;
    }
    pub mod simulate {
        pub use crate::simulate::*;
    }
    pub mod slurm {
        pub use crate::slurm::*;
    }
    pub mod snapshot {
        pub use crate::snapshot::*;
    }
    pub mod stats {
        pub use crate::stats::*;
    }
    pub mod tui {
        pub use crate::tui::*;
    }
    pub mod view {
        pub use crate::view::*;
    }
}
