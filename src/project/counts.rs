//! Parses the count table, which has one row per guide or, in R MAUDE's layout, per guide and experiment.

use rayon::prelude::*;

use super::annotation::{ANNOTATION_ALIASES, Annotation, AnnotationColumns};
use super::identical_rows::remove_identical_rows;
use super::inference::{DeclaredSamples, TableKind, infer_columns};
use super::library::Library;
use super::long_format::reject_long_format;
use super::sample_sheet::SampleRow;
use super::stacked_counts::StackedRows;
use super::summary_rows::remove_summary_rows;
use super::table::{FileContent, InputTable, Quantity, is_finite_number, matches_alias};
use crate::model::settings::ColumnSettings;
use crate::model::text::{NameList, format_count, quote_value};
use crate::model::{
    ColumnEvidence, ColumnInterpretation, ColumnRole, Diagnostic, Diagnostics, Fingerprint, Sample, TableInterpretation,
};

/// The base-2 logarithm of a count is below this value.
const MAX_LOGARITHM: f64 = 32.0;
/// Scaled counts are skewed, so their maximum exceeds this multiple of their median. That of logarithms does not.
const MAX_LOGARITHM_TO_MEDIAN_RATIO: f64 = 3.0;
/// Fewer positive values do not show whether they are logarithms.
const MIN_LOGARITHM_COUNT: usize = 20;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum CountTableDiagnostic {
    #[error("the first row contains counts, not sample names")]
    #[diagnostic(code(counts::no_header), help("Add a header line"))]
    NoHeader,

    #[error("none of the columns {header} contains counts")]
    #[diagnostic(code(counts::no_count_columns), help("Add one column of counts per sample"))]
    NoCountColumns { header: NameList },

    #[error("this row has {}, but the header has {header_width}", format_count(*.row_width, "cell"))]
    #[diagnostic(
        code(counts::row_too_short),
        help("Complete or remove the row (NA marks a missing count), or copy the file again if it is truncated")
    )]
    RowTooShort { row_width: usize, header_width: usize },

    #[error("column {} contains logarithms or scores, not counts: its values are fractional and at most {max_value:.1}", quote_value(.name))]
    #[diagnostic(code(counts::logarithms), help("Use the raw read counts, because the models depend on their size"))]
    Logarithms { name: String, max_value: f64 },
}

/// The guide annotation and the candidate samples of a project.
#[derive(Debug)]
pub struct CountTable {
    pub file: String,
    /// `None` if the samples were counted from FASTQ files.
    pub interpretation: Option<TableInterpretation>,
    pub annotation: Annotation,
    pub annotation_fingerprint: Fingerprint,
    pub columns: Vec<CountColumn>,
    /// In R MAUDE's layout, the experiment and bin of each of `columns`.
    pub implied_sample_rows: Option<Vec<SampleRow>>,
}

impl CountTable {
    /// Combines `library` with the `samples` that were counted from FASTQ files.
    pub fn from_read_counts(library: &Library, samples: &[Sample]) -> Self {
        let build_column =
            |sample: &Sample| CountColumn { name: sample.name.clone(), is_numeric: true, sample: Ok(sample.clone()) };
        Self {
            file: "the FASTQ files".to_owned(),
            interpretation: None,
            annotation: library.annotation.clone(),
            annotation_fingerprint: Fingerprint::default(),
            columns: samples.iter().map(build_column).collect(),
            implied_sample_rows: None,
        }
    }
}

/// A column that may be a sample.
#[derive(Debug)]
pub struct CountColumn {
    pub name: String,
    /// Whether its inferred role is `Sample`.
    pub is_numeric: bool,
    /// An error is reported only if the screen design uses the column.
    pub sample: Result<Sample, Diagnostic>,
}

/// Parses a count table. A screen or replicate column selects R MAUDE's layout.
pub fn read_count_table(
    content: FileContent,
    settings: &ColumnSettings,
    declared_samples: &DeclaredSamples,
    diagnostics: &mut Diagnostics,
) -> Result<CountTable, Diagnostic> {
    let mut table = InputTable::read_guide_table(content, &ANNOTATION_ALIASES)?;
    diagnostics.extend(table.list_layout_notices());
    let interpretation = infer_columns(&table, TableKind::Counts, settings, declared_samples, diagnostics)?;
    let annotation_columns = AnnotationColumns::from_interpretation(&interpretation);
    let guide_column = annotation_columns.guide;
    let screen_columns: Vec<usize> = interpretation.iter_indices(ColumnRole::Screen).collect();
    let replicate_column = interpretation.iter_indices(ColumnRole::Replicate).next();

    // An ignored column of text is a candidate, so that a design that names it gets an error at the invalid cell.
    let roles = &interpretation.columns;
    let is_candidate = |&index: &usize| match roles[index].role {
        ColumnRole::Sample => true,
        ColumnRole::Ignored if roles[index].name.is_empty() => false,
        ColumnRole::Ignored => {
            roles[index].evidence == ColumnEvidence::OnlyMissingValues || !table.is_numeric_column(index)
        }
        _ => false,
    };
    let candidate_columns: Vec<usize> = (0..table.count_columns()).filter(is_candidate).collect();
    check_shape(&table, roles, guide_column, &candidate_columns)?;
    let merged_copies = remove_identical_rows(&mut table, &interpretation, guide_column, diagnostics);
    let target_column = interpretation.iter_indices(ColumnRole::Target).next();
    remove_summary_rows(&mut table, guide_column, target_column, diagnostics);

    let (annotation, columns, implied_sample_rows) = if screen_columns.is_empty() && replicate_column.is_none() {
        reject_long_format(&table, &interpretation, guide_column)?;
        let (annotation, columns) = rayon::join(
            || annotation_columns.read_annotation(&table, &Vec::from_iter(0..table.len())),
            || candidate_columns.par_iter().map(|&index| read_count_column(&table, &roles[index], index)).collect(),
        );
        (Annotation { merged_copies, ..annotation? }, columns, None)
    } else {
        let rows = StackedRows::new(&table, guide_column, &screen_columns, replicate_column, candidate_columns.len())?;
        let (columns, sample_rows) = read_stacked_columns(&table, roles, &rows, &candidate_columns);
        (annotation_columns.read_annotation(&table, &rows.first_row_by_guide)?, columns, Some(sample_rows))
    };
    Ok(CountTable {
        file: content.name.to_owned(),
        interpretation: Some(interpretation),
        annotation_fingerprint: Fingerprint::from_hashable(&annotation),
        annotation,
        columns,
        implied_sample_rows,
    })
}

fn read_count_column(table: &InputTable, column: &ColumnInterpretation, column_index: usize) -> CountColumn {
    let sample = parse_counts_column(table, column_index).map(|counts| Sample::new(&column.name, counts));
    CountColumn { name: column.name.clone(), is_numeric: column.role == ColumnRole::Sample, sample }
}

/// Parses a column of counts. It is an error if the values are small, fractional and not skewed, as logarithms are.
fn parse_counts_column(table: &InputTable, column_index: usize) -> Result<Vec<f64>, Diagnostic> {
    let counts = table.parse_numbers(column_index, Quantity::Count)?;
    if counts.iter().any(|&count| count > MAX_LOGARITHM) {
        return Ok(counts);
    }
    let values = counts.iter().copied().filter(|&count| count > 0.0);
    let (value_count, max_value) = (values.clone().count(), values.clone().fold(0.0, f64::max));
    let fractional_count = values.clone().filter(|value| value.fract() != 0.0).count();
    let near_max_count = values.filter(|value| value * MAX_LOGARITHM_TO_MEDIAN_RATIO >= max_value).count();
    if value_count >= MIN_LOGARITHM_COUNT && 2 * fractional_count.min(near_max_count) > value_count {
        let error = CountTableDiagnostic::Logarithms { name: table.get_header()[column_index].clone(), max_value };
        return Err(table.build_header_error(error).at_column(column_index + 1));
    }
    Ok(counts)
}

/// Returns one column per experiment for each of `bin_columns`, and the sample sheet row that describes it.
fn read_stacked_columns(
    table: &InputTable,
    roles: &[ColumnInterpretation],
    rows: &StackedRows,
    bin_columns: &[usize],
) -> (Vec<CountColumn>, Vec<SampleRow>) {
    let parsed_columns: Vec<_> = bin_columns.par_iter().map(|&index| parse_counts_column(table, index)).collect();
    let (mut columns, mut sample_rows) = (Vec::new(), Vec::new());
    for (&column_index, parsed) in bin_columns.iter().zip(&parsed_columns) {
        let bin = &table.get_header()[column_index];
        let counts_by_experiment = rows.split_by_experiment(parsed.as_deref().unwrap_or_default());
        for ((screen_parts, replicate), counts) in rows.experiments.iter().zip(counts_by_experiment) {
            let screen = (!screen_parts.is_empty()).then(|| screen_parts.join("_"));
            let name = [screen.as_deref(), *replicate, Some(bin)].into_iter().flatten().collect::<Vec<_>>().join("_");
            let sample = parsed.as_ref().map(|_| Sample::new(&name, counts)).map_err(Clone::clone);
            sample_rows.push(SampleRow {
                name: name.clone(),
                screens: screen.into_iter().collect(),
                screen_labels: screen_parts.iter().map(|&label| label.to_owned()).collect(),
                replicate: replicate.map(str::to_owned),
                bin: Some(bin.clone()),
                ..SampleRow::default()
            });
            columns.push(CountColumn { name, is_numeric: roles[column_index].role == ColumnRole::Sample, sample });
        }
    }
    (columns, sample_rows)
}

/// Checks that `table` has a header, distinct sample names, and rows that extend to the last numeric column.
fn check_shape(
    table: &InputTable,
    columns: &[ColumnInterpretation],
    guide_column: usize,
    candidate_columns: &[usize],
) -> Result<(), Diagnostic> {
    let header = table.get_header();
    let has_known_header = ANNOTATION_ALIASES.iter().any(|aliases| matches_alias(&header[guide_column], aliases));
    let has_numeric_names = candidate_columns.iter().all(|&index| is_finite_number(&header[index]));
    if !has_known_header && !candidate_columns.is_empty() && has_numeric_names {
        return Err(table.build_header_error(CountTableDiagnostic::NoHeader));
    }
    let Some(&last_count_column) = candidate_columns.iter().rfind(|&&index| columns[index].role == ColumnRole::Sample)
    else {
        return Err(table.build_header_error(CountTableDiagnostic::NoCountColumns { header: header.iter().collect() }));
    };
    let mut names = foldhash::HashSet::default();
    if let Some(&column_index) = candidate_columns.iter().find(|&&index| !names.insert(&header[index])) {
        return Err(table.build_duplicate_column_error(column_index));
    }
    // A worksheet cannot be truncated, so a row that has one count has missing values after it.
    let first_count_column = columns.iter().position(|column| column.role == ColumnRole::Sample);
    let required_column = first_count_column.filter(|_| table.is_worksheet()).unwrap_or(last_count_column);
    if let Some(row_index) = (0..table.len()).find(|&index| table.get_row_width(index) <= required_column) {
        let error =
            CountTableDiagnostic::RowTooShort { row_width: table.get_row_width(row_index), header_width: header.len() };
        return Err(table.build_row_error(row_index, error));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_counts(text: &str, diagnostics: &mut Diagnostics) -> Result<CountTable, Diagnostic> {
        read_count_table(
            FileContent::from_text(text),
            &ColumnSettings::default(),
            &DeclaredSamples::default(),
            diagnostics,
        )
    }

    fn format_columns(table: &CountTable) -> Vec<String> {
        let format_column =
            |column: &CountColumn| format!("{} {:?}", column.name, column.sample.as_ref().unwrap().counts);
        table.columns.iter().map(format_column).collect()
    }

    #[test]
    fn ignores_the_totals_row_and_reads_a_sample_named_control() {
        let mut diagnostics = Diagnostics::default();
        let table = parse_counts("guide,gene,control\ng1,A,7\ng2,A,NA\nTotal,,7\n", &mut diagnostics).unwrap();
        assert_eq!(format_columns(&table), ["control [7.0, NaN]"]);
        assert_eq!(diagnostics.iter().map(|notice| &*notice.code).collect::<Vec<_>>(), ["counts::totals_row"]);
    }

    #[test]
    fn ignores_the_summary_rows_of_read_counters() {
        let text = "guide,gene,a\nTotal reads,,90\nsum,SUM1,3\ng2,A,4\n*,*,50\n__no_feature,,33\n";
        assert_eq!(format_columns(&parse_counts(text, &mut Diagnostics::default()).unwrap()), ["a [3.0, 4.0]"]);
    }

    #[test]
    fn splits_stacked_experiments_into_columns() {
        let text = "guide,expt,low\ng1,A,1\ng2,A,2\ng1,A,3\ng2,B,4\ng1,B,5\n";
        let table = parse_counts(text, &mut Diagnostics::default()).unwrap();
        assert_eq!(Vec::from_iter(table.annotation.ids.iter()), ["g1", "g2", "g1"]);
        assert_eq!(format_columns(&table), ["A_low [1.0, 2.0, 3.0]", "B_low [5.0, 4.0, NaN]"]);
    }

    #[test]
    fn joins_every_separating_column_into_the_screen_label() {
        let text = "guide,screen,condition,low\ng1,s,IFN,1\ng2,s,IFN,2\ng1,s,mock,3\ng2,s,mock,4\n";
        let table = parse_counts(text, &mut Diagnostics::default()).unwrap();
        assert_eq!(format_columns(&table), ["s_IFN_low [1.0, 2.0]", "s_mock_low [3.0, 4.0]"]);
    }

    #[test]
    fn repeated_guides_of_one_sample_are_not_long_format() {
        let text = "guide,gene,note,count\ng1,A,x,1\ng1,B,x,1\ng2,A,y,3\ng2,B,y,3\n";
        assert_eq!(parse_counts(text, &mut Diagnostics::default()).unwrap().columns.last().unwrap().name, "count");
    }

    #[test]
    fn counts_identical_rows_once() {
        let mut diagnostics = Diagnostics::default();
        let table = parse_counts(&"guide,a,b\ng1,1,2\ng2,3,4\ng2,3,5\n".repeat(2), &mut diagnostics).unwrap();
        assert_eq!(format_columns(&table), ["a [1.0, 3.0, 3.0]", "b [2.0, 4.0, 5.0]"]);
        assert_eq!(Vec::from_iter(diagnostics.iter().map(|warning| &*warning.code)), ["annotation::identical_rows"]);
    }

    #[test]
    fn rejects_logarithms_and_accepts_scaled_counts() {
        let format_row = |index: i32| {
            let count = 100.0 * 1.05_f64.powi(index);
            format!("g{index},{},{},{},{}\n", count.log2(), count.log10(), count / 500.0, index % 7)
        };
        let text = format!("guide,a,b,c,d\n{}", (0..100).map(format_row).collect::<String>());
        let table = parse_counts(&text, &mut Diagnostics::default()).unwrap();
        let codes = table.columns.iter().map(|column| column.sample.as_ref().err().map(|error| &*error.code));
        assert_eq!(Vec::from_iter(codes), [Some("counts::logarithms"), Some("counts::logarithms"), None, None]);
    }

    #[test]
    fn rejects_malformed_count_tables() {
        for (text, expected_code) in [
            ("g1,A,1,2\ng2,A,3,4\n", "counts::no_header"),
            ("guide,gene,note\ng1,A,x\n", "counts::no_count_columns"),
            ("guide,sample,count\ng1,a,1\ng1,b,2\ng2,a,3\ng2,b,4\ng3,b,5\n", "counts::long_format"),
            ("guide,day,reads\ng1,0,1\ng2,0,2\ng1,14,3\ng2,14,4\n", "counts::long_format"),
            ("guide,a,a\ng1,1,2\n", "table::duplicate_column"),
            ("guide,a,b\ng1,1,2\ng2,1\n", "counts::row_too_short"),
            ("guide,screen,low\ng1,s,1\ng2,,1\n", "counts::missing_experiment"),
        ] {
            assert_eq!(parse_counts(text, &mut Diagnostics::default()).unwrap_err().code, expected_code, "{text}");
        }
    }
}
