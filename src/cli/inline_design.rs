//! Parses the design matrix and the column labels that `mle` takes on the command line.

use crate::model::Diagnostic;
use crate::model::text::{format_count, quote_value};
use crate::project::design::{DesignRow, DesignTable};

const DESIGN_MATRIX_FLAG: &str = "--design-matrix";

#[derive(Debug, PartialEq, thiserror::Error, miette::Diagnostic)]
enum DesignArgumentError {
    #[error("{} is not a number", quote_value(value))]
    #[diagnostic(code(cli::design_value), help("Give a file, or rows such as \"1,0;1,1\""))]
    InvalidValue { value: String },
    #[error("the matrix has {} for {}", format_count(*row_count, "row"), format_count(*sample_count, "sample"))]
    #[diagnostic(code(cli::design_row_count), help("List the sample of each row with --include-samples"))]
    WrongRowCount { row_count: usize, sample_count: usize },
    #[error("row {row_number} has {}, and row 1 has {expected_length}", format_count(*length, "value"))]
    #[diagnostic(code(cli::design_row_length), help("Give every row a value for every column"))]
    WrongRowLength { row_number: usize, length: usize, expected_length: usize },
    #[error("found {} for {}", format_count(*label_count, "label"), format_count(*column_count, "design column"))]
    #[diagnostic(code(cli::beta_label_count), help("Give one label per column, starting with the baseline"))]
    WrongLabelCount { label_count: usize, column_count: usize },
}

/// Parses a matrix such as `1,0;1,1`, which has one row for each of `sample_names`.
pub fn parse_inline_design(text: &str, sample_names: &[&str]) -> Result<DesignTable, Diagnostic> {
    let matrix =
        parse_matrix(text, sample_names.len()).map_err(|error| Diagnostic::from(error).in_file(DESIGN_MATRIX_FLAG))?;
    let column_names = (0..matrix.first().map_or(0, Vec::len)).map(|index| format!("beta_{index}")).collect();
    let build_row = |(&name, values): (&&str, Vec<f64>)| DesignRow { line: None, sample_name: name.to_owned(), values };
    let rows = sample_names.iter().zip(matrix).map(build_row).collect();
    DesignTable::from_matrix_with_baseline(DESIGN_MATRIX_FLAG, column_names, rows)
}

fn parse_matrix(text: &str, sample_count: usize) -> Result<Vec<Vec<f64>>, DesignArgumentError> {
    let parse_value =
        |value: &str| value.trim().parse().map_err(|_| DesignArgumentError::InvalidValue { value: value.to_owned() });
    let mut matrix: Vec<Vec<f64>> = Vec::new();
    for row in text.split(';').filter(|row| !row.trim().is_empty()) {
        matrix.push(row.split(',').map(parse_value).collect::<Result<_, _>>()?);
    }
    if matrix.len() != sample_count {
        return Err(DesignArgumentError::WrongRowCount { row_count: matrix.len(), sample_count });
    }
    if let Some(index) = matrix.iter().position(|row| row.len() != matrix[0].len()) {
        let (length, expected_length) = (matrix[index].len(), matrix[0].len());
        return Err(DesignArgumentError::WrongRowLength { row_number: index + 1, length, expected_length });
    }
    Ok(matrix)
}

/// Renames the columns of `table` to `labels`, which may omit the baseline. Empty `labels` change nothing.
pub fn apply_beta_labels(table: &mut DesignTable, labels: &[String]) -> Result<(), Diagnostic> {
    let (label_count, column_count) = (labels.len(), table.column_names.len());
    match column_count.checked_sub(label_count) {
        _ if labels.is_empty() => {}
        Some(first_index @ (0 | 1)) => table.column_names[first_index..].clone_from_slice(labels),
        _ => {
            let error = DesignArgumentError::WrongLabelCount { label_count, column_count };
            return Err(Diagnostic::from(error).in_file("--beta-labels"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::DesignArgumentError::{InvalidValue, WrongRowCount, WrongRowLength};
    use super::*;

    #[test]
    fn validates_inline_matrices() {
        assert_eq!(parse_matrix("1, 0;1,1;", 2), Ok(vec![vec![1.0, 0.0], vec![1.0, 1.0]]));
        assert_eq!(parse_matrix("1,x", 1), Err(InvalidValue { value: "x".to_owned() }));
        assert_eq!(parse_matrix("1,0;1,1", 3), Err(WrongRowCount { row_count: 2, sample_count: 3 }));
        assert_eq!(parse_matrix("1,0;1", 2), Err(WrongRowLength { row_number: 2, length: 1, expected_length: 2 }));
    }
}
