//! Parses the `bins` table into one set of bins per screen and replicate.

use indexmap::IndexMap;

use super::aliases;
use super::bin_bounds::{self, BoundColumns};
use super::label_columns::find_separating_columns;
use super::table::{Aliases, CellValue, FileContent, InputTable, matches_alias};
use crate::model::settings::ColumnSettings;
use crate::model::{BinSet, Diagnostic, limits};

pub(super) const NAME: Aliases = &["bin", "binname", "barcode", "name", "gate", "population"];

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum BinTableError {
    #[error("there are no bins below the header")]
    #[diagnostic(code(bins::no_rows), help("Add one row per bin"))]
    NoRows,

    #[error("an experiment exceeds the limit of {max_bins} bins")]
    #[diagnostic(code(bins::too_many_bins), help("Distinguish experiments with `screen` and `replicate` columns"))]
    TooManyBins { max_bins: usize },

    #[error("{0} is not a bin name")]
    #[diagnostic(code(bins::missing_name), help("Name the bin, or remove the row"))]
    MissingName(CellValue),

    #[error("{0} repeats the name of an earlier bin")]
    #[diagnostic(
        code(bins::duplicate_name),
        help("Remove one, or distinguish them with `screen` and `replicate` columns")
    )]
    DuplicateName(CellValue),
}

/// The parsed `bins` table.
#[derive(Debug)]
pub struct BinTable {
    pub file: String,
    pub groups: Vec<BinGroup>,
}

/// The bins of one screen and replicate. `None` matches every screen or replicate.
#[derive(Debug)]
pub struct BinGroup {
    /// `screen_labels`, joined by `_`.
    pub screen: Option<String>,
    /// The cells of the `screen` column and of the other columns that separate experiments, such as `condition`.
    screen_labels: Vec<String>,
    pub replicate: Option<String>,
    pub bins: BinSet,
}

impl BinTable {
    /// Returns the bins of the most specific matching group. A screen takes precedence over a replicate. A group
    /// matches by the name `screen`, or if each of its labels is one of the `screen_labels` that form that name.
    pub fn find_bins(&self, screen: &str, screen_labels: &[String], replicate: &str) -> Option<&BinSet> {
        let has_name = |group: &BinGroup| group.screen.as_deref().is_some_and(|name| name.eq_ignore_ascii_case(screen));
        let has_label = |label: &String| screen_labels.iter().any(|other| other.eq_ignore_ascii_case(label));
        self.groups
            .iter()
            .filter(|group| has_name(group) || group.screen_labels.iter().all(has_label))
            .filter(|group| group.replicate.as_deref().is_none_or(|label| label.eq_ignore_ascii_case(replicate)))
            .max_by_key(|group| (group.screen_labels.len(), group.replicate.is_some()))
            .map(|group| &group.bins)
    }
}

/// Reads the cells of the `bins` table, without validating them.
pub(super) fn read_bin_cells(content: FileContent) -> Result<InputTable, Diagnostic> {
    InputTable::read(content, &[&[NAME][..], &bin_bounds::BOUND_ALIASES].concat())
}

/// Parses the `bins` table. `settings` may name its `screen` and `replicate` columns.
pub fn read_bin_table(content: FileContent, settings: &ColumnSettings) -> Result<BinTable, Diagnostic> {
    let table = read_bin_cells(content)?;
    let name_column = table.require_column("Bin", NAME)?;
    if table.is_empty() {
        return Err(table.build_header_error(BinTableError::NoRows));
    }
    let (label_columns, replicate_column) = find_experiment_columns(&table, name_column, settings)?;
    let mut rows_by_experiment: IndexMap<_, Vec<usize>> = IndexMap::new();
    for row_index in 0..table.len() {
        let labels = label_columns.iter().filter_map(|&index| table.get_value(row_index, Some(index)));
        let key = (Vec::from_iter(labels.map(str::to_owned)), table.get_value(row_index, replicate_column));
        rows_by_experiment.entry(key).or_default().push(row_index);
    }

    let bound_columns = BoundColumns::read(&table)?;
    let mut groups = Vec::new();
    for ((screen_labels, replicate), mut row_indices) in rows_by_experiment {
        if let Some(&row_index) = row_indices.get(limits::MAX_BINS) {
            return Err(table.build_row_error(row_index, BinTableError::TooManyBins { max_bins: limits::MAX_BINS }));
        }
        let bounds = bound_columns.build_bounds(&table, name_column, &mut row_indices)?;
        let bins = BinSet { names: read_bin_names(&table, name_column, &row_indices)?, bounds };
        let screen = (!screen_labels.is_empty()).then(|| screen_labels.join("_"));
        groups.push(BinGroup { screen, screen_labels, replicate: replicate.map(str::to_owned), bins });
    }
    Ok(BinTable { file: content.name.to_owned(), groups })
}

/// Returns the columns whose cells form the screen name, and the replicate column.
pub(super) fn find_experiment_columns(
    table: &InputTable,
    name_column: usize,
    settings: &ColumnSettings,
) -> Result<(Vec<usize>, Option<usize>), Diagnostic> {
    let screen_column = table.find_configured_column(settings.screen.as_deref(), aliases::SCREEN)?;
    let replicate_column = table.find_configured_column(settings.replicate.as_deref(), aliases::REPLICATE)?;
    let key_columns = Vec::from_iter([Some(name_column), screen_column, replicate_column].into_iter().flatten());
    let is_annotation = |&index: &usize| {
        let header = &table.get_header()[index];
        !header.is_empty() && !bin_bounds::is_bound_header(header) && !matches_alias(header, NAME)
    };
    let mut label_columns =
        find_separating_columns(table, &key_columns, (0..table.count_columns()).filter(is_annotation).collect());
    label_columns.splice(..0, screen_column);
    Ok((label_columns, replicate_column))
}

fn read_bin_names(table: &InputTable, name_column: usize, row_indices: &[usize]) -> Result<Vec<String>, Diagnostic> {
    let mut names: Vec<String> = Vec::new();
    for &row_index in row_indices {
        let name = table.get_cell(row_index, name_column);
        if name.is_empty() {
            return Err(table.build_cell_error(row_index, name_column, BinTableError::MissingName));
        }
        if names.iter().any(|earlier| earlier.eq_ignore_ascii_case(name)) {
            return Err(table.build_cell_error(row_index, name_column, BinTableError::DuplicateName));
        }
        names.push(name.to_owned());
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{BinBounds, Gate};

    fn parse_bins(text: &str) -> Result<BinTable, Diagnostic> {
        read_bin_table(FileContent::from_text(text), &ColumnSettings::default())
    }

    fn parse_bounds(text: &str) -> BinBounds {
        parse_bins(text).unwrap().groups.remove(0).bins.bounds
    }

    #[test]
    fn parses_each_form_of_bounds() {
        assert_eq!(parse_bounds("Bin,binStartQ,binEndQ\nA,0,15%\n"), BinBounds::Quantiles(vec![[0.0, 0.15]]));
        assert_eq!(parse_bounds("Bin,binStartZ,binEndZ\nA,-3,-1\n"), BinBounds::ZScores(vec![[-3.0, -1.0]]));
        assert_eq!(
            parse_bounds("Bin,percent,side,order\nB,25,low,2\nA,12.5,low,1\nC,25,top,3\nD,12.5%,high,4\n"),
            BinBounds::Quantiles(vec![[0.125, 0.375], [0.0, 0.125], [0.625, 0.875], [0.875, 1.0]])
        );
        assert_eq!(
            parse_bounds("Bin,Count,Min,Max\nAll events,900,,\nTotal,500,,\nA,50,1,10\n"),
            BinBounds::Gates {
                gates: vec![Gate { cell_count: 50.0, min: 1.0, max: 10.0 }],
                total_cell_count: Some(500.0)
            }
        );
    }

    #[test]
    fn selects_the_most_specific_group() {
        let table = parse_bins("Bin,screen,rep,startQ,endQ\nany,,,0,1\nscreen,s,,0,1\nreplicate,,r,0,1\n").unwrap();
        for (screen, replicate, expected) in [("S", "r", "screen"), ("x", "r", "replicate"), ("x", "y", "any")] {
            assert_eq!(table.find_bins(screen, &[], replicate).unwrap().names, [expected]);
        }
    }

    #[test]
    fn any_label_column_separates_experiments() {
        let text = "Bin,condition,note,startQ,endQ\nA,IFN,x,0,0.1\nB,IFN,x,0.9,1\nA,no_IFN,y,0,0.2\nB,no_IFN,y,0.8,1\n";
        let table = parse_bins(text).unwrap();
        let find_bounds = |labels: [&str; 2]| {
            table.find_bins(&labels.join("_"), &labels.map(str::to_owned), "r").map(|bins| bins.bounds.clone())
        };
        assert_eq!(find_bounds(["CD69", "ifn"]), Some(BinBounds::Quantiles(vec![[0.0, 0.1], [0.9, 1.0]])));
        assert_eq!(find_bounds(["no_IFN", "CD69"]), Some(BinBounds::Quantiles(vec![[0.0, 0.2], [0.8, 1.0]])));
        assert_eq!(find_bounds(["CD69", "low_IFN"]), None);
    }

    #[test]
    fn rejects_invalid_bins_at_their_line() {
        let too_many_bins = format!("Bin,startQ,endQ\n{}", "A,0,1\n".repeat(65));
        for (text, expected_code, expected_line) in [
            ("Bin,startQ,endQ\n", "bins::no_rows", 1),
            ("Bin,x\nA,1\n", "bins::no_bound_columns", 1),
            ("Bin,startQ\nA,0\n", "table::missing_column", 1),
            ("Bin,startQ,endQ\n,0,1\n", "bins::missing_name", 2),
            ("Bin,startQ,endQ\nA,0,1\na,0,1\n", "bins::duplicate_name", 3),
            ("Bin,Mean,Count,Min,Max\nA,5,9,1,10\nA,15,9,10,20\n", "bins::duplicate_name", 3),
            (&too_many_bins, "bins::too_many_bins", 66),
            ("Bin,startQ,endQ\nA,0,15\n", "bins::invalid_quantile", 2),
            ("Bin,startZ,endZ\nA,1,1\n", "bins::empty_range", 2),
            ("Bin,fraction\nA,0.1\n", "bins::no_side_column", 1),
            ("Bin,fraction,side\nA,15,low\n", "bins::invalid_fraction", 2),
            ("Bin,fraction,side\nA,0.1,left\n", "bins::invalid_side", 2),
            ("Bin,fraction,side\nA,0.1,low\nB,0.1,low\n", "bins::ambiguous_order", 2),
            ("Bin,fraction,side,order\nA,0.1,low,2\nB,0.1,high,1\n", "bins::ambiguous_order", 3),
            ("Bin,fraction,side\nA,0.6,low\nB,0.6,high\n", "bins::fraction_sum", 2),
            ("Bin,Count,Min,Max\nA,0,1,10\n", "bins::empty_gate", 2),
            ("Bin,Count,Min,Max\nTotal,5,,\nA,9,1,10\n", "bins::gate_exceeds_total", 3),
        ] {
            let error = parse_bins(text).unwrap_err();
            assert_eq!((&*error.code, error.line), (expected_code, Some(expected_line)), "{text}");
        }
    }
}
