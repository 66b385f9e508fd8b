//! The sample names that a project's other tables declare.

use crate::project::bins::BinTable;
use crate::project::design::DesignTable;
use crate::project::sample_sheet::SampleSheet;

/// Names that make a numeric column a sample, even if its header is an alias of an annotation.
#[derive(Debug, Default, Hash)]
pub struct DeclaredSamples {
    pub(super) sample_names: Vec<String>,
    pub(super) bin_names: Vec<String>,
}

impl DeclaredSamples {
    /// Collects the names, in lower case. Only the order-independent set is kept, because it is a cache key.
    pub fn from_tables(sheet: Option<&SampleSheet>, design: Option<&DesignTable>, bins: Option<&BinTable>) -> Self {
        let sheet_rows = sheet.into_iter().flat_map(|sheet| &sheet.rows);
        let design_names = design.into_iter().flat_map(|design| &design.rows).map(|row| &row.sample_name);
        let has_sheet_bins = sheet_rows.clone().any(|row| row.bin.is_some());
        let groups = bins.filter(|_| !has_sheet_bins).into_iter().flat_map(|bins| &bins.groups);
        Self {
            sample_names: collect_sorted_names(sheet_rows.map(|row| &row.name).chain(design_names)),
            bin_names: collect_sorted_names(groups.flat_map(|group| &group.bins.names)),
        }
    }

    /// Adds the samples that a command's flags name.
    #[must_use]
    pub fn add_sample_names(self, names: &[String]) -> Self {
        Self { sample_names: collect_sorted_names(self.sample_names.iter().chain(names)), ..self }
    }

    /// Returns whether `name` is a sample. A bin name is not one if `header` has samples such as `rep1_<name>`.
    pub(super) fn contains_column(&self, name: &str, header: &[String]) -> bool {
        let name = name.to_lowercase();
        let has_bin_suffix = |other: &String| {
            other.to_lowercase().strip_suffix(&name).is_some_and(|prefix| prefix.ends_with(['_', '-', '.', ' ']))
        };
        self.sample_names.binary_search(&name).is_ok()
            || (self.bin_names.contains(&name) && !header.iter().any(has_bin_suffix))
    }
}

fn collect_sorted_names<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    Vec::from_iter(names.map(|name| name.to_lowercase()).collect::<std::collections::BTreeSet<_>>())
}
