use std::io::{Cursor, Read};

use proptest::prelude::*;
use rust_xlsxwriter::{Format, Workbook};

use super::{Column, EditableTable, NewRow, Presence};
use crate::model::Diagnostic;
use crate::project::table::FileContent;

const KEY: Column = Column { name: "key", aliases: &["key"], presence: Presence::Required };
const VALUE: Column = Column { name: "value", aliases: &["value"], presence: Presence::Required };
const NOTE: Column = Column { name: "note", aliases: &["note"], presence: Presence::OnDemand };
const COLUMNS: &[Column] = &[KEY, VALUE, NOTE];

fn build_row(values: &[&str]) -> NewRow {
    COLUMNS.iter().zip(values).map(|(column, value)| (*column, (*value).to_owned())).collect()
}

fn edit_bytes(name: &str, bytes: &[u8], removed_rows: &[usize], new_row: &[&str]) -> Result<Vec<u8>, Diagnostic> {
    let new_rows = if new_row.is_empty() { Vec::new() } else { vec![build_row(new_row)] };
    EditableTable::read(FileContent::new(name, bytes), COLUMNS)?.encode_edit(removed_rows, &new_rows)
}

#[track_caller]
fn edit_text(text: &str, removed_rows: &[usize], new_row: &[&str]) -> String {
    String::from_utf8(edit_bytes("table.csv", text.as_bytes(), removed_rows, new_row).unwrap()).unwrap()
}

#[test]
fn keeps_titles_comments_quoting_and_line_endings() {
    let text = "\u{feff}Title\r\n\r\nValue;who;Key\r\n\"1\";\"a\r\nb\";x\r\n# remark\r\n 2 ;;y\r\n;;\r\n";
    assert_eq!(edit_text(text, &[0], &[]), text.replace("\"1\";\"a\r\nb\";x\r\n", ""));
    assert_eq!(edit_text(text, &[], &["z", "a;b"]), text.replace(";y\r\n", ";y\r\n\"a;b\";;z\r\n"));
    assert_eq!(
        edit_text(text, &[1], &["z", "3", "=1+1"]),
        "\u{feff}Title\r\n\r\nValue;who;Key;note\r\n\"1\";\"a\r\nb\";x;\r\n# remark\r\n3;;z;'=1+1\r\n;;\r\n"
    );
    assert_eq!(edit_text("key,value\rx,1", &[], &["y", "2"]), "key,value\rx,1\ry,2\r");
}

#[test]
fn keeps_bytes_that_do_not_decode() {
    let original = b"# \xe9\nkey,value,note\nx,1,\"5 \xb5M\"\n";
    let appended = edit_bytes("table.csv", original, &[], &["y", "2", "a"]).unwrap();
    assert_eq!(appended, [&original[..], b"y,2,a\n"].concat());
    assert_eq!(edit_bytes("table.csv", &appended, &[1], &[]).unwrap(), original);
    assert_eq!(edit_bytes("table.csv", b"key,value\n\xb5,1\n", &[0], &[]).unwrap_err().code, "table::undecodable_cell");
    let error = edit_bytes("table.tsv", b"key value \xb5\nx\t1\ta\ny\t2\tb\n", &[0], &[]).unwrap_err();
    assert!(error.message.contains("would be lost"), "{error}");
}

#[test]
fn writes_an_inferred_header_in_full() {
    let r_table = "\"key\" \"value\"\n\"1\" \"x\" \"a b\"\n";
    assert_eq!(edit_text(r_table, &[], &["y", "c d"]), "\"\" key value\n\"1\" \"x\" \"a b\"\n\"\" y \"c d\"\n");
    assert_eq!(edit_text("key value\nx\t1\ny\t2\n", &[0, 1], &[]), "key\tvalue\n");
}

#[test]
fn starts_a_table_in_the_format_of_its_file_name() {
    assert_eq!(edit_text("# remark", &[], &["x", "1"]), "# remark\nkey,value\nx,1\n");
    assert_eq!(edit_bytes("table.txt", b"", &[], &["x", "1"]).unwrap(), b"key\tvalue\nx\t1\n");
    assert!(edit_bytes("table.tsv.gz", b"", &[], &["x", "1"]).unwrap().starts_with(&[0x1f, 0x8b]));
    assert!(edit_bytes("table.xlsx", b"", &[], &["x", "1"]).unwrap_err().message.contains("not a workbook"));
}

#[test]
fn rejects_a_value_that_the_format_cannot_hold() {
    let error = edit_bytes("table.txt", b"key value\nx 1\n", &[], &["y", "5\" disk"]).unwrap_err();
    assert!(error.code == "table::edit_rejected" && error.message.contains("would not read back"), "{error}");
}

fn read_parts(bytes: &[u8]) -> Vec<(String, String)> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let read_part = |index| {
        let (mut part, mut content) = (archive.by_index(index).unwrap(), String::new());
        part.read_to_string(&mut content).unwrap();
        (part.name().unwrap().into_owned(), content)
    };
    (0..zip::ZipArchive::new(Cursor::new(bytes)).unwrap().len()).map(read_part).collect()
}

#[test]
fn workbook_keeps_other_sheets_styles_and_formulas() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write_column(0, 0, ["a larger sheet"; 40]).unwrap();
    let sheet = workbook.add_worksheet().set_name("R&D").unwrap();
    sheet.write_row_matrix(1, 1, [["key", "value", "who"], ["x", "1", "a"], ["y", "2", "b"]]).unwrap();
    sheet.write_formula(3, 3, "=1+1").unwrap();
    sheet.write_blank(4, 1, &Format::new().set_bold()).unwrap().set_row_height(4, 30).unwrap();
    let original = workbook.save_to_buffer().unwrap();

    let edited = edit_bytes("table.xlsx", &original, &[0], &["z", "<µ & \"3\">", "new"]).unwrap();
    let editable = EditableTable::read(FileContent::new("table.xlsx", &edited), COLUMNS).unwrap();
    let table = editable.get_table();
    assert_eq!(table.get_header(), ["", "key", "value", "who", "note"]);
    assert_eq!(table.iter_column(2).collect::<Vec<_>>(), ["2", "<µ & \"3\">"]);
    let (original_parts, edited_parts) = (read_parts(&original), read_parts(&edited));
    assert_eq!(original_parts.len(), edited_parts.len());
    let changed_parts: Vec<_> = edited_parts.iter().filter(|part| !original_parts.contains(part)).collect();
    let [(path, xml)] = changed_parts[..] else { panic!("{changed_parts:?}") };
    assert_eq!(path, "xl/worksheets/sheet2.xml");
    for expected in ["<f>1+1</f>", "<row r=\"5\" ht=\"30\"", "<c r=\"B5\" s=\"1\" t=\"inlineStr\">"] {
        assert!(xml.contains(expected), "{expected}: {xml}");
    }
    assert!(edit_bytes("table.xlsx", &original, &[1], &[]).unwrap_err().message.contains("D4 holds a formula"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn appending_then_removing_a_row_restores_every_byte(
        separator in "[\t,;|]",
        terminator in "\n|\r\n|\r",
        encoding_index in 0..3usize,
        value in "[a=µ\",;|#(][a \"',;|#µ]{0,8}[a\",]",
    ) {
        let text = "# remark\nkey\tvalue\twho\nx\t1\t\"a\"\n\n# remark\ny\t2\n";
        let text = format!("\u{feff}{}", text.replace('\t', &separator).replace('\n', &terminator));
        let original: Vec<u8> = match encoding_index {
            0 => text.into_bytes(),
            1 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        let appended = edit_bytes("table.txt", &original, &[], &["z", &value]).unwrap();
        let table = EditableTable::read(FileContent::new("table.txt", &appended), COLUMNS).unwrap();
        prop_assert_eq!(table.get_value(2, Some(1)), value);
        prop_assert_eq!(table.encode_edit(&[2], &[]).unwrap(), original);
    }
}
