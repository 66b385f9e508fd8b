//! The QC table as MultiQC custom content.

use serde_json::{Map, Value, json};

use super::markup::escape_markup;
use super::tsv::iter_exported_columns;
use crate::view::table::{Cell, Column, ColumnFormat, ViewTable};

/// Renders `qc_table`, whose first column holds the sample names. MultiQC inserts names and cells into its page
/// unescaped, so they are escaped here.
pub fn render_custom_content(qc_table: &ViewTable, is_provisional: bool) -> String {
    let metric_columns: Vec<&Column> = iter_exported_columns(qc_table).skip(1).collect();
    let headers: Map<_, _> =
        metric_columns.iter().map(|column| (column.name.clone(), describe_column(column))).collect();
    let mut data = Map::new();
    for row in 0..qc_table.source_row_count {
        let cells =
            metric_columns.iter().filter_map(|column| Some((column.name.clone(), convert_cell(column.get_cell(row))?)));
        data.insert(escape_markup(&qc_table.columns[0].get_text(row)), Value::Object(cells.collect()));
    }
    let description = if is_provisional {
        "Provisional quality of each sample: reads were still arriving."
    } else {
        "The quality of each sample of a CRISPR screen."
    };
    let content = json!({
        "id": "guidewatch",
        "section_name": "guidewatch",
        "description": description,
        "plot_type": "table",
        "pconfig": { "id": "guidewatch_samples", "title": "guidewatch: samples" },
        "headers": headers,
        "data": data,
    });
    format!("{content:#}\n")
}

fn describe_column(column: &Column) -> Value {
    let python_format = if column.format == ColumnFormat::Integer { "{:,.0f}" } else { "{:,.3f}" };
    json!({ "title": column.name, "description": column.help, "format": python_format })
}

/// Returns `None` for a missing value, which JSON cannot represent as a number.
fn convert_cell(cell: Cell) -> Option<Value> {
    match cell {
        Cell::Text(text) => Some(escape_markup(&text).into()),
        Cell::Number(value) if value.is_finite() => Some(value.into()),
        Cell::Number(_) | Cell::Values(_) => None,
    }
}
