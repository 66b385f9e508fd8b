//! Relates an unknown index to the listed barcodes.

use serde::{Deserialize, Serialize};

use crate::model::{Barcode, SampleBarcode, reverse_complement};

/// The most bases in which a mistyped barcode differs from the sequenced one.
const MAX_MISTYPED_BASES: usize = 2;

/// The orientation in which a listed index was sequenced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Orientation {
    AsListed,
    ReverseComplemented,
    Reversed,
    Complemented,
}

impl Orientation {
    const ALL: [Self; 4] = [Self::AsListed, Self::ReverseComplemented, Self::Reversed, Self::Complemented];

    fn transform_bases(self, bases: &str) -> String {
        match self {
            Self::AsListed => bases.to_owned(),
            Self::ReverseComplemented => reverse_complement(bases),
            Self::Reversed => bases.chars().rev().collect(),
            Self::Complemented => reverse_complement(bases).chars().rev().collect(),
        }
    }
}

/// The operations that turn a listed barcode into the sequenced one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexTransform {
    /// Whether the listed `index` was sequenced as i5, and `index2` as i7.
    pub is_swapped: bool,
    /// Of the listed `index` and `index2`. The second is `None` if only one index is listed or was sequenced.
    pub orientations: (Orientation, Option<Orientation>),
}

impl IndexTransform {
    fn count_operations(self) -> usize {
        let orientations = [Some(self.orientations.0), self.orientations.1].into_iter().flatten();
        usize::from(self.is_swapped) + orientations.filter(|&orientation| orientation != Orientation::AsListed).count()
    }
}

/// The probable origin of a barcode that is not listed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum IndexOrigin {
    /// The barcode of `sample_name` after `transform`.
    Transformed { sample_name: String, transform: IndexTransform },
    /// The barcode of `sample_name`, which lacks reads, apart from `mismatch_count` bases.
    Mistyped { sample_name: String, mismatch_count: usize },
    /// The i7 index of the first sample with the i5 index of the second.
    Recombined { sample_names: [String; 2] },
    /// None of the above, or the listed barcodes are unknown.
    Unlisted,
}

/// Returns whether the i7 read had no signal, as for `PhiX`: `G` on a two-color instrument, and otherwise `N`.
pub fn has_no_signal(barcode: &Barcode) -> bool {
    barcode.index.bytes().all(|base| matches!(base, b'G' | b'N'))
}

/// Compares the common length, since an index read may be longer or shorter than the listed index.
fn count_mismatches(sequenced: &str, listed: &str) -> usize {
    sequenced.bytes().zip(listed.bytes()).filter(|(left, right)| left != right).count()
}

fn find_orientation(sequenced: &str, listed: &str) -> Option<Orientation> {
    Orientation::ALL
        .into_iter()
        .find(|orientation| count_mismatches(sequenced, &orientation.transform_bases(listed)) == 0)
}

fn find_transform(sequenced: &Barcode, listed: &Barcode, is_swapped: bool) -> Option<IndexTransform> {
    let [first, second] = [0, 1].map(|part_index| sequenced.get_part(part_index ^ usize::from(is_swapped)));
    let first_orientation = find_orientation(first?, &listed.index)?;
    let second_orientation = match second.zip(listed.index2.as_deref()) {
        Some((sequenced, listed)) => Some(find_orientation(sequenced, listed)?),
        None => None,
    };
    let transform = IndexTransform { is_swapped, orientations: (first_orientation, second_orientation) };
    (transform.count_operations() > 0).then_some(transform)
}

/// Returns the simplest explanation of `sequenced`. `lacks_reads` tells whether a sample has fewer reads than it:
/// among many barcodes some are similar by chance, so only such a sample's barcode is taken as mistyped.
pub fn classify_index(
    sequenced: &Barcode,
    listed: &[SampleBarcode],
    lacks_reads: impl Fn(&str) -> bool,
) -> IndexOrigin {
    let transforms = listed.iter().flat_map(|entry| {
        [false, true].map(|is_swapped| Some((entry, find_transform(sequenced, &entry.barcode, is_swapped)?)))
    });
    let simplest_transform = (transforms.flatten())
        .min_by_key(|(entry, transform)| (!lacks_reads(&entry.sample_name), transform.count_operations()));
    if let Some((entry, transform)) = simplest_transform {
        return IndexOrigin::Transformed { sample_name: entry.sample_name.clone(), transform };
    }

    let count_part_mismatches = |entry: &SampleBarcode, part_index: usize| {
        Some(count_mismatches(sequenced.get_part(part_index)?, entry.barcode.get_part(part_index)?))
    };
    let distances = listed.iter().map(|entry| {
        (entry, [0, 1].into_iter().filter_map(|part_index| count_part_mismatches(entry, part_index)).sum::<usize>())
    });
    let nearest = distances
        .filter(|(entry, count)| (1..=MAX_MISTYPED_BASES).contains(count) && lacks_reads(&entry.sample_name))
        .min_by_key(|&(_, count)| count);
    if let Some((entry, mismatch_count)) = nearest {
        return IndexOrigin::Mistyped { sample_name: entry.sample_name.clone(), mismatch_count };
    }

    match [0, 1].map(|part_index| listed.iter().find(|entry| count_part_mismatches(entry, part_index) == Some(0))) {
        [Some(first), Some(second)] => {
            IndexOrigin::Recombined { sample_names: [first, second].map(|entry| entry.sample_name.clone()) }
        }
        _ => IndexOrigin::Unlisted,
    }
}
