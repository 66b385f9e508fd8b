//! Converts a FASTA library to a table with the columns `guide`, `sequence` and, if the deflines have one, `gene`.

use foldhash::{HashMap, HashSet};

use super::error::TableError;
use super::grid::CellGrid;
use super::separator::Separator;
use crate::model::Diagnostic;

/// A part of the deflines is the gene only if most guides share it with between 1 and this many guides in total.
const MAX_GUIDES_PER_GENE: usize = 30;

struct Record<'a> {
    line: u64,
    /// The line that starts the record, without `>`.
    defline: &'a str,
    sequence: String,
}

/// Yields the number and the text of each line that is neither blank nor a comment.
fn iter_content_lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with([';', '#']))
}

/// Returns whether `text` starts with a defline that is not followed by a delimited row.
pub fn is_fasta(text: &str) -> bool {
    let mut lines = iter_content_lines(text).map(|(_, line)| line);
    lines.next().is_some_and(|line| line.starts_with('>'))
        && lines.next().is_none_or(|line| !line.contains(['\t', ',', ';']))
}

/// Parses `text`, for which [`is_fasta`] must be true. A sequence may span several lines.
pub fn parse_fasta(text: &str) -> Result<CellGrid, Diagnostic> {
    let mut records: Vec<Record> = Vec::new();
    for (line, content) in iter_content_lines(text) {
        if let Some(defline) = content.strip_prefix('>') {
            records.push(Record { line, defline: defline.trim(), sequence: String::new() });
        } else if !content.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b' ') {
            return Err(Diagnostic::from(TableError::InvalidFastaSequence { value: content.to_owned() }).at_line(line));
        } else if let Some(record) = records.last_mut() {
            record.sequence.extend(content.split(' '));
        }
        if let [.., previous, current] = &records[..]
            && current.line == line
        {
            check_sequence(previous)?;
        }
    }
    records.last().map(check_sequence).transpose()?;

    // An id ends at the first space, unless only the rest of the defline distinguishes the records.
    let first_words: HashSet<&str> = records.iter().map(|record| split_defline(record.defline).0).collect();
    let deflines: HashSet<&str> = records.iter().map(|record| record.defline).collect();
    let genes = infer_genes(&records);
    let width = if genes.is_some() { 3 } else { 2 };
    let mut grid = CellGrid::new(Separator::Fasta);
    grid.push_row(1, ["guide", "sequence", "gene"].into_iter().take(width))?;
    for (index, record) in records.iter().enumerate() {
        let id = if first_words.len() == deflines.len() { split_defline(record.defline).0 } else { record.defline };
        let gene = genes.as_ref().map_or("", |genes| genes[index]);
        grid.push_row(record.line, [id, &record.sequence, gene].into_iter().take(width))?;
    }
    Ok(grid)
}

fn check_sequence(record: &Record) -> Result<(), Diagnostic> {
    if record.sequence.is_empty() {
        let error = TableError::EmptyFastaRecord { defline: record.defline.to_owned() };
        return Err(Diagnostic::from(error).at_line(record.line));
    }
    Ok(())
}

/// Returns the id and the description.
fn split_defline(defline: &str) -> (&str, &str) {
    defline.split_once(char::is_whitespace).map_or((defline, ""), |(id, description)| (id, description.trim()))
}

/// Returns each record's `gene=` attribute, or else the first part of the deflines that groups the guides as genes do.
fn infer_genes<'a>(records: &[Record<'a>]) -> Option<Vec<&'a str>> {
    const EXTRACTORS: [fn(&str) -> Option<&str>; 5] = [
        |defline| split_defline(defline).1.split_whitespace().next(),
        |defline| defline.split('|').nth(1),
        |defline| Some(defline.split_once('|')?.0),
        |defline| Some(split_defline(defline).0.rsplit_once('_')?.0),
        |defline| Some(split_defline(defline).0.rsplit_once(['-', '.', ':'])?.0),
    ];
    let extract_genes = |extract: fn(&str) -> Option<&str>| -> Vec<&'a str> {
        records.iter().map(|record| extract(record.defline).unwrap_or_default()).collect()
    };
    let attributes = extract_genes(|defline| {
        defline.split([' ', '\t', ';', '|', '[', ']']).find_map(|word| word.strip_prefix("gene="))
    });
    if attributes.iter().any(|gene| !gene.is_empty()) {
        return Some(attributes);
    }
    EXTRACTORS.into_iter().map(extract_genes).find(|genes| is_gene_grouping(genes))
}

fn is_gene_grouping(genes: &[&str]) -> bool {
    let mut guide_counts: HashMap<&str, usize> = HashMap::default();
    for gene in genes.iter().filter(|gene| gene.contains(char::is_alphabetic)) {
        *guide_counts.entry(gene).or_default() += 1;
    }
    let grouped_count: usize = guide_counts.values().filter(|count| (2..=MAX_GUIDES_PER_GENE).contains(*count)).sum();
    guide_counts.len() > 1 && 2 * grouped_count > genes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_wrapped_sequences_and_keeps_distinguishing_descriptions() {
        let rows = parse_fasta("; comment\n>sg_1 first\nACGT\nacgt\n\n>sg_2\nTTTT").unwrap().format_rows();
        assert_eq!(rows, "guide,sequence/sg_1,ACGTacgt/sg_2,TTTT");
        let rows = parse_fasta(">control 1\nACGT\n>control 2\nTTTT").unwrap().format_rows();
        assert_eq!(rows, "guide,sequence/control 1,ACGT/control 2,TTTT");
    }

    #[test]
    fn infers_genes_from_deflines() {
        for template in
            ["GENE_sgINDEX", "s_INDEX GENE", "s_INDEX|GENE", "GENE|INDEX", "GENE-INDEX", "sINDEX x [gene=GENE]"]
        {
            let expected_genes = ["HLA-A", "HLA-A", "MYC", "MYC"];
            let mut text = String::new();
            for (index, gene) in expected_genes.iter().enumerate() {
                text.extend([">", &template.replace("GENE", gene).replace("INDEX", &index.to_string()), "\nACGT\n"]);
            }
            let grid = parse_fasta(&text).unwrap();
            assert_eq!([1, 2, 3, 4].map(|row_index| grid.get_cell(row_index, 2)), expected_genes, "{template}");
        }
    }

    #[test]
    fn rejects_malformed_records() {
        for (text, expected_code, expected_line) in [
            (">a\n>b\nACGT\n", "table::empty_fasta_record", 1),
            (">a\nACGT\n>b\n", "table::empty_fasta_record", 3),
            (">a\nACGT\nb_1\nACGT\n", "table::invalid_fasta_sequence", 3),
        ] {
            let error = parse_fasta(text).unwrap_err();
            assert_eq!((&*error.code, error.line), (expected_code, Some(expected_line)), "{text}");
        }
    }
}
