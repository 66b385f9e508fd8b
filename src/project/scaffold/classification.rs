//! Infers the role of a table from its content.

use std::path::Path;

use crate::disk::FileMetadata;
use crate::model::settings::ColumnSettings;
use crate::model::{Diagnostics, Sample};
use crate::project::bins::read_bin_table;
use crate::project::counts::{CountColumn, CountTable, read_count_table};
use crate::project::design::read_design_table;
use crate::project::inference::DeclaredSamples;
use crate::project::input_files::{FASTA_EXTENSIONS, InputFileRole, has_extension};
use crate::project::library::read_library;
use crate::project::sample_sheet::{SampleRow, read_sample_sheet};
use crate::project::table::{Aliases, FileContent, InputTable, is_finite_number, matches_alias, read_excerpts};

/// A header with one of these words occurs only in the output of an analysis.
const RESULT_WORDS: Aliases =
    &["fdr", "pvalue", "pval", "padj", "qvalue", "qval", "llratio", "numobs", "giniindex", "gini", "zerocounts"];
/// A header with one of these words is derived from counts, and may be appended to a count table.
const DERIVED_WORDS: Aliases = &["lfc", "logfc", "log2fc", "foldchange", "log2foldchange", "zscore", "score"];
/// These headers name a property of a guide.
const PROPERTY_HEADERS: Aliases = &["gc", "gccontent", "length", "exon", "offtarget", "offtargets", "cutsite"];
/// A FASTA file with a longer record is a reference sequence, not a library.
const MAX_FASTA_GUIDE_LENGTH: usize = 100;

/// Returns the role of each table at `path` that `sheet_name` selects, with the value under `[sheets]` that selects
/// it alone. Omits a table that is unreadable, is the result of an analysis, or is valid for no role.
pub fn classify_tables(
    path: &Path,
    sheet_name: Option<&str>,
    settings: &ColumnSettings,
) -> Vec<(InputFileRole, Option<String>)> {
    let excerpts = FileMetadata::open_file(path)
        .ok()
        .and_then(|(file, metadata)| read_excerpts(file, metadata.size, sheet_name))
        .unwrap_or_default();
    let classify =
        if has_extension(&path.to_string_lossy(), FASTA_EXTENSIONS) { classify_fasta } else { classify_content };
    (excerpts.into_iter())
        .filter_map(|excerpt| Some((classify(FileContent::new("", &excerpt.text), settings)?, excerpt.sheet_name)))
        .collect()
}

fn classify_fasta(content: FileContent, settings: &ColumnSettings) -> Option<InputFileRole> {
    let sequences = read_library(content, settings, &mut Diagnostics::default()).ok()?.annotation.sequences?;
    sequences.iter().all(|sequence| sequence.len() <= MAX_FASTA_GUIDE_LENGTH).then_some(InputFileRole::Library)
}

fn classify_content(content: FileContent, settings: &ColumnSettings) -> Option<InputFileRole> {
    if read_bin_table(content, settings).is_ok() {
        return Some(InputFileRole::Bins);
    }
    // A design matrix may have a numeric column named `treatment`.
    let describes_sample = |row: &SampleRow| {
        row.bin.is_some()
            || row.condition.as_deref().is_some_and(|condition| !is_finite_number(condition))
            || !row.fastq_patterns.is_empty()
    };
    let count_table =
        read_count_table(content, settings, &DeclaredSamples::default(), &mut Diagnostics::default()).ok();
    let is_result = count_table.as_ref().is_some_and(has_mostly_invalid_counts)
        || InputTable::read(content, &[])
            .is_ok_and(|table| table.get_header().iter().any(|header| has_keyword(header, RESULT_WORDS)));
    if !is_result && read_sample_sheet(content).is_ok_and(|sheet| sheet.rows.iter().any(describes_sample)) {
        return Some(InputFileRole::Samples);
    }
    if read_design_table(content).is_ok() {
        return Some(InputFileRole::Design);
    }
    if is_result {
        return None;
    }
    let is_library = read_library(content, settings, &mut Diagnostics::default())
        .is_ok_and(|library| library.annotation.sequences.is_some());
    let is_count_table = count_table.is_some_and(|table| {
        let samples = list_samples(&table);
        let has_reads = samples.iter().any(|sample| sample.counts.iter().any(|&count| count > 1.0));
        // A vendor's library also has numeric columns, but they are at most half of its unrecognized columns.
        samples.len() >= 2 && has_reads && (!is_library || 2 * samples.len() > table.columns.len())
    });
    if is_count_table { Some(InputFileRole::Counts) } else { is_library.then_some(InputFileRole::Library) }
}

/// Returns whether `header` has one of `keywords` as a word or as two adjacent words, as `neg|p-value` has `pvalue`.
fn has_keyword(header: &str, keywords: Aliases) -> bool {
    let words: Vec<&str> = header.split(|character: char| !character.is_alphanumeric()).collect();
    words.iter().any(|word| matches_alias(word, keywords))
        || words.windows(2).any(|pair| matches_alias(&pair.concat(), keywords))
}

/// Returns whether most numeric columns of `table` are not counts, as in a table of fold changes.
fn has_mostly_invalid_counts(table: &CountTable) -> bool {
    let numeric_columns = table.columns.iter().filter(|column| column.is_numeric);
    2 * numeric_columns.clone().filter(|column| column.sample.is_err()).count() > numeric_columns.count()
}

/// Returns the columns of `table` that contain the counts of one sample.
pub fn list_samples(table: &CountTable) -> Vec<Sample> {
    let is_sample = |column: &&CountColumn| {
        column.is_numeric && !has_keyword(&column.name, DERIVED_WORDS) && !matches_alias(&column.name, PROPERTY_HEADERS)
    };
    let mut samples: Vec<Sample> =
        table.columns.iter().filter(is_sample).filter_map(|column| column.sample.clone().ok()).collect();
    if let [parts @ .., last] = &samples[..]
        && parts.len() > 1
        && is_row_sum(last, parts)
    {
        samples.pop();
    }
    samples
}

/// Returns whether each count of `total` is the sum of those of `parts`, to the nearest read.
fn is_row_sum(total: &Sample, parts: &[Sample]) -> bool {
    let compute_sum = |index: usize| parts.iter().map(|part| part.counts[index]).sum::<f64>();
    total.counts.iter().enumerate().all(|(index, count)| (count - compute_sum(index)).abs() < 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classifies_inputs_and_rejects_results() {
        for (text, expected) in [
            ("sgRNA,Gene,T0,T9\ng1,A,50,7\ng2,A,60,9\n", Some(InputFileRole::Counts)),
            ("sgRNA,Gene,T0,T9,LFC\ng1,A,50,7,-2.8\ng2,A,60,9,-2.7\n", Some(InputFileRole::Counts)),
            ("Samples,baseline,treatment\na,1,0\nb,1,1\n", Some(InputFileRole::Design)),
            ("sample,fastq_1,fastq_2,condition\na,a.fq.gz,,control\n", Some(InputFileRole::Samples)),
            ("id,num,neg|score,neg|p-value,neg|rank\nA,4,0.1,0.2,1\nB,4,0.3,0.4,2\n", None),
            ("sgrna,Gene,control_mean,treat_mean,FDR\ng1,A,50,7,0.1\ng2,A,60,9,0.2\n", None),
            ("File,Label,Reads,Mapped,GiniIndex\na.fq,a,900,800,0.1\nb.fq,b,700,600,0.1\n", None),
            ("guide,gene,x,y\ng1,A,0.5,0.7\ng2,A,0.6,0.9\n", None),
        ] {
            assert_eq!(classify_content(FileContent::from_text(text), &ColumnSettings::default()), expected, "{text}");
        }
    }

    #[test]
    fn coordinates_properties_and_totals_are_not_samples() {
        let content = FileContent::from_text(
            "chr,start,end,name,GC,T0,T9,all\nchr1,100,120,g1,45,5,6,11\nchr1,200,220,g2,60,7,8,15\n",
        );
        let table = read_count_table(
            content,
            &ColumnSettings::default(),
            &DeclaredSamples::default(),
            &mut Diagnostics::default(),
        )
        .unwrap();
        assert_eq!(list_samples(&table).iter().map(|sample| &sample.name).collect::<Vec<_>>(), ["T0", "T9"]);
    }
}
