//! Recognizes a project's bin names, alone or as the suffix of a sample name.

use indexmap::IndexSet;

use super::aliases;
use super::bins::BinTable;
use super::sample_names::SEPARATORS;
use super::sample_sheet::SampleRow;
use crate::model::settings::ColumnSettings;
use crate::model::text::{NameList, normalize_keyword};

/// The bin and screen names of a project. Bin names are compared ignoring letter case.
pub struct BinNames<'a> {
    sorted: IndexSet<&'a str>,
    /// In order of precedence.
    unsorted: Vec<&'a str>,
    screens: IndexSet<&'a str>,
}

impl<'a> BinNames<'a> {
    pub fn new(bins: &'a BinTable, settings: &'a ColumnSettings) -> Self {
        let sorted: IndexSet<&str> =
            bins.groups.iter().flat_map(|group| &group.bins.names).map(String::as_str).collect();
        let unsorted = settings.unsorted.as_deref().into_iter().chain(aliases::UNSORTED.iter().copied());
        Self {
            unsorted: unsorted.filter(|name| !sorted.iter().any(|bin| bin.eq_ignore_ascii_case(name))).collect(),
            screens: bins.groups.iter().filter_map(|group| group.screen.as_deref()).collect(),
            sorted,
        }
    }

    pub fn list_sorted_bins(&self) -> NameList {
        self.sorted.iter().collect()
    }

    /// Returns the precedence of `bin` among the names of the unsorted bin, where 0 is the highest.
    pub fn find_unsorted_rank(&self, bin: &str) -> Option<usize> {
        self.unsorted.iter().position(|name| normalize_keyword(name) == normalize_keyword(bin))
    }

    pub fn is_unsorted(&self, bin: &str) -> bool {
        self.find_unsorted_rank(bin).is_some()
    }

    pub fn contains_bin(&self, bin: &str) -> bool {
        self.is_unsorted(bin) || self.sorted.iter().any(|name| name.eq_ignore_ascii_case(bin))
    }

    /// Parses `[<screen>_][<replicate>_]<bin>`. The longest names match, so the bin of `D1_Mid_High` is not `High`.
    pub fn parse_sample_name(&self, sample_name: &str) -> Option<SampleRow> {
        let (bin, prefix) = (self.sorted.iter().chain(&self.unsorted))
            .filter_map(|&bin| Some((bin, strip_bin_suffix(sample_name, bin)?)))
            .max_by_key(|(bin, _)| bin.len())?;
        let screen_match = (self.screens.iter())
            .filter_map(|&screen| Some((screen, strip_screen_prefix(prefix, screen)?)))
            .max_by_key(|(screen, _)| screen.len());
        let replicate = screen_match.map_or(prefix, |(_, rest)| rest);
        Some(SampleRow {
            name: sample_name.to_owned(),
            screens: screen_match.map(|(screen, _)| screen.to_owned()).into_iter().collect(),
            replicate: (!replicate.is_empty()).then(|| replicate.to_owned()),
            bin: Some(bin.to_owned()),
            ..SampleRow::default()
        })
    }
}

/// Removes `bin` and the separator before it from the end of `name`.
fn strip_bin_suffix<'a>(name: &'a str, bin: &str) -> Option<&'a str> {
    let (prefix, suffix) = name.split_at_checked(name.len().checked_sub(bin.len())?)?;
    let prefix = if prefix.is_empty() { prefix } else { prefix.strip_suffix(SEPARATORS)? };
    suffix.eq_ignore_ascii_case(bin).then_some(prefix)
}

/// Removes `screen` and the separator after it from the start of `name`.
fn strip_screen_prefix<'a>(name: &'a str, screen: &str) -> Option<&'a str> {
    let rest = name.strip_prefix(screen)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(SEPARATORS) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::bins::read_bin_table;
    use crate::project::table::FileContent;

    #[test]
    fn parses_screen_replicate_and_longest_bin() {
        let (text, settings) =
            ("Bin,screen,startQ,endQ\nHigh,CD69,0.9,1\nMid_High,CD69,0.5,0.9\n", ColumnSettings::default());
        let bins = read_bin_table(FileContent::from_text(text), &settings).unwrap();
        let names = BinNames::new(&bins, &settings);
        let parse_fields = |name| {
            let row = names.parse_sample_name(name)?;
            Some([row.screens.concat(), row.replicate.unwrap_or_default(), row.bin?].join("|"))
        };
        assert_eq!(parse_fields("CD69_D1_mid_high").as_deref(), Some("CD69|D1|Mid_High"));
        assert_eq!(parse_fields("CD690-NS").as_deref(), Some("|CD690|ns"));
        assert_eq!(parse_fields("High").as_deref(), Some("||High"));
        assert_eq!(parse_fields("Thigh"), None);
    }
}
