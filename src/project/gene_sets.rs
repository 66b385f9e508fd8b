//! Parses gene sets in GMT format: on each line a name, a description and the members, separated by tabs.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::table::{FileContent, decode_file_text};
use crate::model::text::{NameList, format_count, quote_value};
use crate::model::{Diagnostic, Diagnostics, StringArena};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum GeneSetProblem {
    #[error("{} is not a gene set", quote_value(line))]
    #[diagnostic(code(gene_sets::invalid_line), help("Give a name, a description and the genes, separated by tabs"))]
    InvalidLine { line: String },

    #[error("the file has no gene sets")]
    #[diagnostic(code(gene_sets::empty_file), help("Give one set per line, in GMT format"))]
    NoSets,

    #[error("no member of these sets is among the genes {genes}")]
    #[diagnostic(code(gene_sets::no_matching_genes), help("Use the same kind of gene identifier in both files"))]
    NoMatchingGenes { genes: NameList },

    #[error("an earlier set name is repeated in {}: {names}", format_count(names.len(), "line"))]
    #[diagnostic(
        code(gene_sets::duplicate_names),
        severity(Warning),
        help("The last definition is used; give each set a unique name")
    )]
    DuplicateNames { names: NameList },
}

/// The sets of one GMT file, in its order.
#[derive(Debug)]
pub struct GeneSets {
    file: String,
    pub members_by_name: IndexMap<String, StringArena>,
}

/// Parses a GMT file. A line without a tab is split at spaces, so its description is one word.
pub fn read_gene_sets(content: FileContent, diagnostics: &mut Diagnostics) -> Result<GeneSets, Diagnostic> {
    let locate_problem = |problem: GeneSetProblem| Diagnostic::from(problem).in_file(content.name);
    let text = decode_file_text(content)?;
    let (mut members_by_name, mut duplicate_names) = (IndexMap::new(), Vec::new());
    for (line, line_number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let fields: Vec<&str> =
            if line.contains('\t') { line.splitn(3, '\t').collect() } else { line.split_whitespace().collect() };
        let name = fields[0].trim();
        if fields.len() < 2 || name.is_empty() {
            return Err(locate_problem(GeneSetProblem::InvalidLine { line: line.to_owned() }).at_line(line_number));
        }
        let members = fields[2..].iter().flat_map(|field| field.split_whitespace()).collect();
        if members_by_name.insert(name.to_owned(), members).is_some() {
            duplicate_names.push(name);
        }
    }
    if members_by_name.is_empty() {
        return Err(locate_problem(GeneSetProblem::NoSets));
    }
    if !duplicate_names.is_empty() {
        diagnostics.push(locate_problem(GeneSetProblem::DuplicateNames { names: duplicate_names.iter().collect() }));
    }
    Ok(GeneSets { file: content.name.to_owned(), members_by_name })
}

impl GeneSets {
    /// Returns each set's distinct members as ascending indices in `genes`. A member without an exact match is matched
    /// ignoring letter case, and a repeated name refers to its last index. Fails if no set has a member in `genes`.
    pub fn match_to_genes(&self, genes: &StringArena) -> Result<Vec<Vec<u32>>, Diagnostic> {
        let index_by_name: HashMap<&str, u32> = genes.iter().zip(0..).collect();
        let index_by_upper_name: HashMap<String, u32> = genes.iter().map(str::to_uppercase).zip(0..).collect();
        let find_gene =
            |name: &str| index_by_name.get(name).or_else(|| index_by_upper_name.get(&name.to_uppercase())).copied();
        let match_members = |members: &StringArena| {
            let mut indices: Vec<u32> = members.iter().filter_map(find_gene).collect();
            indices.sort_unstable();
            indices.dedup();
            indices
        };
        let sets: Vec<Vec<u32>> = self.members_by_name.values().map(match_members).collect();
        if sets.iter().all(Vec::is_empty) {
            let problem = GeneSetProblem::NoMatchingGenes { genes: genes.iter().collect() };
            return Err(Diagnostic::from(problem).in_file(&self.file));
        }
        Ok(sets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn match_sets(text: &str, diagnostics: &mut Diagnostics) -> Result<Vec<Vec<u32>>, Diagnostic> {
        let genes = ["A", "Trp53", "ab", "AB"].into_iter().collect();
        read_gene_sets(FileContent::from_text(text), diagnostics)?.match_to_genes(&genes)
    }

    #[test]
    fn matches_members_and_ignores_descriptions() {
        let mut diagnostics = Diagnostics::default();
        let text = "s\t\tAB\nfirst set\tbinds A\tTRP53\tab\tab\tX\t\r\n\nspaces na A AB\nempty\tna\ns\t\tA";
        assert_eq!(match_sets(text, &mut diagnostics), Ok(vec![vec![0], vec![1, 2], vec![0, 3], vec![]]));
        assert_eq!(Vec::from_iter(diagnostics.iter().map(|warning| &*warning.code)), ["gene_sets::duplicate_names"]);
    }

    #[test]
    fn rejects_files_without_usable_sets() {
        for (text, expected_code, expected_line) in [
            ("\n", "gene_sets::empty_file", None),
            ("s\tna\tA\ns2,na,A\n", "gene_sets::invalid_line", Some(2)),
            ("s\tna\t7157\n", "gene_sets::no_matching_genes", None),
        ] {
            let error = match_sets(text, &mut Diagnostics::default()).unwrap_err();
            assert_eq!((&*error.code, error.line), (expected_code, expected_line));
        }
    }
}
