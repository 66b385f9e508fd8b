//! Parses the `efficiency` table of predicted guide scores.

use super::aliases;
use super::table::{Aliases, FileContent, InputTable, Quantity, is_finite_number};
use super::value_lookup::look_up_values;
use crate::model::{Diagnostic, Guides, StringArena};

const SCORE: Aliases = &["efficiency", "score", "eff", "ontargetscore", "ssc"];

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum GuideScoreError {
    #[error("there is no column {column_index}, counting from 0")]
    #[diagnostic(code(guide_scores::missing_column), help("Provide a column of guide ids and a column of scores"))]
    MissingColumn { column_index: usize },

    #[error("no guide of this table is in the screen")]
    #[diagnostic(code(guide_scores::no_matching_guides), help("Use the guide ids of the count table"))]
    NoMatchingGuides,
}

/// The parsed `efficiency` table.
#[derive(Debug)]
pub struct GuideScores {
    file: String,
    /// The guide id or sequence of each of `scores`.
    keys: StringArena,
    scores: Vec<f64>,
}

/// Parses the scores. `column_indices` are the 0-based columns of the keys and the scores. By default those are found
/// by header, or else are the first two.
pub fn read_guide_scores(content: FileContent, column_indices: Option<[usize; 2]>) -> Result<GuideScores, Diagnostic> {
    let mut table = InputTable::read(content, &[aliases::GUIDE, aliases::SEQUENCE, SCORE])?;
    let first_column = table.count_row_number_columns();
    let [key_column, score_column] = match column_indices {
        Some(indices) => indices,
        None => [
            table.find_column(aliases::GUIDE)?.unwrap_or(first_column),
            table.find_column(SCORE)?.unwrap_or(first_column + 1),
        ],
    };
    let column_index = key_column.max(score_column);
    if column_index >= table.count_columns() {
        return Err(table.build_header_error(GuideScoreError::MissingColumn { column_index }));
    }
    if is_finite_number(&table.get_header()[score_column]) {
        table = table.use_header_as_data();
    }
    table.check_column_encoding(key_column)?;
    let scores = table.parse_numbers(score_column, Quantity::Real)?;
    Ok(GuideScores { file: content.name.to_owned(), keys: table.iter_column(key_column).collect(), scores })
}

impl GuideScores {
    /// Returns each guide's score, or NaN. Guides are matched by id or, if no id matches, by sequence.
    pub(super) fn match_to_guides(&self, guides: &Guides) -> Result<Vec<f64>, Diagnostic> {
        ([&guides.ids].into_iter().chain(&guides.sequences))
            .find_map(|names| look_up_values(self.keys.iter(), &self.scores, names))
            .ok_or_else(|| Diagnostic::from(GuideScoreError::NoMatchingGuides).in_file(&self.file))
    }
}
