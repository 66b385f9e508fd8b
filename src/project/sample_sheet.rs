//! Parses the `samples` table.

use indexmap::{IndexMap, IndexSet};
use unicode_normalization::UnicodeNormalization;

use super::aliases;
use super::sheet_formats::{
    PCR_REPLICATE, find_experiment_key_column, find_replicate_map_columns, list_replicate_key_columns,
};
use super::table::{Aliases, CellValue, FileContent, InputTable, matches_alias};
use super::time_points::apply_time_points;
use crate::model::Diagnostic;
use crate::model::text::quote_value;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum SampleSheetError {
    #[error("{0} is not a sample name")]
    #[diagnostic(code(samples::missing_name), help("Name the sample, or remove the row"))]
    MissingName(CellValue),

    #[error("{label} is spelled {} above", quote_value(.earlier_spelling))]
    #[diagnostic(
        code(samples::inconsistent_label),
        help("Use one spelling, or labels that differ in more than letter case")
    )]
    InconsistentLabel { label: CellValue, earlier_spelling: String },
}

/// The role of one sample in the screen.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SampleRow {
    /// The 1-based line number, or 0 if the row was inferred from the count table.
    pub line: u64,
    pub name: String,
    /// Each is a file, a directory or the sample part of a file name.
    pub fastq_patterns: Vec<String>,
    /// The items of the `barcode` cell. They are validated only if the sample is in a pool.
    pub barcodes: Vec<String>,
    pub index2: Option<String>,
    /// Empty means the default screen or, for an unsorted sample, every screen.
    pub screens: Vec<String>,
    /// If several columns form the name of the screen, their cells.
    pub screen_labels: Vec<String>,
    pub replicate: Option<String>,
    pub bin: Option<String>,
    pub condition: Option<String>,
    /// In a JACKS replicate map, the condition that `condition` is compared with.
    pub control_condition: Option<String>,
    /// Whether the row is from a Flow-FISH sheet, in which the samples of one bin are PCR replicates.
    pub is_flow_fish: bool,
}

impl SampleRow {
    /// Returns the row's bin. In a Flow-FISH sheet, `All` is unsorted and `Neg` is no bin, unless `is_sorted_bin`.
    pub fn resolve_bin(&self, is_sorted_bin: impl Fn(&str) -> bool) -> Option<String> {
        let bin = self.bin.as_deref()?;
        match bin.to_ascii_lowercase().as_str() {
            _ if !self.is_flow_fish || is_sorted_bin(bin) => Some(bin.to_owned()),
            "all" => Some("unsorted".to_owned()),
            "neg" => None,
            _ => Some(bin.to_owned()),
        }
    }
}

/// The parsed `samples` table.
#[derive(Debug)]
pub struct SampleSheet {
    pub file: String,
    pub rows: Vec<SampleRow>,
}

impl SampleSheet {
    /// Returns `error` with the file and line of `row`.
    pub(super) fn build_row_error(&self, row: &SampleRow, error: impl Into<Diagnostic>) -> Diagnostic {
        error.into().in_file(&self.file).at_line(row.line)
    }
}

/// The columns that identify the header row.
pub(super) const KNOWN_COLUMNS: [Aliases; 6] =
    [aliases::FASTQ, aliases::SCREEN, aliases::REPLICATE, aliases::BIN, aliases::CONDITION, aliases::SAMPLE];

/// The column index of each field of a [`SampleRow`].
pub(super) struct SheetColumns {
    pub name: usize,
    fastq: [Option<usize>; 2],
    barcode: Option<usize>,
    index2: Option<usize>,
    pub screen: Option<usize>,
    /// Their values together are the replicate label.
    pub replicates: Vec<usize>,
    pub bin: Option<usize>,
    pub condition: Option<usize>,
    control: Option<usize>,
    is_flow_fish: bool,
}

impl SheetColumns {
    pub fn find_columns(table: &InputTable) -> Result<Self, Diagnostic> {
        let mut columns = Self {
            name: table.require_column("sample", aliases::SAMPLE)?,
            fastq: [table.find_column(aliases::FASTQ)?, table.find_column(aliases::SECOND_FASTQ)?],
            barcode: table.find_column(aliases::BARCODE)?,
            index2: table.find_column(aliases::SECOND_INDEX)?,
            screen: table.find_column(aliases::SCREEN)?,
            replicates: Vec::from_iter(table.find_column(aliases::REPLICATE)?),
            bin: table.find_column(aliases::BIN)?,
            condition: table.find_column(aliases::CONDITION)?,
            control: None,
            is_flow_fish: false,
        };
        if let Some(map) = find_replicate_map_columns(table)? {
            (columns.name, columns.condition, columns.control) = (map.name, Some(map.condition), map.control);
            columns.replicates.clear();
        }
        if let Some((bin_column, pcr_column)) = columns.bin.zip(table.find_column(PCR_REPLICATE)?) {
            columns.is_flow_fish = true;
            if columns.replicates.is_empty() {
                columns.replicates = list_replicate_key_columns(table, pcr_column);
            }
            let key_columns: Vec<usize> = columns.replicates.iter().copied().chain([pcr_column]).collect();
            if columns.screen.is_none() {
                columns.screen = find_experiment_key_column(table, [columns.name, bin_column], &key_columns)?;
            }
        }
        Ok(columns)
    }

    /// Returns one entry per row of `table`.
    pub fn read_rows(&self, table: &InputTable) -> Result<Vec<SampleRow>, Diagnostic> {
        let mut conditions: Vec<Option<String>> =
            (0..table.len()).map(|row_index| table.get_value(row_index, self.condition).map(str::to_owned)).collect();
        // A column named `condition`, or the `Sample` column of a replicate map, is complete.
        let is_treatment_column = |index: usize| matches_alias(&table.get_header()[index], &["treatment"]);
        if self.bin.is_none() && self.condition.is_none_or(is_treatment_column) {
            apply_time_points(table, self.condition, &mut conditions)?;
        }

        let mut rows = Vec::new();
        for (row_index, condition) in conditions.into_iter().enumerate() {
            let name = table.get_cell(row_index, self.name).to_owned();
            if name.is_empty() {
                return Err(table.build_cell_error(row_index, self.name, SampleSheetError::MissingName));
            }
            let read_value = |column_index| table.get_value(row_index, column_index).map(str::to_owned);
            let read_list = |column_index| -> Vec<String> {
                let items = table.get_value(row_index, column_index).unwrap_or_default().split([',', ';']);
                items.map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
            };
            let replicate_keys: Vec<String> =
                self.replicates.iter().filter_map(|&index| read_value(Some(index))).collect();
            rows.push(SampleRow {
                line: table.get_line(row_index),
                name,
                fastq_patterns: self.fastq.map(read_list).concat(),
                barcodes: read_list(self.barcode),
                index2: read_value(self.index2),
                screens: read_list(self.screen),
                screen_labels: Vec::new(),
                replicate: (!replicate_keys.is_empty()).then(|| replicate_keys.join("_")),
                bin: read_value(self.bin),
                condition,
                control_condition: read_value(self.control),
                is_flow_fish: self.is_flow_fish,
            });
        }
        if !self.is_flow_fish && has_bin_with_several_conditions(&rows) {
            append_conditions_to_screens(&mut rows);
        }
        Ok(rows)
    }
}

/// Parses the `samples` table, in which only the `sample` column is required.
pub fn read_sample_sheet(content: FileContent) -> Result<SampleSheet, Diagnostic> {
    let table = InputTable::read(content, &KNOWN_COLUMNS)?;
    let columns = SheetColumns::find_columns(&table)?;
    for &column_index in columns.screen.iter().chain(&columns.replicates).chain(&columns.condition) {
        check_label_spellings(&table, column_index)?;
    }
    Ok(SampleSheet { file: content.name.to_owned(), rows: columns.read_rows(&table)? })
}

/// Returns whether two rows have the same screens, replicate and bin, and different conditions.
fn has_bin_with_several_conditions(rows: &[SampleRow]) -> bool {
    let mut conditions = foldhash::HashMap::default();
    rows.iter().filter(|row| row.bin.is_some() && row.condition.is_some()).any(|row| {
        *conditions.entry((&row.screens, &row.replicate, &row.bin)).or_insert(&row.condition) != &row.condition
    })
}

/// Appends each condition that has several bins to the screens of its rows. A sample with another condition, such as
/// an unsorted sample that the conditions share, applies to each of the new screens that its own screens give.
fn append_conditions_to_screens(rows: &mut [SampleRow]) {
    let mut bins_by_condition: IndexMap<String, IndexSet<String>> = IndexMap::new();
    for (condition, bin) in rows.iter().filter_map(|row| row.condition.clone().zip(row.bin.clone())) {
        bins_by_condition.entry(condition).or_default().insert(bin);
    }
    bins_by_condition.retain(|_, bins| bins.len() > 1);
    let join_labels = |screens: &[String], condition: &String| {
        Vec::from_iter(screens.iter().map(|screen| format!("{screen}_{condition}")))
    };
    for row in rows.iter_mut().filter(|_| bins_by_condition.len() > 1) {
        match row.condition.as_ref().filter(|condition| bins_by_condition.contains_key(*condition)) {
            Some(condition) if row.screens.is_empty() => row.screens = vec![condition.clone()],
            Some(condition) => {
                row.screen_labels = row.screens.iter().chain([condition]).cloned().collect();
                row.screens = join_labels(&row.screens, condition);
            }
            None => row.screens = bins_by_condition.keys().flat_map(|name| join_labels(&row.screens, name)).collect(),
        }
    }
}

/// Rejects labels that differ only in letter case, Unicode normalization or trailing periods. `drug` and `Drug.` are
/// more likely a typing error than two groups.
fn check_label_spellings(table: &InputTable, column_index: usize) -> Result<(), Diagnostic> {
    let mut spellings = foldhash::HashMap::default();
    for (row_index, cell) in table.iter_column(column_index).enumerate() {
        let key = cell.nfkc().collect::<String>().to_lowercase().trim_end_matches('.').to_owned();
        let first_spelling = *spellings.entry(key).or_insert(cell);
        if first_spelling != cell {
            let earlier_spelling = first_spelling.to_owned();
            let build_error = |label| SampleSheetError::InconsistentLabel { label, earlier_spelling };
            return Err(table.build_cell_error(row_index, column_index, build_error));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_lists_and_joins_both_fastq_columns() {
        let text = "sample\tfastq_1\tfastq_2\tscreen\tbin\na\tx.fq; y.fq\tz.fq\ts1,s2\tNA\n";
        let row = read_sample_sheet(FileContent::from_text(text)).unwrap().rows.remove(0);
        assert_eq!(row.fastq_patterns, ["x.fq", "y.fq", "z.fq"]);
        assert_eq!((row.screens.len(), row.bin, row.line), (2, None, 2));
    }

    #[test]
    fn a_condition_separates_sorts_that_share_bins() {
        let list_screens = |text: &str| {
            let rows = read_sample_sheet(FileContent::from_text(text)).unwrap().rows;
            Vec::from_iter(rows.iter().map(|row| row.screens.join("+"))).join(" ")
        };
        let rows = "a,IFN,low,s\nb,IFN,high,s\nc,mock,low,s\nd,mock,high,s\ne,,input,s\nf,,input,\n";
        assert_eq!(list_screens(&format!("sample,condition,bin,note\n{rows}")), "IFN IFN mock mock  ");
        let expected = "s_IFN s_IFN s_mock s_mock s_IFN+s_mock ";
        assert_eq!(list_screens(&format!("sample,condition,bin,screen\n{rows}")), expected);
        assert_eq!(list_screens("sample,condition,bin\na,IFN,low\nb,IFN,high\n"), " ");
    }

    #[test]
    fn time_points_of_one_treatment_are_separate_conditions() {
        for (text, expected) in [
            ("sample,timepoint\na,0\nb,T14\n", "T0 T14"),
            ("sample,day,treatment\na,0,DMSO\nb,7,DMSO\nc,7,drug\nd,,plasmid\n", "day0 DMSO_day7 drug_day7 plasmid"),
            ("sample,day,treatment\na,0,plasmid\nb,7,DMSO\nc,7,drug\n", "plasmid DMSO drug"),
            ("sample,day,condition\na,13,drug\nb,14,drug\n", "drug drug"),
        ] {
            let rows = read_sample_sheet(FileContent::from_text(text)).unwrap().rows;
            assert_eq!(Vec::from_iter(rows.into_iter().filter_map(|row| row.condition)).join(" "), expected);
        }
    }

    #[test]
    fn reads_a_jacks_replicate_map() {
        let read_first_row = |text| read_sample_sheet(FileContent::from_text(text)).unwrap().rows.remove(0);
        let row = read_first_row("Replicate,Sample\nc1,CTRL\nc2,CTRL\nh1,HL60\n");
        assert_eq!((row.name.as_str(), row.condition.as_deref(), row.replicate), ("c1", Some("CTRL"), None));
        assert_eq!(read_first_row("sample,replicate\na,1\nb,2\n").name, "a");
    }

    #[test]
    fn reads_the_keys_of_a_flow_fish_sheet() {
        let text = "SampleID,Index,CellLine,BioRep,FlowFISHRep,PCRRep,Bin,fastqR1\n\
                    s1,AA,K562,1,2,1,A,s1.fq\ns2,AC,K562,1,2,1,All,s2.fq\n\
                    s3,AG,THP1,1,2,1,A,s3.fq\ns4,AT,THP1,1,2,1,B,s4.fq\ns5,CA,,,,1,Neg,s5.fq\n";
        let rows = read_sample_sheet(FileContent::from_text(text)).unwrap().rows;
        assert_eq!([rows[2].screens.concat(), rows[2].fastq_patterns.concat()], ["THP1", "s3.fq"]);
        assert_eq!(rows[2].replicate.as_deref(), Some("1_2"));
        let bins: Vec<String> = rows.iter().filter_map(|row| row.resolve_bin(|_| false)).collect();
        assert_eq!(bins, ["A", "unsorted", "A", "B"]);
        assert_eq!(rows[4].resolve_bin(|_| true).as_deref(), Some("Neg"));
    }

    #[test]
    fn rejects_invalid_sheets() {
        for (text, expected_code) in [
            ("SampleID,Bin,PCRRep\na,A,1\nb,A,1\n", "samples::ambiguous_experiment"),
            ("id,condition\na,drug\n", "table::missing_column"),
            ("sample,condition\n,drug\n", "samples::missing_name"),
            ("sample,condition\na,drug\nb,Drug.\n", "samples::inconsistent_label"),
        ] {
            assert_eq!(read_sample_sheet(FileContent::from_text(text)).unwrap_err().code, expected_code, "{text}");
        }
    }
}
