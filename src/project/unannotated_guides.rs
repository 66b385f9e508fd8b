//! Reports the guides that are in no gene, element or region, with the likely cause.

use crate::model::text::{NameList, format_count};
use crate::model::{Diagnostic, Guides};

/// Fewer genes do not show the pattern of merged cells.
const MIN_MERGED_GENE_COUNT: usize = 5;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum UnannotatedGuideDiagnostic {
    #[error("only the first guide of each gene has a gene name, which leaves {} with no gene: {ids}", format_count(.ids.len(), "guide"))]
    #[diagnostic(
        code(guides::merged_gene_cells),
        help("The empty cells were probably merged in a spreadsheet; fill each gene name down")
    )]
    MergedCells { ids: NameList },

    #[error("there is no gene and no position for {}: {ids}", format_count(.ids.len(), "guide"))]
    #[diagnostic(
        code(guides::unannotated),
        severity(Warning),
        help(
            "Their cells are empty or the library lacks them, which is typical of controls; \
             if they are controls, list them under [controls] in guidewatch.toml"
        )
    )]
    MissingValues { ids: NameList },

    #[error(
        "no column contains genes or positions, so no guides are grouped; add a library, or set `gene` or `pos` under [columns]"
    )]
    #[diagnostic(code(guides::no_annotation), severity(Advice))]
    MissingColumns,
}

/// Returns a diagnostic if a guide that is not a control has neither a target nor a position.
pub fn check_guide_annotation(guides: &Guides) -> Option<Diagnostic> {
    let (targets, has_positions) = (&guides.targets, !guides.indices_by_position.is_empty());
    if targets.is_empty() && !has_positions {
        return Some(UnannotatedGuideDiagnostic::MissingColumns.into());
    }
    let is_unannotated = |index: usize| {
        targets.target_index_by_guide[index].is_none() && guides.positions[index].is_none() && !guides.is_control[index]
    };
    let ids: NameList =
        (0..guides.len()).filter(|&index| is_unannotated(index)).map(|index| &guides.ids[index]).collect();
    if ids.is_empty() {
        return None;
    }
    let is_merged = |indices: &&[u32]| matches!(**indices, [index] if (index as usize + 1) < guides.len() && is_unannotated(index as usize + 1));
    let merged_count = targets.guide_groups.iter().filter(is_merged).count();
    Some(if merged_count >= MIN_MERGED_GENE_COUNT && 2 * merged_count > targets.len() && !is_unannotated(0) {
        UnannotatedGuideDiagnostic::MergedCells { ids }.into()
    } else {
        UnannotatedGuideDiagnostic::MissingValues { ids }.into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Targets;

    /// Each character of `genes` is one guide: `.` has no gene, and `-` is a control with no gene.
    fn find_code(genes: &str) -> Option<String> {
        let pairs = (0..genes.len()).map(|index| (&genes[index..=index], index as u32));
        let guides = Guides {
            ids: (0..genes.len()).map(|index| format!("g{index}")).collect(),
            is_control: genes.chars().map(|gene| gene == '-').collect(),
            positions: vec![None; genes.len()],
            targets: Targets::from_pairs(genes.len(), pairs.filter(|(gene, _)| !matches!(*gene, "." | "-"))),
            ..Guides::default()
        };
        check_guide_annotation(&guides).map(|diagnostic| diagnostic.code)
    }

    #[test]
    fn distinguishes_the_causes_of_missing_genes() {
        assert_eq!(find_code("AABB--"), None);
        assert_eq!(find_code("AABB..").as_deref(), Some("guides::unannotated"));
        assert_eq!(find_code("A..B..C..D..E..").as_deref(), Some("guides::merged_gene_cells"));
        assert_eq!(find_code("...").as_deref(), Some("guides::no_annotation"));
    }
}
