//! The `--pairguide` flags of `count`, which count the combinations of the guides of two libraries.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum};

use super::error::{CommandResult, UsageError};
use crate::export::results::{self, Output};
use crate::model::settings::{ColumnSettings, Strand};
use crate::model::{Diagnostic, Diagnostics, Guides, SampleReads};
use crate::project::guide_pairs::read_guide_pairs;
use crate::project::guides::read_library_guides;
use crate::project::read_file;
use crate::reads::{CountConfig, GuideIndex, SecondGuide, WindowOrigin};
use crate::view::tables::reads::{GuidePairCounts, build_pair_table};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum PairProblem {
    #[error("the window of the second guide has {window_length} bases, and no guide of this library has that length")]
    #[diagnostic(code(cli::pair_window_length), help("Set the end of the window to its start plus the guide length"))]
    WrongWindowLength { window_length: usize },

    #[error("the library has two spacers per row, so --pairguide does not apply")]
    #[diagnostic(code(cli::pair_constructs), help("Omit --pairguide: such constructs are counted without it"))]
    DualGuideLibrary,

    #[error("no read has both a first guide and a second guide at bases {} to {}", window.start, window.end)]
    #[diagnostic(code(cli::no_pairs), help("Check the 0-based window, --list-seq-2 and --reverse-complement-2"))]
    NoPairs { window: Range<u16> },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum SecondGuideRead {
    None,
    /// In read 1, after the first guide
    Firstpair,
    /// In read 2
    Secondpair,
}

/// The flags for paired guides. MAGeCK's value for an unset position is -1.
#[derive(Args)]
#[command(next_help_heading = "Paired guides")]
pub struct PairGuideArgs {
    /// Also count a second guide, and write `PREFIX.pg_count.txt`
    #[arg(long, default_value = "none", requires_ifs = [("firstpair", "fastq"), ("secondpair", "mates")])]
    pairguide: SecondGuideRead,
    /// Library of the second guides
    #[arg(long = "list-seq-2", value_name = "FILE")]
    second_library: Option<PathBuf>,
    /// Match the reverse complements of the second guides
    #[arg(long = "reverse-complement-2")]
    reverse_complement_2: bool,
    /// With firstpair, the 0-based start of the second guide, from the end of the first
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pg_start: Option<i32>,
    /// With firstpair, the exclusive end of the second guide, from the end of the first
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pg_end: Option<i32>,
    /// With secondpair, the 0-based start of the second guide in read 2
    #[arg(long = "pg-start-2", value_name = "N", allow_negative_numbers = true)]
    pg_start_2: Option<i32>,
    /// With secondpair, the exclusive end of the second guide in read 2
    #[arg(long = "pg-end-2", value_name = "N", allow_negative_numbers = true)]
    pg_end_2: Option<i32>,
    /// Omit the pairs with fewer reads in all samples together
    #[arg(long, value_name = "N", default_value_t = 3)]
    pg_min_read: u64,
    /// Report only these pairs, given as two guide ids per line
    #[arg(long, value_name = "FILE")]
    pg_pair_only: Option<PathBuf>,
}

/// The loaded inputs of `--pairguide`.
pub struct PairCounter<'a> {
    arguments: &'a PairGuideArgs,
    libraries: [Guides; 2],
    /// For each library, the first guide with each sequence index.
    guides_by_sequence: [Vec<usize>; 2],
    /// The pairs of sequence indices in `--pg-pair-only`.
    listed_pairs: Option<BTreeSet<[u32; 2]>>,
    second_guide: SecondGuide,
}

impl PairGuideArgs {
    /// Returns whether a second guide is counted.
    pub fn is_enabled(&self) -> bool {
        self.pairguide != SecondGuideRead::None
    }

    /// Yields the files that these flags name.
    pub fn iter_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.second_library.iter().chain(&self.pg_pair_only)
    }

    fn resolve_window(&self) -> Result<Range<u16>, UsageError> {
        let (bounds, flags) = match self.pairguide {
            SecondGuideRead::Secondpair => ([self.pg_start_2, self.pg_end_2], ["--pg-start-2", "--pg-end-2"]),
            _ => ([self.pg_start, self.pg_end], ["--pg-start", "--pg-end"]),
        };
        match bounds.map(|bound| u16::try_from(bound?).ok()) {
            [Some(start), Some(end)] if start < end => Ok(start..end),
            _ => Err(UsageError::InvalidPairWindow { start_flag: flags[0], end_flag: flags[1] }),
        }
    }

    /// Reads both libraries and the list of pairs. `first_library` is the path of `--list-seq`.
    pub fn load_counter(
        &self,
        first_library: &Path,
        columns: &ColumnSettings,
        diagnostics: &mut Diagnostics,
    ) -> CommandResult<PairCounter<'_>> {
        let window = self.resolve_window()?;
        let second_library = self.second_library.as_deref().ok_or(UsageError::MissingSecondLibrary)?;
        // The loader reports the warnings of the first library.
        let (first_guides, first_index) = load_library(first_library, columns, &mut Diagnostics::default())?;
        let (second_guides, second_index) = load_library(second_library, columns, diagnostics)?;
        let get_length = |guides: &Guides, index: usize| guides.sequences.as_ref().map_or(0, |all| all[index].len());
        if !(0..second_guides.len()).any(|index| get_length(&second_guides, index) == window.len()) {
            let problem = PairProblem::WrongWindowLength { window_length: window.len() };
            return Err(Diagnostic::from(problem).in_file(&second_library.to_string_lossy()).into());
        }

        let library_ids = [&first_guides.ids, &second_guides.ids];
        let read_pairs = |path| read_file(path, |content| read_guide_pairs(content, library_ids, diagnostics));
        let to_sequence_indices = |[first, second]: [usize; 2]| {
            [first_index.get_sequence_index(first), second_index.get_sequence_index(second)]
        };
        let listed_pairs = self.pg_pair_only.as_deref().map(read_pairs).transpose()?;
        let listed_pairs = listed_pairs.map(|pairs| pairs.into_iter().map(to_sequence_indices).collect());

        let guides_by_sequence = [&first_index, &second_index].map(GuideIndex::list_first_guides);
        let origin = if self.pairguide == SecondGuideRead::Secondpair {
            WindowOrigin::SecondMate
        } else {
            let guide_lengths = guides_by_sequence[0].iter().map(|&index| get_length(&first_guides, index)).collect();
            WindowOrigin::FirstGuideEnd { guide_lengths }
        };
        let strand = if self.reverse_complement_2 { Strand::Reverse } else { Strand::Forward };
        Ok(PairCounter {
            arguments: self,
            libraries: [first_guides, second_guides],
            guides_by_sequence,
            listed_pairs,
            second_guide: SecondGuide { index: Arc::new(second_index), origin, window, strand },
        })
    }
}

fn load_library(
    path: &Path,
    columns: &ColumnSettings,
    diagnostics: &mut Diagnostics,
) -> Result<(Guides, GuideIndex), Diagnostic> {
    read_file(path, |content| {
        let guides = read_library_guides(content, columns, diagnostics)?;
        if guides.has_constructs() {
            return Err(Diagnostic::from(PairProblem::DualGuideLibrary).in_file(content.name));
        }
        let index = GuideIndex::new(&guides, content.name, diagnostics)?;
        Ok((guides, index))
    })
}

impl PairCounter<'_> {
    /// Makes `config` count the second guide too.
    pub fn configure_counting(&self, config: &mut CountConfig) {
        config.second_guide = Some(self.second_guide.clone());
    }

    /// Returns `pg_count.txt` and, if `includes_unlisted_pairs`, `pg_unmapped.txt`. Fails if no read has a pair.
    pub fn build_outputs(
        &self,
        samples: &[SampleReads],
        includes_unlisted_pairs: bool,
    ) -> Result<Vec<Output>, Diagnostic> {
        let mut counts_by_pair: BTreeMap<[u32; 2], Vec<u64>> = BTreeMap::new();
        for (sample_index, reads) in samples.iter().enumerate() {
            for (&pair, &read_count) in &reads.stats.pair_counts {
                counts_by_pair.entry(pair).or_insert_with(|| vec![0; samples.len()])[sample_index] = read_count;
            }
        }
        if counts_by_pair.is_empty() {
            return Err(PairProblem::NoPairs { window: self.second_guide.window.clone() }.into());
        }
        counts_by_pair.retain(|_, counts| counts.iter().sum::<u64>() >= self.arguments.pg_min_read);
        let (listed_counts, unlisted_counts): (Vec<_>, Vec<_>) = (counts_by_pair.into_iter())
            .partition(|(pair, _)| self.listed_pairs.as_ref().is_none_or(|pairs| pairs.contains(pair)));
        let build_output = |name: &str, counts: Vec<([u32; 2], Vec<u64>)>| {
            let rows = counts.into_iter().map(|(pair, counts)| self.label_counts(pair, counts)).collect();
            results::create_mageck_output(name, build_pair_table(samples, &rows))
        };
        let mut outputs = vec![build_output("pg_count.txt", listed_counts)];
        outputs.extend(includes_unlisted_pairs.then(|| build_output("pg_unmapped.txt", unlisted_counts)));
        Ok(outputs)
    }

    fn label_counts(&self, sequence_indices: [u32; 2], counts: Vec<u64>) -> GuidePairCounts {
        let guides = [0, 1].map(|position| {
            (&self.libraries[position], self.guides_by_sequence[position][sequence_indices[position] as usize])
        });
        GuidePairCounts {
            ids: guides.map(|(library, index)| &library.ids[index]).join("_"),
            genes: guides.map(|(library, index)| library.targets.get_name_for_guide(index).unwrap_or("NA")).join("_"),
            counts,
        }
    }
}
