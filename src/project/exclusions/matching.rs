//! Matches exclusions to a project's guides and samples.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::model::text::NameList;
use crate::model::{
    CopySelection, Diagnostic, Diagnostics, Exclusion, ExclusionKind, Fingerprint, Guides, ResolvedExclusions, Sample,
};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum ExclusionWarning {
    #[error("no guide or sample of the project is named {names}")]
    #[diagnostic(code(exclusions::unknown_name), severity(Warning), help("Correct the name, or remove the row"))]
    UnknownName { names: NameList },

    #[error("no guide with the id {names} matches the row's `copy`, `copy_annotation` and `copy_counts`")]
    #[diagnostic(
        code(exclusions::missing_copy),
        severity(Warning),
        help("The row excludes nothing: remove it, and exclude the guide again if it still exists")
    )]
    MissingCopy { names: NameList },

    #[error("the counts of {names} differ from `copy_counts`, so `copy` selects the guide by row order")]
    #[diagnostic(
        code(exclusions::unverified_copy),
        severity(Warning),
        help("Check that the correct guide is excluded, then restore it and exclude it again")
    )]
    UnverifiedCopy { names: NameList },
}

/// The key by which entries are grouped into one warning.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mismatch {
    UnknownName,
    MissingCopy,
    UnverifiedCopy,
}

impl Mismatch {
    fn build_warning(self, names: NameList) -> ExclusionWarning {
        match self {
            Self::UnknownName => ExclusionWarning::UnknownName { names },
            Self::MissingCopy => ExclusionWarning::MissingCopy { names },
            Self::UnverifiedCopy => ExclusionWarning::UnverifiedCopy { names },
        }
    }
}

/// Returns the indices of the guides with each id that `entries` name, in row order.
fn index_copies<'a>(entries: &'a [Exclusion], guides: &Guides) -> HashMap<&'a str, Vec<usize>> {
    let guide_entries = entries.iter().filter(|entry| entry.kind == ExclusionKind::Guide);
    let mut indices_by_id: HashMap<&str, Vec<usize>> = guide_entries.map(|entry| (&*entry.name, Vec::new())).collect();
    if !indices_by_id.is_empty() {
        for (guide_index, id) in guides.ids.iter().enumerate() {
            if let Some(indices) = indices_by_id.get_mut(id) {
                indices.push(guide_index);
            }
        }
    }
    indices_by_id
}

/// Returns the guides that an entry with a `copy` could select, and whether its identity was unusable.
fn list_candidates(
    entry: &Exclusion,
    numbered_guide: Option<usize>,
    copy_indices: &[usize],
    guides: &Guides,
    samples: &[Sample],
) -> (Vec<usize>, bool) {
    match entry.identity.find_matches(guides, samples, copy_indices) {
        Some(matches) => match numbered_guide.filter(|guide_index| matches.contains(guide_index)) {
            Some(guide_index) => (vec![guide_index], false),
            None => (matches, false),
        },
        None => (Vec::from_iter(numbered_guide), !entry.identity.is_empty()),
    }
}

/// Flags the guides and samples that `entries` select, and warns of each entry that selects none.
pub fn match_entries(
    entries: &[Exclusion],
    guides: &Guides,
    samples: &[Sample],
    diagnostics: &mut Diagnostics,
) -> ResolvedExclusions {
    let indices_by_id = index_copies(entries, guides);
    let mut excluded = ResolvedExclusions {
        entries: entries.to_vec(),
        current_copies: vec![CopySelection::All; entries.len()],
        is_guide_excluded: vec![false; guides.len()],
        is_sample_excluded: vec![false; samples.len()],
        ..ResolvedExclusions::default()
    };
    let mut mismatches: BTreeMap<(Option<&str>, Mismatch), Vec<&str>> = BTreeMap::new();
    let mut record_mismatch = |entry_index: usize, mismatch| {
        let entry = &entries[entry_index];
        mismatches.entry((entry.file.as_deref(), mismatch)).or_default().push(&entry.name);
    };
    let mut candidates_by_entry = Vec::new();
    for (entry_index, entry) in entries.iter().enumerate() {
        if entry.kind == ExclusionKind::Sample {
            match samples.iter().position(|sample| sample.name == entry.name) {
                Some(sample_index) => excluded.is_sample_excluded[sample_index] = true,
                None => record_mismatch(entry_index, Mismatch::UnknownName),
            }
            continue;
        }
        let copy_indices = &indices_by_id[entry.name.as_str()];
        match entry.copy {
            _ if copy_indices.is_empty() => record_mismatch(entry_index, Mismatch::UnknownName),
            None => copy_indices.iter().for_each(|&guide_index| excluded.is_guide_excluded[guide_index] = true),
            Some(copy) => {
                let copy_index =
                    copy.checked_sub(1).and_then(|row_index| match guides.merged_copies.get(&entry.name) {
                        Some(indices) => indices.get(row_index as usize).copied(),
                        None => Some(row_index),
                    });
                let numbered_guide = copy_index.and_then(|index| copy_indices.get(index as usize)).copied();
                let (candidates, is_unverified) = list_candidates(entry, numbered_guide, copy_indices, guides, samples);
                if candidates.is_empty() {
                    record_mismatch(entry_index, Mismatch::MissingCopy);
                    excluded.current_copies[entry_index] = CopySelection::Missing { entry_index };
                } else if is_unverified {
                    record_mismatch(entry_index, Mismatch::UnverifiedCopy);
                }
                candidates_by_entry.push((entry_index, candidates));
            }
        }
    }
    // Several candidates are indistinguishable rows. Their entries are resolved last, each to a guide
    // that is not excluded yet.
    candidates_by_entry.sort_by_key(|(_, candidates)| candidates.len());
    for (entry_index, candidates) in candidates_by_entry {
        if let Some(guide_index) =
            candidates.into_iter().min_by_key(|&guide_index| excluded.is_guide_excluded[guide_index])
        {
            excluded.is_guide_excluded[guide_index] = true;
            excluded.current_copies[entry_index] = CopySelection::from_guide(guides, guide_index);
        }
    }
    for ((file, mismatch), names) in mismatches {
        diagnostics.push(Diagnostic {
            file: file.map(str::to_owned),
            ..mismatch.build_warning(names.into_iter().collect()).into()
        });
    }
    excluded.guides_fingerprint = Fingerprint::from_hashable(&excluded.is_guide_excluded);
    excluded
}
