//! Groups guides by the cells of the gene column, some of which may list several genes.

use foldhash::HashSet;

use crate::model::text::{NameList, format_count};
use crate::model::{Diagnostics, StringArena, Targets};

const GENE_SEPARATORS: [char; 4] = [';', '|', ',', '/'];
/// If a larger fraction of the guides list several genes, the combinations are the design, as in a paralog screen.
const MAX_SHARED_GUIDE_FRACTION: f64 = 0.2;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("assigned {} to each of several genes: {cells}", format_count(.cells.len(), "guide"))]
#[diagnostic(code(guides::several_genes), severity(Advice))]
struct SeveralGenesNotice {
    cells: NameList,
}

/// `cells` has one entry per guide, which is empty if the guide has no target. A list is split only if one of its
/// genes also has guides of its own, so that a name such as `TP53|7157` stays whole.
pub fn group_by_name(cells: &StringArena, diagnostics: &mut Diagnostics) -> Targets {
    let iter_pairs = || cells.iter().zip(0..).filter(|(cell, _)| !cell.is_empty());
    let targets = Targets::from_pairs(cells.len(), iter_pairs());
    if !targets.names.iter().any(|name| name.contains(GENE_SEPARATORS)) {
        return targets;
    }
    let names: HashSet<&str> = targets.names.iter().collect();
    let is_list = |cell: &str| cell.contains(GENE_SEPARATORS) && split_genes(cell).any(|gene| names.contains(gene));
    let lists: NameList = cells.iter().filter(|cell| is_list(cell)).collect();
    if lists.is_empty() || lists.len() as f64 > MAX_SHARED_GUIDE_FRACTION * cells.len() as f64 {
        return targets;
    }
    diagnostics.push(SeveralGenesNotice { cells: lists }.into());
    let pairs = iter_pairs().flat_map(|(cell, guide_index)| {
        let genes = if is_list(cell) { split_genes(cell).collect() } else { vec![cell] };
        genes.into_iter().map(move |gene| (gene, guide_index))
    });
    Targets::from_pairs(cells.len(), pairs)
}

fn split_genes(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(GENE_SEPARATORS).map(str::trim).filter(|gene| !gene.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_groups(cells: &[&str]) -> String {
        let targets = group_by_name(&cells.iter().collect(), &mut Diagnostics::default());
        let groups = targets.names.iter().zip(targets.guide_groups.iter());
        Vec::from_iter(groups.map(|(name, indices)| format!("{name}{indices:?}"))).join(" ")
    }

    #[test]
    fn splits_a_list_unless_combinations_are_the_design() {
        assert_eq!(format_groups(&["A", "A; B", "A", "C|7", "", "A"]), "A[0, 1, 2, 5] B[1] C|7[3]");
        assert_eq!(format_groups(&["A", "A /// B", "A", "A", "A"]), "A[0, 1, 2, 3, 4] B[1]");
        assert_eq!(format_groups(&["A", "A;B", "A;B", "B"]), "A[0] A;B[1, 2] B[3]");
    }
}
