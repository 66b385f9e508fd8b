//! Distinguishes guides that share an id by their values, which do not depend on the row order.

use serde::{Deserialize, Serialize};

use super::{Guides, Sample};

/// The counts of this many samples are always recorded, so that another guide rarely matches by chance.
const MIN_RECORDED_SAMPLE_COUNT: usize = 6;

/// A key and a value, neither containing `;` or `=`.
type Attribute = (String, String);

/// Two lists of the form `key=value; key=value`. Either may be empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GuideIdentity {
    /// Those of `gene`, `sequence` and `position` that differ from another guide with the id.
    pub annotation: String,
    /// Counts by sample name.
    pub counts: String,
}

impl GuideIdentity {
    /// Describes `guide_index`. Pass no `samples` if their counts can still grow.
    pub fn describe_guide(guides: &Guides, samples: &[Sample], guide_index: usize) -> Self {
        let copy_indices: Vec<usize> =
            (0..guides.len()).filter(|&index| guides.ids[index] == guides.ids[guide_index]).collect();

        let annotations: Vec<_> = copy_indices.iter().map(|&index| list_annotation(guides, index)).collect();
        let mut annotation = list_annotation(guides, guide_index);
        annotation.retain(|attribute| annotations.iter().any(|other| !other.contains(attribute)));

        let find_differing_sample = |&other_index: &usize| {
            samples.iter().position(|sample| sample.counts[other_index].total_cmp(&sample.counts[guide_index]).is_ne())
        };
        let differing_samples: Vec<usize> = copy_indices.iter().filter_map(find_differing_sample).collect();
        let counts = list_counts(samples, guide_index).into_iter().enumerate();
        let counts =
            counts.filter(|(index, _)| *index < MIN_RECORDED_SAMPLE_COUNT || differing_samples.contains(index));
        Self { annotation: format_attributes(annotation), counts: format_attributes(counts.map(|(_, count)| count)) }
    }

    /// Returns whether no value is recorded.
    pub fn is_empty(&self) -> bool {
        self.annotation.is_empty() && self.counts.is_empty()
    }

    /// Returns those of `copy_indices` that match, or `None` if the recorded values cannot be compared.
    ///
    /// Counts take precedence: a library is joined to repeated ids in row order, so re-sorting can exchange their
    /// annotation. The annotation is used after a recount.
    pub fn find_matches(&self, guides: &Guides, samples: &[Sample], copy_indices: &[usize]) -> Option<Vec<usize>> {
        let compare_annotation = |index| compare_attributes(&self.annotation, &list_annotation(guides, index));
        let has_equal_annotation = |&index: &usize| compare_annotation(index) == Some(true);
        let has_equal_counts =
            |&index: &usize| compare_attributes(&self.counts, &list_counts(samples, index)) == Some(true);
        let mut matches: Vec<usize> = copy_indices.iter().copied().filter(has_equal_counts).collect();
        if matches.is_empty() {
            let is_comparable = copy_indices.iter().any(|&index| compare_annotation(index).is_some());
            return is_comparable.then(|| copy_indices.iter().copied().filter(has_equal_annotation).collect());
        }
        if matches.iter().any(has_equal_annotation) {
            matches.retain(has_equal_annotation);
        }
        Some(matches)
    }
}

fn build_attribute(key: &str, value: &str) -> Attribute {
    (key.replace([';', '='], "_"), value.replace([';', '='], "_"))
}

fn list_annotation(guides: &Guides, guide_index: usize) -> Vec<Attribute> {
    let position = guides.positions[guide_index]
        .map(|position| format!("{}:{}", &guides.chromosomes[position.chromosome_index as usize], position.coordinate));
    let values = [
        ("gene", guides.targets.get_name_for_guide(guide_index)),
        ("sequence", guides.sequences.as_ref().map(|sequences| &sequences[guide_index])),
        ("position", position.as_deref()),
    ];
    let build_present =
        |(key, value): (_, Option<&str>)| Some(build_attribute(key, value.filter(|text| !text.is_empty())?));
    values.into_iter().filter_map(build_present).collect()
}

fn list_counts(samples: &[Sample], guide_index: usize) -> Vec<Attribute> {
    samples.iter().map(|sample| build_attribute(&sample.name, &sample.counts[guide_index].to_string())).collect()
}

fn format_attributes(attributes: impl IntoIterator<Item = Attribute>) -> String {
    attributes.into_iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join("; ")
}

/// Returns whether the keys in both `recorded` and `current` have equal values, or `None` if there are no such keys.
fn compare_attributes(recorded: &str, current: &[Attribute]) -> Option<bool> {
    let compare_attribute = |attribute: &str| {
        let (key, value) = attribute.split_once('=')?;
        current.iter().find(|(current_key, _)| current_key == key.trim()).map(|(_, current)| current == value.trim())
    };
    recorded.split(';').filter_map(compare_attribute).reduce(|left, right| left && right)
}
