//! Encodes a proposed design as `samples.tsv`, `bins.tsv` and `design.tsv`.

use crate::model::text::escape_formula;
use crate::project::design::{DesignRow, DesignTable};
use crate::project::proposal::{
    GrowthProposal, GrowthSample, ProposedBin, ProposedDesign, SortingProposal, SortingSample,
};
use crate::project::table::encode_tsv;

/// Encodes a tab-separated table, with every cell that a spreadsheet would evaluate escaped.
fn encode_table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
    let escape_row = |row: Vec<String>| row.into_iter().map(|cell| escape_formula(&cell).into_owned());
    let header = header.iter().map(|&name| name.to_owned()).collect();
    encode_tsv([header].into_iter().chain(rows).map(escape_row))
}

/// Returns the content of `samples.tsv`.
pub fn encode_sample_sheet(design: &ProposedDesign) -> Vec<u8> {
    match design {
        ProposedDesign::Growth(growth) => {
            let rows = growth.samples.iter().cloned().map(|GrowthSample { name, condition, replicate }| {
                vec![name, condition, replicate.unwrap_or_default()]
            });
            encode_table(&["sample", "condition", "replicate"], rows)
        }
        ProposedDesign::Sorting(sorting) => {
            let rows = sorting.samples.iter().cloned().map(|SortingSample { name, screens, replicate, bin }| {
                vec![name, screens.join(","), replicate.unwrap_or_default(), bin.unwrap_or_default()]
            });
            encode_table(&["sample", "screen", "replicate", "bin"], rows)
        }
    }
}

/// Returns the content of `bins.tsv`, in which unknown quantiles are empty cells.
pub fn encode_bin_table(sorting: &SortingProposal) -> Vec<u8> {
    let build_row = |bin: &ProposedBin| {
        let [start, end] = bin.quantiles.map_or_default(|quantiles| quantiles.map(|quantile| quantile.to_string()));
        vec![bin.name.clone(), start, end]
    };
    encode_table(&["Bin", "binStartQ", "binEndQ"], sorting.bins.iter().map(build_row))
}

/// Returns the content of `design.tsv`, or `None` if the baseline is unknown or is the only condition.
pub fn encode_design_table(growth: &GrowthProposal) -> Option<Vec<u8>> {
    let samples: Vec<(&str, &str)> =
        growth.samples.iter().map(|sample| (sample.name.as_str(), sample.condition.as_str())).collect();
    let is_baseline = |condition: &str| growth.baseline_conditions.iter().any(|name| name == condition);
    let DesignTable { column_names, rows, .. } = DesignTable::from_conditions("", &samples, is_baseline);
    if growth.baseline_conditions.is_empty() || column_names.len() == 1 {
        return None;
    }
    let build_row = |row: DesignRow| {
        [row.sample_name, "1".to_owned()].into_iter().chain(row.values.iter().map(f64::to_string)).collect()
    };
    let header: Vec<&str> = ["Samples"].into_iter().chain(column_names.iter().map(String::as_str)).collect();
    Some(encode_table(&header, rows.into_iter().map(build_row)))
}
