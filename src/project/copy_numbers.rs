//! Parses the `cnv` table and matches its cell lines to the design columns.

use super::aliases;
use super::table::{FileContent, InputTable, Quantity};
use super::value_lookup::look_up_values;
use crate::model::settings::MleSettings;
use crate::model::settings::SettingKey;
use crate::model::text::{NameList, normalize_keyword, quote_value};
use crate::model::{DesignMatrix, Diagnostic, Diagnostics, Guides};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum CopyNumberDiagnostic {
    #[error("there is no cell line {}", quote_value(.name))]
    #[diagnostic(code(copy_numbers::unknown_cell_line), help("Use one of {cell_lines}"))]
    UnknownCellLine { name: String, cell_lines: NameList },

    #[error("no gene of this table is in the screen")]
    #[diagnostic(code(copy_numbers::no_matching_genes), help("Use the gene names of the count table"))]
    NoMatchingGenes,

    #[error("none of the cell lines {cell_lines} is a column of the design")]
    #[diagnostic(
        code(copy_numbers::no_matching_cell_line),
        help("Select one with `cell_line` under [mle], or with --cell-line")
    )]
    NoMatchingCellLine { cell_lines: NameList },

    #[error("no copy number correction applies to {column_names}, because no cell line has that name")]
    #[diagnostic(code(copy_numbers::uncorrected_columns), severity(Advice))]
    UncorrectedColumns { column_names: NameList },
}

/// Log2 copy numbers, with one row per gene and one column per cell line. Only the columns in use are parsed.
#[derive(Debug)]
pub struct CopyNumberTable(InputTable);

/// Reads the `cnv` table. Its values are validated when it is matched to a design.
pub fn read_copy_numbers(content: FileContent) -> Result<CopyNumberTable, Diagnostic> {
    InputTable::read(content, &[aliases::TARGET]).map(CopyNumberTable)
}

impl CopyNumberTable {
    /// Returns each target's linear copy number in `cell_line`, or NaN.
    pub fn select_cell_line(&self, cell_line: &str, guides: &Guides) -> Result<Vec<f64>, Diagnostic> {
        let column_names = vec![cell_line.to_owned()];
        let design = DesignMatrix { column_names, sample_indices: Vec::new(), rows: Vec::new(), contrasts: Vec::new() };
        let settings = MleSettings { cell_line: Some(cell_line.to_owned()), ..MleSettings::default() };
        let columns = self.match_to_design(&design, &settings, guides, &mut Diagnostics::default())?;
        Ok(columns.into_iter().flatten().flatten().collect())
    }

    /// Returns each target's linear copy number per design column. A column uses the cell line with its own name, or
    /// else `settings.cell_line`, or else is `None`. With `settings.overrides_cell_lines`, its own name is ignored.
    pub(super) fn match_to_design(
        &self,
        design: &DesignMatrix,
        settings: &MleSettings,
        guides: &Guides,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Option<Vec<f64>>>, Diagnostic> {
        let table = &self.0;
        let gene_column = table.find_column(aliases::TARGET)?.unwrap_or_else(|| table.count_row_number_columns());
        table.check_column_encoding(gene_column)?;
        let list_cell_lines = || -> NameList {
            (0..table.count_columns())
                .filter(|&index| index != gene_column)
                .map(|index| &table.get_header()[index])
                .collect()
        };
        let find_cell_line = |name: &str| table.find_column(&[&normalize_keyword(name)]);
        let require_cell_line = |name: &str| {
            find_cell_line(name)?.ok_or_else(|| {
                let error =
                    CopyNumberDiagnostic::UnknownCellLine { name: name.to_owned(), cell_lines: list_cell_lines() };
                table.build_header_error(error).with_setting(SettingKey::new("mle", "cell_line"))
            })
        };
        let default_column = settings.cell_line.as_deref().map(require_cell_line).transpose()?;

        let (mut copy_numbers, mut uncorrected_names) = (Vec::new(), Vec::new());
        for name in &design.column_names {
            let named_column = if settings.overrides_cell_lines { None } else { find_cell_line(name)? };
            let Some(column_index) = named_column.or(default_column) else {
                uncorrected_names.push(name);
                copy_numbers.push(None);
                continue;
            };
            let values = table.parse_numbers(column_index, Quantity::Real)?;
            let log2_values = look_up_values(table.iter_column(gene_column), &values, &guides.targets.names)
                .ok_or_else(|| table.build_header_error(CopyNumberDiagnostic::NoMatchingGenes))?;
            copy_numbers.push(Some(log2_values.into_iter().map(f64::exp2).collect()));
        }
        if uncorrected_names.len() == design.column_names.len() {
            return Err(
                table.build_header_error(CopyNumberDiagnostic::NoMatchingCellLine { cell_lines: list_cell_lines() })
            );
        }
        if !uncorrected_names.is_empty() {
            let notice =
                CopyNumberDiagnostic::UncorrectedColumns { column_names: uncorrected_names.into_iter().collect() };
            diagnostics.push(Diagnostic::from(notice).in_file(table.get_file_name()));
        }
        Ok(copy_numbers)
    }
}
