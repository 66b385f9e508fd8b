//! Run folders from instruments decode and demultiplex as other converters do. They are not in the repository.

use std::path::Path;

use guidewatch::internal::model::{Diagnostics, RunFolder};
use guidewatch::internal::project::table::{FileContent, decode_file_text};
use guidewatch::internal::project::{illumina, read_file};
use guidewatch::internal::reads::{DecodedRead, decode_run_folder};

use crate::real_data::get_data_path;
use crate::run_folder_support::read_tree;

/// Returns the passing reads of the FASTQ files in `directory`. The sample `N` holds the undetermined reads.
fn read_converted_reads(directory: &Path) -> Vec<DecodedRead> {
    let mut reads_by_sample = std::collections::BTreeMap::<String, Vec<DecodedRead>>::new();
    for (path, bytes) in read_tree(directory) {
        let name = path.to_str().unwrap();
        let sample_name = name.split_once('_').map_or(&name[..name.len() - ".1.fastq".len()], |(stem, _)| stem);
        let text = decode_file_text(FileContent::new(name, &bytes)).unwrap();
        let lines: Vec<&str> = text.lines().collect();
        let passing_records = lines.as_chunks().0.iter().filter(|[header, ..]: &&[&str; 4]| !header.contains(":Y:"));
        let reads = reads_by_sample.entry(sample_name.to_owned()).or_default();
        for (read_index, [_, bases, _, qualities]) in passing_records.enumerate() {
            if read_index == reads.len() {
                let sample_name = (sample_name != "N").then(|| sample_name.to_owned());
                reads.push(DecodedRead { sample_name, templates: Vec::new() });
            }
            reads[read_index].templates.push([bases, qualities].map(ToString::to_string));
        }
    }
    reads_by_sample.into_values().flatten().collect()
}

#[test]
#[ignore = "needs GUIDEWATCH_DATA"]
fn passing_reads_equal_those_of_other_converters() {
    for (name, expected_count) in
        [("novaseq6000-cbcl", 245), ("miseq-bcl", 100), ("hiseq-bcl", 148), ("repacked-bgzf", 148)]
    {
        let directory = get_data_path("run-folders").join(name);
        let path = directory.join("run");
        let info = read_file(&path.join("RunInfo.xml"), illumina::read_run_info).unwrap();
        let sheet = read_file(&path.join("SampleSheet.csv"), illumina::read_illumina_sheet).unwrap();
        let pools = illumina::build_pools(&sheet, &info, &[], &mut Diagnostics::default()).unwrap();
        let mut reads = decode_run_folder(&RunFolder { path, info, pools }).unwrap();
        let mut expected_reads = read_converted_reads(&directory.join("expected"));
        assert_eq!((reads.len(), expected_reads.len()), (expected_count, expected_count), "{name}");
        let get_sort_key = |read: &DecodedRead| {
            (read.sample_name.clone(), Vec::from_iter(read.templates.iter().map(|[bases, _]| bases.clone())))
        };
        reads.sort_by_key(get_sort_key);
        expected_reads.sort_by_key(get_sort_key);
        for (read, expected_read) in reads.iter().zip(&expected_reads) {
            assert_eq!(
                (&read.sample_name, read.templates.len()),
                (&expected_read.sample_name, expected_read.templates.len()),
                "{name}"
            );
            for ([bases, qualities], [expected_bases, expected_qualities]) in
                read.templates.iter().zip(&expected_read.templates)
            {
                // Picard's EAMSS filter has overwritten the scores at the end of some HiSeq reads with 2.
                let has_masked_scores = ["hiseq-bcl", "repacked-bgzf"].contains(&name);
                let length =
                    if has_masked_scores { expected_qualities.trim_end_matches('#').len() } else { bases.len() };
                assert_eq!((bases, &qualities[..length]), (expected_bases, &expected_qualities[..length]), "{name}");
            }
        }
    }
}
