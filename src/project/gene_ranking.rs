//! Parses a table of gene scores, such as MAGeCK's `gene_summary.txt`, whose first column has the genes.

use super::table::{FileContent, InputTable, Quantity, is_finite_number};
use crate::model::text::{NameList, format_count, format_thousands, quote_value};
use crate::model::{Diagnostic, Diagnostics, StringArena, limits};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum RankingProblem {
    #[error("there is no score column {}", quote_value(column))]
    #[diagnostic(
        code(ranking::unknown_column),
        help("Give one of {header} or its 0-based index. For one column of scores, add --single-ranking")
    )]
    UnknownColumn { column: String, header: NameList },

    #[error(
        "the table has scores for {}, and the supported range is 2 to {}",
        format_count(*gene_count, "gene"),
        format_thousands(limits::MAX_RANKED_GENES as u64)
    )]
    #[diagnostic(code(ranking::gene_count), help("Give one row per gene of the screen"))]
    InvalidGeneCount { gene_count: usize },

    #[error("a missing score excludes {} from the ranking: {genes}", format_count(genes.len(), "gene"))]
    #[diagnostic(code(ranking::missing_scores), severity(Advice))]
    MissingScores { genes: NameList },

    #[error("an earlier gene is repeated in {}: {genes}", format_count(genes.len(), "row"))]
    #[diagnostic(
        code(ranking::duplicate_genes),
        severity(Warning),
        help("Only the last row of a gene is a member of its sets; give one row per gene")
    )]
    DuplicateGenes { genes: NameList },
}

/// The genes that have a score in every selected column.
#[derive(Debug)]
pub struct GeneRanking {
    pub genes: StringArena,
    /// The header of each selected column, or its index if the table has no header.
    pub column_names: Vec<String>,
    /// For each selected column, one score per gene.
    pub scores_by_column: Vec<Vec<f64>>,
}

/// Reads `columns`, each of which is a header or a 0-based index. The scores of column 0 are the row indices.
pub fn read_gene_ranking(
    content: FileContent,
    columns: &[&str],
    diagnostics: &mut Diagnostics,
) -> Result<GeneRanking, Diagnostic> {
    let locate_problem = |problem: RankingProblem| Diagnostic::from(problem).in_file(content.name);
    let mut table = InputTable::read(content, &[])?;
    if table.count_columns() > 1 && table.get_header()[1..].iter().all(|name| is_finite_number(name)) {
        table = table.use_header_as_data();
    }
    let gene_column = table.count_row_number_columns();
    table.check_column_encoding(gene_column)?;
    let (mut column_names, mut scores_by_column) = (Vec::new(), Vec::new());
    for &column in columns {
        let index = find_score_column(&table, column)?;
        let name = table.get_header()[index].as_str();
        column_names.push(if name.is_empty() { column } else { name }.to_owned());
        scores_by_column.push(match index {
            0 => (0..table.len()).map(|row_index| row_index as f64).collect(),
            _ => table.parse_numbers(index, Quantity::Real)?,
        });
    }

    let (scored_rows, unscored_rows): (Vec<usize>, Vec<usize>) =
        (0..table.len()).partition(|&row_index| scores_by_column.iter().all(|scores| !scores[row_index].is_nan()));
    if !(2..=limits::MAX_RANKED_GENES).contains(&scored_rows.len()) {
        return Err(locate_problem(RankingProblem::InvalidGeneCount { gene_count: scored_rows.len() }));
    }
    let get_gene = |&row_index: &usize| table.get_cell(row_index, gene_column);
    if !unscored_rows.is_empty() {
        let genes = unscored_rows.iter().map(get_gene).collect();
        diagnostics.push(locate_problem(RankingProblem::MissingScores { genes }));
    }
    let mut distinct_genes = foldhash::HashSet::default();
    let repeats: NameList = scored_rows.iter().map(get_gene).filter(|gene| !distinct_genes.insert(*gene)).collect();
    if !repeats.is_empty() {
        diagnostics.push(locate_problem(RankingProblem::DuplicateGenes { genes: repeats }));
    }
    for scores in &mut scores_by_column {
        *scores = scored_rows.iter().map(|&row_index| scores[row_index]).collect();
    }
    Ok(GeneRanking { genes: scored_rows.iter().map(get_gene).collect(), column_names, scores_by_column })
}

fn find_score_column(table: &InputTable, column: &str) -> Result<usize, Diagnostic> {
    let header = table.get_header();
    let index = header.iter().position(|name| name == column).or_else(|| column.parse().ok());
    index.filter(|&index| index < header.len()).ok_or_else(|| {
        let (column, header) = (column.to_owned(), header.iter().collect());
        table.build_header_error(RankingProblem::UnknownColumn { column, header })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_ranking(text: &str, columns: &[&str]) -> Result<GeneRanking, Diagnostic> {
        read_gene_ranking(FileContent::from_text(text), columns, &mut Diagnostics::default())
    }

    #[test]
    fn selects_columns_by_header_or_index_and_drops_genes_without_a_score() {
        let ranking = read_ranking("id\ta\tb|c\nA\t1\t-2\nB\t3\tNaN\nC\t1e-9\t4\n", &["1", "b|c", "0"]).unwrap();
        assert_eq!(Vec::from_iter(ranking.genes.iter()), ["A", "C"]);
        assert_eq!(ranking.scores_by_column, [[1.0, 1e-9], [-2.0, 4.0], [0.0, 2.0]]);
        assert_eq!(ranking.column_names, ["a", "b|c", "id"]);
    }

    #[test]
    fn keeps_the_first_gene_of_a_table_without_a_header() {
        assert_eq!(read_ranking("A\t0.5\nB\t2\n", &["1"]).unwrap().scores_by_column, [[0.5, 2.0]]);
    }

    #[test]
    fn rejects_invalid_rankings() {
        for (text, column, expected_code) in [
            ("id\ta\nA\t1\nB\t2\n", "8", "ranking::unknown_column"),
            ("id\ta\nA\t1\nB\tNA\n", "a", "ranking::gene_count"),
            ("id\ta\nA\t1\nB\thigh\n", "a", "table::invalid_number"),
        ] {
            assert_eq!(read_ranking(text, &[column]).unwrap_err().code, expected_code);
        }
    }
}
