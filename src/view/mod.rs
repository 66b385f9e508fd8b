//! Describes a snapshot as tables, figures and text, once for the terminal, the result files, SVG and the report.
//!
//! This layer neither draws nor computes statistics: it requests them from the snapshot.

pub mod calibration;
pub mod choice;
pub mod evaluation;
pub mod figure;
mod filter;
pub mod format;
pub mod inspect;
mod key;
pub mod locus;
pub mod methods;
pub mod outliers;
pub mod overview;
mod page;
mod page_body;
pub mod query;
pub mod run_verdict;
pub mod sample_agreement;
pub mod scatter;
mod screen_terms;
pub mod sequencing_run;
pub mod setup;
mod stats_messages;
pub mod table;
pub mod tables;

pub use key::{ItemKey, Subject};
pub use page::{Page, Tab};
pub use page_body::{PageBody, build_page};
