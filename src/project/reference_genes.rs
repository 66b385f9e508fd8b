//! Selects the essential and non-essential genes that quality control uses as references.

use foldhash::HashSet;

use crate::model::{Diagnostics, ReferenceGenes, StringArena};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("none of the {category} genes is in the screen")]
#[diagnostic(
    code(reference_genes::no_matches),
    severity(Warning),
    help("Use the same gene names in the list and the count table")
)]
struct NoMatchesWarning {
    category: &'static str,
}

/// Returns the indices in `target_names` of the genes in each list. Without `essential`, core essential gene families
/// are recognized by name, and without `nonessential`, olfactory receptors are.
pub fn find_reference_genes(
    target_names: &StringArena,
    essential: Option<&[String]>,
    nonessential: Option<&[String]>,
    diagnostics: &mut Diagnostics,
) -> ReferenceGenes {
    let find_indices = |predicate: &dyn Fn(&str) -> bool| -> Vec<u32> {
        (0..).zip(target_names.iter()).filter(|(_, name)| predicate(name)).map(|(index, _)| index).collect()
    };
    let mut find_category = |category, list: Option<&[String]>, default_predicate: fn(&str) -> bool| {
        let Some(list) = list else { return find_indices(&default_predicate) };
        let listed_names: HashSet<&str> = list.iter().map(String::as_str).collect();
        let indices = find_indices(&|name| listed_names.contains(name));
        if indices.is_empty() {
            diagnostics.push(NoMatchesWarning { category }.into());
        }
        indices
    };
    ReferenceGenes {
        essential: find_category("essential", essential, is_core_essential_gene),
        nonessential: find_category("non-essential", nonessential, is_olfactory_receptor),
    }
}

/// Matches ribosomal proteins, and subunits of the proteasome, RNA polymerase II, the spliceosome and the MCM helicase.
fn is_core_essential_gene(name: &str) -> bool {
    // Each stem with its allowed last characters, which omit paralogs such as `PSMB8` and `MCM9`.
    const FAMILIES: [(&str, &str); 9] = [
        ("PSMA", "1234567"),
        ("PSMB", "1234567"),
        ("PSMC", "123456"),
        ("POLR2", "ABCDEFGHIL"),
        ("SF3A", "123"),
        ("SF3B", "12345"),
        ("SNRPD", "123"),
        ("PRPF", "3468"),
        ("MCM", "234567"),
    ];
    let upper_name = name.to_ascii_uppercase();
    let is_member = |(stem, suffixes): (&str, &str)| {
        upper_name.strip_prefix(stem).is_some_and(|suffix| suffix.len() == 1 && suffixes.contains(suffix))
    };
    is_ribosomal_protein(&upper_name) || FAMILIES.into_iter().any(is_member)
}

/// Matches `RPL11` and `RPS15A`, but not the kinase `RPS6KA1` or the paralog `RPL3L`.
fn is_ribosomal_protein(upper_name: &str) -> bool {
    let suffix = ["RPL", "RPS"].into_iter().find_map(|prefix| upper_name.strip_prefix(prefix));
    suffix.is_some_and(|suffix| suffix.trim_end_matches('A').parse::<u8>().is_ok())
}

/// Matches human `OR4F5`, and mouse `Olfr15` and `Or4f5`.
fn is_olfactory_receptor(name: &str) -> bool {
    let suffix = ["OR", "Olfr", "Or"].into_iter().find_map(|prefix| name.strip_prefix(prefix));
    suffix.is_some_and(|suffix| suffix.starts_with(|character: char| character.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recognizes_gene_families_unless_a_list_is_given() {
        let names = ["Rps15a", "PSMB5", "Olfr15", "OR4F5", "RPS6KA1", "RPL3L", "PSMB8", "ORC1"].into_iter().collect();
        let mut diagnostics = Diagnostics::default();
        let genes = find_reference_genes(&names, None, None, &mut diagnostics);
        assert_eq!((genes.essential, genes.nonessential), (vec![0, 1], vec![2, 3]));
        let genes = find_reference_genes(&names, Some(&["ORC1".to_owned()]), Some(&[]), &mut diagnostics);
        assert_eq!((genes.essential, genes.nonessential), (vec![7], vec![]));
        assert_eq!(
            diagnostics.iter().map(|warning| &*warning.code).collect::<Vec<_>>(),
            ["reference_genes::no_matches"]
        );
    }
}
