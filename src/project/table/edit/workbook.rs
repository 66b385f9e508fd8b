//! Edits cells in one sheet of an `.xlsx` workbook (ECMA-376), and copies every other part of the archive.
//!
//! A removed row is cleared, not deleted. No cell moves, so the references in formulas, comments and charts stay valid.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};

use html_escape::encode_text;
use roxmltree::{Document, Node};
use rust_xlsxwriter::utility::{column_name_to_number, column_number_to_name};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::cell_edit::{CellEdit, EditError};
use crate::project::table::input_table::InputTable;

/// A part is parsed as a tree, which needs several times its size in memory.
const MAX_PART_BYTE_COUNT: u64 = 64 << 20;

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;
/// New values by 0-based column index. An empty value clears the cell.
type RowValues<'a> = BTreeMap<u16, &'a str>;

/// Applies `edit` to the sheet `sheet_name`, which `table` was read from.
pub(super) fn edit_sheet(
    bytes: &[u8],
    sheet_name: &str,
    table: &InputTable,
    edit: &CellEdit,
) -> Result<Vec<u8>, EditError> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let sheet_path = find_sheet_path(&mut archive, sheet_name)?;
    let sheet_xml = set_cells(&read_part(&mut archive, &sheet_path)?, &list_new_values(table, edit))?;
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index)?;
        if part.name()? == sheet_path {
            writer.start_file(&sheet_path, SimpleFileOptions::default())?;
            writer.write_all(sheet_xml.as_bytes())?;
        } else {
            writer.raw_copy_file(part)?;
        }
    }
    Ok(writer.finish()?.into_inner())
}

/// Returns the new values by 1-based row number.
fn list_new_values<'a>(table: &InputTable, edit: &'a CellEdit) -> BTreeMap<u64, RowValues<'a>> {
    let index_cells = |cells: &'a [String]| (0..).zip(cells.iter().map(String::as_str));
    let mut values = BTreeMap::new();
    values.insert(table.get_header_line(), index_cells(&edit.header).skip(table.get_header().len()).collect());
    for &row_index in edit.removed_rows {
        values.insert(
            table.get_line(row_index),
            (0..table.get_row_width(row_index) as u16).map(|index| (index, "")).collect(),
        );
    }
    for (&row_index, cells) in &edit.changed_rows {
        let is_changed = |&(index, value): &(u16, &str)| value != table.get_cell(row_index, index.into());
        values.insert(table.get_line(row_index), index_cells(cells).filter(is_changed).collect());
    }
    for (row_number, cells) in (table.grid.get_line(table.grid.len() - 1) + 1..).zip(&edit.appended_rows) {
        values.insert(row_number, index_cells(cells).filter(|(_, value)| !value.is_empty()).collect());
    }
    values
}

fn read_part(archive: &mut Archive, path: &str) -> Result<String, EditError> {
    let mut xml = String::new();
    if archive.by_name(path)?.take(MAX_PART_BYTE_COUNT + 1).read_to_string(&mut xml)? as u64 > MAX_PART_BYTE_COUNT {
        return Err(EditError::PartTooLarge { part: path.to_owned(), max_byte_count: MAX_PART_BYTE_COUNT });
    }
    Ok(xml)
}

fn is_element(node: &Node, local_name: &str) -> bool {
    node.tag_name().name() == local_name
}

/// Returns the attribute `result_name` of the first element whose attribute `key_name` is `key`.
fn look_up_attribute(xml: &str, (key_name, key): (&str, &str), result_name: &str) -> Result<String, EditError> {
    let document = Document::parse(xml)?;
    let mut matches = document.descendants().filter(|node| node.attribute(key_name) == Some(key));
    let result = matches.find_map(|node| node.attributes().find(|attribute| attribute.name() == result_name));
    let part = format!("element with {key_name}=\"{key}\"");
    result.map(|attribute| attribute.value().to_owned()).ok_or(EditError::MissingPart { part })
}

fn find_sheet_path(archive: &mut Archive, sheet_name: &str) -> Result<String, EditError> {
    let id = look_up_attribute(&read_part(archive, "xl/workbook.xml")?, ("name", sheet_name), "id")?;
    let target = look_up_attribute(&read_part(archive, "xl/_rels/workbook.xml.rels")?, ("Id", &id), "Target")?;
    Ok(target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), str::to_owned))
}

/// Returns the children of `parent` named `local_name` by position. Without an `r` attribute, a child follows its
/// predecessor.
fn index_children<'a>(
    parent: Node<'a, 'a>,
    local_name: &str,
    first_position: u64,
    parse_reference: impl Fn(&str) -> Option<u64>,
) -> BTreeMap<u64, Node<'a, 'a>> {
    let mut next_position = first_position;
    let index_child = |child: Node<'a, 'a>| {
        let position = child.attribute("r").and_then(&parse_reference).unwrap_or(next_position);
        next_position = position.saturating_add(1);
        (position, child)
    };
    parent.children().filter(|child| is_element(child, local_name)).map(index_child).collect()
}

/// Returns the 0-based column index of a reference such as `AB12`.
fn parse_column_index(reference: &str) -> Option<u64> {
    let letters = reference.trim_end_matches(|character: char| character.is_ascii_digit());
    let is_valid = (1..=3).contains(&letters.len()) && letters.bytes().all(|byte| byte.is_ascii_uppercase());
    is_valid.then(|| column_name_to_number(letters).into())
}

fn get_source<'a>(node: Node<'a, 'a>) -> &'a str {
    &node.document().input_text()[node.range()]
}

fn set_cells(xml: &str, values: &BTreeMap<u64, RowValues>) -> Result<String, EditError> {
    let document = Document::parse(xml)?;
    let find_section = |local_name| document.root_element().children().find(|node| is_element(node, local_name));
    let sheet_data = find_section("sheetData").ok_or(EditError::MissingPart { part: "sheetData".to_owned() })?;
    // The namespace prefix with its colon, or "".
    let prefix = get_source(sheet_data)[1..].split_once("sheetData").unwrap_or_default().0;
    let original_rows = index_children(sheet_data, "row", 1, |reference| reference.parse().ok());
    let mut rows: BTreeMap<u64, String> =
        original_rows.iter().map(|(&row_number, &row)| (row_number, get_source(row).to_owned())).collect();
    for (&row_number, row_values) in values.iter().filter(|(_, row_values)| !row_values.is_empty()) {
        rows.insert(row_number, format_row(original_rows.get(&row_number).copied(), row_number, row_values, prefix)?);
    }
    let mut edited = xml.to_owned();
    let rows: String = rows.into_values().collect();
    edited.replace_range(sheet_data.range(), &format!("<{prefix}sheetData>{rows}</{prefix}sheetData>"));
    // The optional `dimension` precedes `sheetData`. Some readers ignore the cells outside its range.
    if let Some(dimension) = find_section("dimension").filter(|node| node.range().end <= sheet_data.range().start) {
        edited.replace_range(dimension.range(), "");
    }
    Ok(edited)
}

fn format_row(original: Option<Node>, row_number: u64, values: &RowValues, prefix: &str) -> Result<String, EditError> {
    let original_cells = original.map_or_default(|row| index_children(row, "c", 0, parse_column_index));
    let mut cells: BTreeMap<u64, String> =
        original_cells.iter().map(|(&column_index, &cell)| (column_index, get_source(cell).to_owned())).collect();
    for (&column_index, value) in values {
        let reference = format!("{}{row_number}", column_number_to_name(column_index));
        let original_cell = original_cells.get(&column_index.into());
        // Other cells may share the formula, and the calculation chain refers to it.
        if original_cell.is_some_and(|cell| cell.children().any(|child| is_element(&child, "f"))) {
            return Err(EditError::Formula { reference });
        }
        let style_index = original_cell.and_then(|cell| cell.attribute("s")?.parse::<u32>().ok());
        let style = style_index.map_or_default(|index| format!(" s=\"{index}\""));
        let cell = if value.is_empty() {
            format!("<{prefix}c r=\"{reference}\"{style}/>")
        } else {
            let text = format!("<{prefix}is><{prefix}t>{}</{prefix}t></{prefix}is>", encode_text(value));
            format!("<{prefix}c r=\"{reference}\"{style} t=\"inlineStr\">{text}</{prefix}c>")
        };
        cells.insert(column_index.into(), cell);
    }
    let mut row = format!("<{prefix}row r=\"{row_number}\"");
    if let Some(original) = original {
        // The optional `spans` lists the row's columns, which may have changed.
        for attribute in original.attributes().filter(|attribute| !matches!(attribute.name(), "r" | "spans")) {
            row.extend([" ", &original.document().input_text()[attribute.range()]]);
        }
    }
    row.push('>');
    row.extend(cells.into_values());
    row.extend(original.iter().flat_map(Node::children).filter(|child| !is_element(child, "c")).map(get_source));
    Ok(format!("{row}</{prefix}row>"))
}
