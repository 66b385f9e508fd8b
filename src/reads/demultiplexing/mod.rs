//! Assigns the reads of a pool to samples, by a barcode that is inline, in index reads or in the read's header.

mod inference;
mod layout;
mod lookup;
mod unknown_indexes;

pub use inference::infer_barcode_layout;
pub use layout::{BarcodeLayout, parse_header_barcode};
pub use lookup::Demultiplexer;
pub use unknown_indexes::UnknownIndexSample;
