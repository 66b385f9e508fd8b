//! Decodes and demultiplexes a whole run folder, for comparison with a converter's reads.

use std::path::Path;
use std::time::Duration;

use super::listing::RunListing;
use super::read_block::ReadBlock;
use super::tile_reader::CycleSelection;
use super::tile_store::TileStore;
use crate::model::{Diagnostic, RunFolder};
use crate::reads::batch::{Segment, SegmentKind};
use crate::reads::demultiplexing::{Demultiplexer, infer_barcode_layout};

/// A read that passes the filter.
pub struct DecodedRead {
    /// `None` if the read is undetermined.
    pub sample_name: Option<String>,
    /// The bases and the quality scores of each segment that is not an index.
    pub templates: Vec<[String; 2]>,
}

/// Returns the reads of every tile, or the first defect.
pub fn decode_run_folder(run: &RunFolder) -> Result<Vec<DecodedRead>, Diagnostic> {
    let (mut store, mut reads) = (TileStore::default(), Vec::new());
    store.set_listing(RunListing::scan_directory(Path::new(""), run));
    for pool in &run.pools {
        let selection = CycleSelection::new(&pool.segments, &vec![usize::MAX; pool.segments.len()]);
        let mut block = ReadBlock::default();
        for tile in store.listing.list_pool_tiles(pool) {
            store.read_tile(tile, &selection, |reader| reader.fill_block(&mut block, usize::MAX));
        }
        let (batch, kinds) =
            (block.build_batch(&selection.columns_by_segment, usize::MAX), super::plan::list_kinds(pool));
        let demultiplexer = pool.barcodes.as_ref().map(|barcodes| {
            let layout = infer_barcode_layout(&batch, batch.count_reads(), &kinds, barcodes);
            (Demultiplexer::new(barcodes, layout), barcodes.list_sample_names())
        });
        for read_index in 0..batch.count_reads() {
            let sample_name =
                demultiplexer.as_ref().map_or(Some(pool.sample_names[0].as_str()), |(demultiplexer, names)| {
                    demultiplexer.find_sample(&batch, read_index).map(|index| names[index as usize])
                });
            let segments = batch.iter_read(read_index).zip(&kinds).filter(|(_, kind)| **kind == SegmentKind::Template);
            let format_segment = |(segment, _): (&Segment, _)| {
                [segment.get_bases(), segment.qualities].map(|bytes| String::from_utf8_lossy(bytes).into_owned())
            };
            let templates = segments.map(format_segment).collect();
            reads.push(DecodedRead { sample_name: sample_name.map(str::to_owned), templates });
        }
    }
    run.pools.iter().find_map(|pool| store.find_defect(pool, Duration::ZERO)).map_or(Ok(reads), Err)
}
