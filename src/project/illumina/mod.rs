//! Parses the text files of an Illumina run folder, and assigns its lanes to the project's samples.

mod override_cycles;
mod pools;
mod run_folder;
mod run_info;
mod sheet;

pub use pools::build_pools;
pub use run_folder::{
    SAMPLE_SHEET_FILE, check_outside_run_folder, find_sample_sheet, has_base_calls, is_read_of_run, is_run_folder,
};
pub use run_info::read_run_info;
pub use sheet::{IlluminaSheet, SheetRow, read_illumina_sheet};
