//! Identifies a guide, target, sample or interval by name, so that a selection survives a refresh of the results.

use std::hash::{Hash, Hasher};

use crate::model::{CopySelection, Exclusion, ExclusionKind, GenomicInterval, GuideIdentity, Guides, Project};
use crate::snapshot::Inputs;

/// The kind of item that a key identifies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A guide, among those with its id.
    Guide(CopySelection),
    /// A gene or an element.
    Target,
    /// A sample.
    Sample,
    /// A window or a region.
    Interval(GenomicInterval),
    /// A table row that describes no item of the project.
    Row,
}

/// The identity of an item. Equality and hashing ignore `index_hint`.
#[derive(Debug, Clone)]
pub struct ItemKey {
    /// The kind of item.
    pub subject: Subject,
    /// Its name.
    pub name: String,
    /// Its index when the key was created, which is tried before a linear search.
    pub index_hint: usize,
}

impl PartialEq for ItemKey {
    fn eq(&self, other: &Self) -> bool {
        self.subject == other.subject && self.name == other.name
    }
}

impl Eq for ItemKey {}

impl Hash for ItemKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.subject, &self.name).hash(state);
    }
}

impl ItemKey {
    /// Creates the key of the item `name`.
    #[must_use]
    pub fn new(subject: Subject, name: &str, index_hint: usize) -> Self {
        Self { subject, name: name.to_owned(), index_hint }
    }

    /// Creates the key of the guide at index `guide`.
    #[must_use]
    pub fn from_guide(guides: &Guides, guide: usize) -> Self {
        Self::new(Subject::Guide(CopySelection::from_guide(guides, guide)), &guides.ids[guide], guide)
    }

    /// Creates the key of the target at index `target`.
    #[must_use]
    pub fn from_target(guides: &Guides, target: usize) -> Self {
        Self::new(Subject::Target, &guides.targets.names[target], target)
    }

    /// Creates the key of `interval`, named by its coordinates.
    #[must_use]
    pub fn from_interval(guides: &Guides, interval: GenomicInterval, index_hint: usize) -> Self {
        Self { subject: Subject::Interval(interval), name: interval.format_label(&guides.chromosomes), index_hint }
    }

    /// Returns an index below `count` for which `predicate` holds: `index_hint` if it does, and otherwise the first.
    pub fn search_from_hint(&self, count: usize, predicate: impl Fn(usize) -> bool) -> Option<usize> {
        let valid_hint = (self.index_hint < count).then_some(self.index_hint);
        valid_hint.into_iter().chain(0..count).find(|&index| predicate(index))
    }

    /// Returns the item's index among the guides, targets or samples of `project`.
    #[must_use]
    pub fn find_index(&self, project: &Project) -> Option<usize> {
        let Project { guides, samples, .. } = project;
        match self.subject {
            Subject::Guide(copy) => self.search_from_hint(guides.len(), |guide| {
                guides.ids[guide] == self.name && copy.covers_selection(CopySelection::from_guide(guides, guide))
            }),
            Subject::Target => {
                self.search_from_hint(guides.targets.len(), |target| guides.targets.names[target] == self.name)
            }
            Subject::Sample => self.search_from_hint(samples.len(), |sample| samples[sample].name == self.name),
            Subject::Interval(_) | Subject::Row => None,
        }
    }

    /// Returns the index of this guide, or the indices of the guides of this target or interval.
    #[must_use]
    pub fn list_guides(&self, project: &Project) -> Vec<u32> {
        match (self.subject, self.find_index(project)) {
            (Subject::Guide(_), Some(guide)) => vec![guide as u32],
            (Subject::Target, Some(target)) => project.guides.targets.guide_groups[target].to_vec(),
            (Subject::Interval(interval), _) => project.guides.find_in_interval(interval).to_vec(),
            _ => Vec::new(),
        }
    }

    /// Returns the smallest interval that contains the item's guides on the chromosome of the first with a position.
    #[must_use]
    pub fn compute_interval(&self, project: &Project) -> Option<GenomicInterval> {
        let guides = self.list_guides(project);
        let mut positions = guides.into_iter().filter_map(|guide| project.guides.positions[guide as usize]);
        let first = positions.next()?;
        let mut interval = GenomicInterval::from_endpoints(first, first);
        for position in positions.filter(|position| position.chromosome_index == first.chromosome_index) {
            interval.start = interval.start.min(position.coordinate);
            interval.end = interval.end.max(position.coordinate);
        }
        Some(interval)
    }

    /// Returns the kind and the selected copy, or `None` if the subject is neither a guide nor a sample.
    fn get_exclusion_subject(&self) -> Option<(ExclusionKind, CopySelection)> {
        match self.subject {
            Subject::Guide(copy) => Some((ExclusionKind::Guide, copy)),
            Subject::Sample => Some((ExclusionKind::Sample, CopySelection::All)),
            _ => None,
        }
    }

    /// Returns whether the item is a guide or a sample.
    #[must_use]
    pub fn is_excludable(&self) -> bool {
        self.get_exclusion_subject().is_some()
    }

    /// Returns an exclusion without a reason or time, or `None` if the key is not excludable or its copy is missing.
    #[must_use]
    pub fn build_exclusion(&self, inputs: &Inputs) -> Option<Exclusion> {
        let project = &inputs.project;
        let (kind, copy) = self.get_exclusion_subject()?;
        let entry = Exclusion::new(kind, &self.name);
        if copy == CopySelection::All {
            return Some(entry);
        }
        // A stored row may describe this guide in an earlier row order. Reusing its values prevents a duplicate row.
        let mut stored_entries = self.find_exclusions(project).into_iter();
        if let Some(stored) = stored_entries.find(|stored| stored.copy.is_some() && !stored.identity.is_empty()) {
            return Some(Exclusion { copy: stored.copy, identity: stored.identity.clone(), ..entry });
        }
        let CopySelection::Numbered(number) = copy else { return None };
        // Counts from read files grow while reads arrive, so they cannot identify a guide.
        let samples = if inputs.reads.is_empty() { &project.samples[..] } else { &[] };
        let identity = GuideIdentity::describe_guide(&project.guides, samples, self.find_index(project)?);
        Some(Exclusion { copy: Some(number), identity, ..entry })
    }

    /// Returns the entries of `project` that exclude this guide or sample.
    #[must_use]
    pub fn find_exclusions<'a>(&self, project: &'a Project) -> Vec<&'a Exclusion> {
        self.get_exclusion_subject()
            .map_or_default(|(kind, copy)| project.exclusions.find_entries(kind, &self.name, copy))
    }
}
