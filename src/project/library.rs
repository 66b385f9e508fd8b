//! Parses the guide library.

use super::annotation::{ANNOTATION_ALIASES, Annotation, AnnotationColumns};
use super::identical_rows::remove_identical_rows;
use super::inference::{DeclaredSamples, TableKind, infer_columns, is_sequence};
use super::table::{FileContent, InputTable};
use crate::model::settings::ColumnSettings;
use crate::model::{Diagnostic, Diagnostics, TableInterpretation};

/// The parsed `library` table.
#[derive(Debug)]
pub struct Library {
    pub file: String,
    pub interpretation: TableInterpretation,
    pub annotation: Annotation,
}

/// Parses a library. If the first row contains a sequence, the table has no header.
pub fn read_library(
    content: FileContent,
    settings: &ColumnSettings,
    diagnostics: &mut Diagnostics,
) -> Result<Library, Diagnostic> {
    let mut table = InputTable::read_guide_table(content, &ANNOTATION_ALIASES)?;
    diagnostics.extend(table.list_layout_notices());
    if table.get_header().iter().any(|name| is_sequence(name)) {
        table = table.use_header_as_data();
    }
    let interpretation = infer_columns(&table, TableKind::Library, settings, &DeclaredSamples::default(), diagnostics)?;
    let columns = AnnotationColumns::from_interpretation(&interpretation);
    let merged_copies = remove_identical_rows(&mut table, &interpretation, columns.guide, diagnostics);
    let annotation = Annotation { merged_copies, ..columns.read_annotation(&table, &Vec::from_iter(0..table.len()))? };
    Ok(Library { file: content.name.to_owned(), interpretation, annotation })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_annotation(text: &str) -> Result<Annotation, Diagnostic> {
        let library =
            read_library(FileContent::from_text(text), &ColumnSettings::default(), &mut Diagnostics::default());
        library.map(|library| library.annotation)
    }

    #[test]
    fn reads_a_library_without_a_header() {
        let annotation = parse_annotation("g1,acgtacgtacgt,nan\ng2,TTTTACGTACGT,NA\ng3,GGGGACGTACGT,TP53\n").unwrap();
        assert_eq!(Vec::from_iter(annotation.ids.iter()), ["g1", "g2", "g3"]);
        assert_eq!(&annotation.sequences.unwrap()[0], "ACGTACGTACGT");
        assert_eq!(Vec::from_iter(annotation.targets.unwrap().iter()), ["nan", "", "TP53"]);
    }

    #[test]
    fn rejects_invalid_annotation() {
        for (text, expected_code) in [
            ("guide,gene\n", "annotation::no_rows"),
            ("a,b\n1,2\n", "annotation::no_guide_column"),
            ("guide,gene\n,A\n", "annotation::missing_guide_id"),
            ("guide,control\ng1,maybe\n", "annotation::invalid_boolean"),
        ] {
            assert_eq!(parse_annotation(text).unwrap_err().code, expected_code, "{text}");
        }
    }
}
