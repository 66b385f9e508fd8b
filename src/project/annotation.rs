//! Reads the guide annotation columns of a count table or a library.

use indexmap::IndexSet;

use super::aliases;
use super::coordinates::parse_coordinate;
use super::inference::is_sequence;
use super::table::{Aliases, CellValue, InputTable, Quantity, is_missing, matches_alias};
use crate::model::{
    ColumnEvidence, ColumnRole, Diagnostic, GenomicPosition, MergedCopies, SPACER_SEPARATOR, StringArena,
    TableInterpretation,
};

/// The columns that identify the header row.
pub const ANNOTATION_ALIASES: [Aliases; 7] = [
    aliases::GUIDE,
    aliases::SEQUENCE,
    aliases::TARGET,
    aliases::CONTROL,
    aliases::CHROMOSOME,
    aliases::POSITION,
    aliases::SUBLIBRARY,
];

/// The chromosome name in a table that has a position column and no chromosome column.
const DEFAULT_CHROMOSOME: &str = "locus";

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum AnnotationDiagnostic {
    #[error("{0} is not a guide id")]
    #[diagnostic(code(annotation::missing_guide_id), help("Enter an id, or remove the row"))]
    MissingGuideId(CellValue),

    #[error("{0} is not a position")]
    #[diagnostic(code(annotation::invalid_position), help("Write it as `chr1:1000` or `chr1:1000-1020`, or as NA"))]
    InvalidPosition(CellValue),

    #[error("{0} is neither true nor false")]
    #[diagnostic(code(annotation::invalid_boolean), help("Write TRUE or FALSE"))]
    InvalidBoolean(CellValue),
}

/// One entry per guide in each field. A field is `None` if the table has no such column.
#[derive(Debug, Clone, Default, Hash)]
pub struct Annotation {
    pub ids: StringArena,
    /// In upper case.
    pub sequences: Option<StringArena>,
    /// Empty for a guide with no target.
    pub targets: Option<StringArena>,
    pub is_control: Option<Vec<bool>>,
    /// From a column of guide categories. Unlike `is_control`, it only adds to the controls that are recognized by name.
    pub has_control_label: Option<Vec<bool>>,
    pub positions: Option<GuidePositions>,
    /// Empty for a guide with no sublibrary label.
    pub sublibraries: Option<StringArena>,
    pub merged_copies: MergedCopies,
}

/// The position of each guide, and the chromosome names that the positions index.
#[derive(Debug, Clone, Default, Hash)]
pub struct GuidePositions {
    pub chromosomes: StringArena,
    pub positions: Vec<Option<GenomicPosition>>,
}

/// Collects the chromosome name and the coordinate of each guide.
impl<'a> FromIterator<Option<(&'a str, u32)>> for GuidePositions {
    fn from_iter<I: IntoIterator<Item = Option<(&'a str, u32)>>>(coordinates: I) -> Self {
        let mut chromosomes = IndexSet::<&str, foldhash::fast::RandomState>::default();
        let mut build_position = |(name, coordinate)| GenomicPosition {
            chromosome_index: chromosomes.insert_full(name).0 as u32,
            coordinate,
        };
        let positions = coordinates.into_iter().map(|entry| entry.map(&mut build_position)).collect();
        Self { chromosomes: chromosomes.into_iter().collect(), positions }
    }
}

impl Annotation {
    /// Copies each field that `self` lacks from `library`. `library_rows` has each guide's row index in `library`.
    pub fn fill_from_library(mut self, library: &Self, library_rows: &[Option<usize>]) -> Self {
        let select_strings =
            |strings: &StringArena| library_rows.iter().map(|row| row.map_or("", |index| &strings[index])).collect();
        let select_flags =
            |flags: &[bool]| library_rows.iter().map(|row| row.is_some_and(|index| flags[index])).collect();
        let select_positions = |source: &GuidePositions| GuidePositions {
            chromosomes: source.chromosomes.clone(),
            positions: library_rows.iter().map(|row| row.and_then(|index| source.positions[index])).collect(),
        };
        self.sequences = self.sequences.or_else(|| library.sequences.as_ref().map(select_strings));
        self.targets = self.targets.or_else(|| library.targets.as_ref().map(select_strings));
        self.sublibraries = self.sublibraries.or_else(|| library.sublibraries.as_ref().map(select_strings));
        self.is_control = self.is_control.or_else(|| library.is_control.as_deref().map(select_flags));
        self.has_control_label =
            self.has_control_label.or_else(|| library.has_control_label.as_deref().map(select_flags));
        self.positions = self.positions.or_else(|| library.positions.as_ref().map(select_positions));
        self
    }
}

/// The column index of each kind of annotation.
#[derive(Debug, Clone, Copy)]
pub struct AnnotationColumns {
    pub guide: usize,
    sequence: Option<usize>,
    second_sequence: Option<usize>,
    target: Option<usize>,
    control: Option<usize>,
    /// Whether `control` contains guide categories instead of booleans.
    has_categories: bool,
    chromosome: Option<usize>,
    position: Option<usize>,
    sublibrary: Option<usize>,
}

impl AnnotationColumns {
    /// `interpretation` is a result of `infer_columns`, so it has a guide id or a sequence column.
    pub fn from_interpretation(interpretation: &TableInterpretation) -> Self {
        let find_column = |role| interpretation.iter_indices(role).next();
        let sequence = find_column(ColumnRole::Sequence);
        let control = find_column(ColumnRole::ControlFlag);
        let guide =
            find_column(ColumnRole::GuideId).or(sequence).expect("`infer_columns` requires an id or a sequence");
        Self {
            guide,
            // A configured id column may contain the sequences.
            sequence: sequence.or_else(|| {
                interpretation.columns[guide].first_values.iter().all(|value| is_sequence(value)).then_some(guide)
            }),
            second_sequence: find_column(ColumnRole::SecondSequence),
            target: find_column(ColumnRole::Target),
            control,
            has_categories: control
                .is_some_and(|index| interpretation.columns[index].evidence == ColumnEvidence::Values),
            chromosome: find_column(ColumnRole::Chromosome),
            position: find_column(ColumnRole::Position),
            sublibrary: find_column(ColumnRole::Sublibrary),
        }
    }

    /// Reads one guide from each of `row_indices`.
    pub fn read_annotation(&self, table: &InputTable, row_indices: &[usize]) -> Result<Annotation, Diagnostic> {
        if let Some(&row_index) = row_indices.iter().find(|&&index| table.get_cell(index, self.guide).is_empty()) {
            return Err(table.build_cell_error(row_index, self.guide, AnnotationDiagnostic::MissingGuideId));
        }
        let Self {
            guide,
            sequence,
            second_sequence,
            target,
            control,
            has_categories,
            chromosome,
            position,
            sublibrary,
        } = *self;
        for column_index in [Some(guide), sequence, second_sequence, target, control, chromosome, position, sublibrary]
            .into_iter()
            .flatten()
        {
            table.check_column_encoding(column_index)?;
        }
        let iter_cells = |column_index| row_indices.iter().map(move |&index| table.get_cell(index, column_index));
        let read_labels = |column_index| iter_cells(column_index).map(blank_missing_label).collect();
        let read_sequence = |row_index: usize, column_index: usize| {
            let mut bases = table.get_cell(row_index, column_index).to_owned();
            if let Some(second_spacer) = table.get_value(row_index, second_sequence) {
                bases.push(SPACER_SEPARATOR);
                bases.push_str(second_spacer);
            }
            bases.make_ascii_uppercase();
            bases
        };
        let read_sequences =
            |column_index| row_indices.iter().map(|&index| read_sequence(index, column_index)).collect();
        // Without an id column, only both spacers together identify a construct.
        let has_construct_ids = second_sequence.is_some() && sequence == Some(guide);
        Ok(Annotation {
            ids: if has_construct_ids { read_sequences(guide) } else { iter_cells(guide).collect() },
            sequences: sequence.map(read_sequences),
            targets: self.target.map(read_labels),
            is_control: control
                .filter(|_| !has_categories)
                .map(|index| read_booleans(table, index, row_indices))
                .transpose()?,
            has_control_label: control
                .filter(|_| has_categories)
                .map(|index| iter_cells(index).map(|cell| matches_alias(cell, aliases::CONTROL_LABELS)).collect()),
            positions: self.position.map(|index| self.read_positions(table, index, row_indices)).transpose()?,
            sublibraries: self.sublibrary.map(read_labels),
            merged_copies: MergedCopies::new(),
        })
    }

    fn read_positions(
        &self,
        table: &InputTable,
        column_index: usize,
        row_indices: &[usize],
    ) -> Result<GuidePositions, Diagnostic> {
        if !table.is_numeric_column(column_index) {
            let parse_cell = |&row_index: &usize| {
                let build_error =
                    || table.build_cell_error(row_index, column_index, AnnotationDiagnostic::InvalidPosition);
                let cell = table.get_value(row_index, Some(column_index));
                cell.map(|cell| parse_coordinate(cell).ok_or_else(build_error)).transpose()
            };
            return row_indices.iter().map(parse_cell).collect();
        }
        let coordinates = table.parse_numbers(column_index, Quantity::Coordinate)?;
        let read_position = |&row_index: &usize| {
            let name = if self.chromosome.is_some() {
                table.get_value(row_index, self.chromosome)?
            } else {
                DEFAULT_CHROMOSOME
            };
            (!coordinates[row_index].is_nan()).then(|| (name, coordinates[row_index] as u32))
        };
        Ok(row_indices.iter().map(read_position).collect())
    }
}

/// Returns "" for the missing-value markers of R and Excel. Other markers are kept: `nan` and `Null` are gene names.
fn blank_missing_label(cell: &str) -> &str {
    if matches!(cell, "NA" | "N/A" | "#N/A") { "" } else { cell }
}

fn read_booleans(table: &InputTable, column_index: usize, row_indices: &[usize]) -> Result<Vec<bool>, Diagnostic> {
    let read_boolean = |&row_index: &usize| {
        parse_boolean(table.get_cell(row_index, column_index))
            .ok_or_else(|| table.build_cell_error(row_index, column_index, AnnotationDiagnostic::InvalidBoolean))
    };
    row_indices.iter().map(read_boolean).collect()
}

/// Accepts the localized spellings that spreadsheets write. A missing value is false.
fn parse_boolean(cell: &str) -> Option<bool> {
    const FALSE_WORDS: &[&str] = &["false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso", "targeting"];
    const TRUE_WORDS: &[&str] = &["true", "t", "yes", "y", "1", "1.0", "x", "wahr", "vrai", "verdadero", "control"];
    let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    if is_one_of(FALSE_WORDS) || is_missing(cell) { Some(false) } else { is_one_of(TRUE_WORDS).then_some(true) }
}
