//! Summarizes the demultiplexing of each pool.

use indexmap::IndexMap;

use super::counted_source::CountedSource;
use super::counts::SampleCounts;
use super::demultiplexing::{BarcodeLayout, UnknownIndexSample};
use crate::model::text::quote_value;
use crate::model::{Diagnostic, Diagnostics, OTHER_PROJECTS_SAMPLE, PoolBarcodes, PoolReads, ReadState};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum DemultiplexingError {
    #[error("no position in the reads has the barcodes of the samples table, and there is no index read")]
    #[diagnostic(
        code(reads::barcodes_not_found),
        help(
            "Check the `barcode` column, or add the I1 file. If the files are already demultiplexed, name each \
             sample's files under `fastq`"
        )
    )]
    BarcodesNotFound,
    #[error(
        "samples {} and {} differ only in barcode bases that were not sequenced",
        quote_value(&sample_names[0]),
        quote_value(&sample_names[1])
    )]
    #[diagnostic(
        code(reads::indistinguishable_barcodes),
        help("Add the I2 file if they differ in `index2`. Otherwise the index read is too short to separate them")
    )]
    IndistinguishableBarcodes { sample_names: [String; 2] },
}

/// Returns one entry for all sources of each pool name. Adds an error for each source that cannot be demultiplexed.
pub fn summarize_pools(
    sources: &[CountedSource],
    expected_samples: &[String],
    diagnostics: &mut Diagnostics,
) -> Vec<PoolReads> {
    let mut pool_by_name: IndexMap<&str, (PoolReads, UnknownIndexSample)> = IndexMap::new();
    for source in sources {
        let Some(barcodes) = source.barcodes else {
            if source.is_unassigned() || source.is_split_by_barcode_names(expected_samples) {
                let (pool, unknown_indexes) = pool_by_name.entry(source.name).or_default();
                let undetermined_count = source.counts.samples.first().map_or(0, SampleCounts::get_read_count);
                pool.undetermined_count += undetermined_count;
                pool.has_open_file |= source.is_unassigned() && !source.state.is_final();
                if !source.is_unassigned() {
                    *pool.assigned_count.get_or_insert(0) += source.counts.get_read_count() - undetermined_count;
                }
                unknown_indexes.merge_from(&source.counts.unknown_indexes);
            }
            continue;
        };
        let (pool, unknown_indexes) = pool_by_name.entry(source.name).or_default();
        let read_count = source.counts.get_read_count();
        let undetermined_count = source.counts.samples.last().map_or(0, SampleCounts::get_read_count);
        pool.undetermined_count += undetermined_count;
        *pool.assigned_count.get_or_insert(0) += read_count - undetermined_count;
        let own_entries = barcodes.entries.iter().filter(|entry| entry.sample_name != OTHER_PROJECTS_SAMPLE);
        let new_entries = Vec::from_iter(own_entries.filter(|entry| !pool.barcodes.contains(entry)).cloned());
        pool.barcodes.extend(new_entries);
        for location in source.layout.barcodes.describe_locations(&source.layout.segment_kinds) {
            if !pool.barcode_locations.contains(&location) {
                pool.barcode_locations.push(location);
            }
        }
        unknown_indexes.merge_from(&source.counts.unknown_indexes);

        let is_layout_final = source.layout.is_final || source.state == ReadState::Complete;
        if let Some(file) = source.files.first().filter(|_| is_layout_final && read_count > 0) {
            let error = check_barcode_layout(barcodes, &source.layout.barcodes).err();
            diagnostics.extend(error.map(|error| Diagnostic::from(error).in_file(&file.path)));
        }
    }
    let build_pool = |(name, (pool, unknown_indexes)): (&str, (PoolReads, UnknownIndexSample))| PoolReads {
        name: name.to_owned(),
        unknown_indexes: unknown_indexes.list_most_frequent(),
        ..pool
    };
    pool_by_name.into_iter().map(build_pool).collect()
}

fn check_barcode_layout(barcodes: &PoolBarcodes, layout: &BarcodeLayout) -> Result<(), DemultiplexingError> {
    layout.locations[0].ok_or(DemultiplexingError::BarcodesNotFound)?;
    let mut sample_by_indexes = foldhash::HashMap::default();
    for entry in &barcodes.entries {
        let first_name =
            *sample_by_indexes.entry(layout.convert_to_sequenced(&entry.barcode)).or_insert(&entry.sample_name);
        if *first_name != entry.sample_name {
            let sample_names = [first_name, &entry.sample_name].map(String::clone);
            return Err(DemultiplexingError::IndistinguishableBarcodes { sample_names });
        }
    }
    Ok(())
}
