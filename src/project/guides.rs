//! Builds the project's guides from the count table, the library, the BED elements and the settings.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};

use super::annotation::{Annotation, GuidePositions};
use super::controls::mark_controls;
use super::coordinates::parse_coordinate;
use super::date_names::find_date_names;
use super::library::{Library, read_library};
use super::library_join::join_library;
use super::table::FileContent;
use super::target_names::group_by_name;
use super::unannotated_guides::check_guide_annotation;
use crate::model::settings::{ColumnSettings, ControlSettings};
use crate::model::text::{NameList, format_count};
use crate::model::{Diagnostic, Diagnostics, Guides, StringArena, Sublibraries, Targets, Track};

/// Below this guide count, the guides of two active targets can determine the scale of a sublibrary.
const MIN_SUBLIBRARY_SIZE: usize = 20;
/// A library with more genes is not a tiling screen, so coordinates in its ids do not define regions.
const MAX_TILED_GENE_COUNT: usize = 20;
/// The number of ids that determine whether the ids contain positions.
const SAMPLED_ID_COUNT: usize = 200;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum GuideDiagnostic {
    #[error("an earlier guide id is repeated in {}: {ids}", format_count(.ids.len(), "row"))]
    #[diagnostic(
        code(guides::duplicate_ids),
        severity(Warning),
        help("They are analyzed as separate guides; give each a unique id")
    )]
    DuplicateIds { ids: NameList },

    #[error("a spreadsheet appears to have converted {} into dates: {names}", format_count(.names.len(), "gene name"))]
    #[diagnostic(
        code(guides::date_names),
        severity(Warning),
        help("They are used as written; restore them from the library, because two genes can become the same date")
    )]
    DateNames { names: NameList },

    #[error("the table has an element column, so `{track_name}` is used only as a locus track")]
    #[diagnostic(code(guides::unused_elements), severity(Advice))]
    UnusedElements { track_name: String },

    #[error("no guide is inside any element of `{track_name}`")]
    #[diagnostic(
        code(guides::empty_elements),
        severity(Warning),
        help("Provide `chrom` and `pos` columns for the guides, from the same genome build")
    )]
    EmptyElements { track_name: String },

    #[error(
        "each `sublibrary` is scaled separately, which can cancel real effects in those with fewer than \
         {min_guide_count} guides: {names}"
    )]
    #[diagnostic(
        code(guides::small_sublibraries),
        severity(Warning),
        help("Use one label for all guides that were sequenced together, or remove the column")
    )]
    SmallSublibraries { names: NameList, min_guide_count: usize },
}

/// The inputs of [`assemble_guides`].
pub struct GuideSources<'a> {
    /// The file that `annotation` was read from.
    pub file: &'a str,
    pub annotation: &'a Annotation,
    /// Supplies the columns that `annotation` lacks.
    pub library: Option<&'a Library>,
    /// Defines the targets if neither table has a target column.
    pub elements: Option<&'a Track>,
    pub controls: &'a ControlSettings,
    /// The content of `controls.file`.
    pub control_list: Option<&'a [String]>,
}

/// Returns one guide per entry of `sources.annotation`, with its controls and targets resolved.
pub fn assemble_guides(sources: &GuideSources, diagnostics: &mut Diagnostics) -> Result<Guides, Diagnostic> {
    let mut annotation = match sources.library {
        Some(library) => join_library(sources.annotation, &library.annotation, &library.file, diagnostics)?,
        None => sources.annotation.clone(),
    };
    let mut target_diagnostics = Diagnostics::default();
    let ((copy_by_guide, duplicate_sequence_indices), (named_targets, is_control)) = rayon::join(
        || {
            let copy_by_guide = number_duplicate_ids(&annotation, sources.file, diagnostics);
            (copy_by_guide, annotation.sequences.as_ref().map_or_default(find_duplicate_sequences))
        },
        || {
            let diagnostics = &mut target_diagnostics;
            let targets = match &annotation.targets {
                Some(cells) => group_by_name(cells, diagnostics),
                None => Targets::from_pairs(annotation.ids.len(), []),
            };
            let is_control = mark_controls(&annotation, &targets, sources.controls, sources.control_list, diagnostics);
            (targets, is_control)
        },
    );
    diagnostics.extend(target_diagnostics.iter().cloned());
    if annotation.positions.is_none() && named_targets.len() <= MAX_TILED_GENE_COUNT {
        annotation.positions = parse_id_positions(&annotation.ids);
    }

    let (chromosomes, mut positions) = annotation.positions.map_or_default(|all| (all.chromosomes, all.positions));
    let chromosomes = crate::model::merge_chromosome_names(&chromosomes, &mut positions);
    positions.resize(annotation.ids.len(), None);
    let mut indices_by_position: Vec<u32> =
        (0..positions.len() as u32).filter(|&index| positions[index as usize].is_some()).collect();
    indices_by_position.sort_by_key(|&index| positions[index as usize]);
    let mut guides = Guides {
        ids: annotation.ids,
        copy_by_guide,
        merged_copies: annotation.merged_copies,
        duplicate_sequence_indices,
        sequences: annotation.sequences,
        is_control: is_control?,
        chromosomes,
        positions,
        indices_by_position,
        sublibraries: annotation.sublibraries.map_or_default(|labels| Sublibraries::from_labels(labels.iter())),
        ..Guides::default()
    };
    guides.targets = match sources.elements {
        None => named_targets,
        Some(track) if annotation.targets.is_some() => {
            diagnostics.push(GuideDiagnostic::UnusedElements { track_name: track.name.clone() }.into());
            named_targets
        }
        Some(track) => group_by_position(&guides, track, diagnostics),
    };
    diagnostics.extend(check_guide_annotation(&guides).map(|diagnostic| diagnostic.in_file(sources.file)));

    let names: NameList = find_date_names(&guides.targets.names).into_iter().collect();
    if !names.is_empty() {
        diagnostics.push(Diagnostic::from(GuideDiagnostic::DateNames { names }).in_file(sources.file));
    }
    diagnostics.extend(check_sublibrary_sizes(&guides));
    Ok(guides.compute_fingerprints())
}

/// Returns the guides of a library that no other table or setting annotates.
pub fn read_library_guides(
    content: FileContent,
    columns: &ColumnSettings,
    diagnostics: &mut Diagnostics,
) -> Result<Guides, Diagnostic> {
    let Library { file, annotation, .. } = &read_library(content, columns, diagnostics)?;
    let controls = &ControlSettings::default();
    let sources = GuideSources { file, annotation, library: None, elements: None, controls, control_list: None };
    assemble_guides(&sources, diagnostics)
}

/// Returns a warning if a sublibrary has fewer than `MIN_SUBLIBRARY_SIZE` guides.
fn check_sublibrary_sizes(guides: &Guides) -> Option<Diagnostic> {
    let pools = guides.sublibraries.group_guides(guides.len());
    let names: NameList = (guides.sublibraries.get_names().iter().zip(&pools))
        .filter(|(_, members)| members.len() < MIN_SUBLIBRARY_SIZE)
        .map(|(name, _)| if name.is_empty() { "(unlabelled)" } else { name })
        .collect();
    (pools.len() > 1 && !names.is_empty())
        .then(|| GuideDiagnostic::SmallSublibraries { names, min_guide_count: MIN_SUBLIBRARY_SIZE }.into())
}

/// Returns the positions that the ids contain, if most of them contain one.
fn parse_id_positions(ids: &StringArena) -> Option<GuidePositions> {
    let sampled_ids = ids.iter().step_by(ids.len().div_ceil(SAMPLED_ID_COUNT).max(1));
    let has_positions = 2 * sampled_ids.clone().filter_map(parse_coordinate).count() > sampled_ids.count();
    has_positions.then(|| ids.iter().map(parse_coordinate).collect())
}

/// Returns one target per feature of `track` that contains a guide other than a control.
fn group_by_position(guides: &Guides, track: &Track, diagnostics: &mut Diagnostics) -> Targets {
    let pairs = track.resolve_features(&guides.chromosomes).flat_map(|(interval, feature)| {
        guides.filter_targeting(guides.find_in_interval(interval)).map(|index| (feature.name.as_str(), index as u32))
    });
    let targets = Targets::from_pairs(guides.len(), pairs);
    if targets.is_empty() {
        diagnostics.push(GuideDiagnostic::EmptyElements { track_name: track.name.clone() }.into());
    }
    targets
}

/// Yields each string that equals an earlier one.
fn iter_repeats(strings: &StringArena) -> impl Iterator<Item = &str> {
    let mut distinct = HashSet::with_capacity_and_hasher(strings.len(), RandomState::default());
    strings.iter().filter(move |string| !distinct.insert(*string))
}

/// Returns the ascending indices of the non-empty sequences that occur more than once.
fn find_duplicate_sequences(sequences: &StringArena) -> Vec<u32> {
    let duplicates: HashSet<&str> = iter_repeats(sequences).filter(|sequence| !sequence.is_empty()).collect();
    (0..).zip(sequences.iter()).filter(|(_, sequence)| duplicates.contains(sequence)).map(|(index, _)| index).collect()
}

/// Maps the index of each guide whose id is not unique to its 1-based number among the rows with that id.
fn number_duplicate_ids(annotation: &Annotation, file: &str, diagnostics: &mut Diagnostics) -> HashMap<u32, u32> {
    let Annotation { ids, merged_copies, .. } = annotation;
    let repeats: Vec<&str> = iter_repeats(ids).collect();
    if repeats.is_empty() {
        return HashMap::default();
    }
    diagnostics.push(Diagnostic::from(GuideDiagnostic::DuplicateIds { ids: repeats.iter().collect() }).in_file(file));
    let mut copy_counts: HashMap<&str, u32> = repeats.into_iter().map(|id| (id, 0)).collect();
    let mut copy_by_guide = HashMap::default();
    for (guide_index, id) in (0..).zip(ids.iter()) {
        if let Some(copy_count) = copy_counts.get_mut(id) {
            let first_row =
                merged_copies.get(id).and_then(|indices| indices.iter().position(|index| index == copy_count));
            copy_by_guide.insert(guide_index, first_row.map_or(*copy_count, |row_index| row_index as u32) + 1);
            *copy_count += 1;
        }
    }
    copy_by_guide
}
