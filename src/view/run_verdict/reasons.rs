//! The message and the action of each reason.

use crate::model::text::{format_count, format_name_list, quote_value};
use crate::snapshot::ReadArrival;
use crate::stats::qc::{
    DepthBasis, DepthShortfall, IndexOrigin, IndexTransform, Orientation, QcFinding, RunFinding, RunReason, RunStatus,
    RunVerdict,
};
use crate::view::format::{format_compact, format_duration, format_integer, format_percent};

const ZERO_COUNTS_ACTION: &str = "Check that the library file lists only the guides that were screened.";

/// One reason of a verdict in words.
#[derive(Debug, Clone, PartialEq)]
pub struct ReasonText {
    /// The severity.
    pub status: RunStatus,
    /// Identifies the kind of reason, independently of its wording.
    pub code: &'static str,
    /// What was found, with its values.
    pub message: String,
    /// What the user should do, if anything.
    pub action: Option<String>,
}

impl RunStatus {
    /// Returns the value of `verdict` in `run.json`.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Go => "go",
            Self::Pending => "pending",
            Self::Warn => "warn",
            Self::NoGo => "no-go",
        }
    }
}

/// A message, and its action.
type Wording = (String, Option<String>);

/// Returns the text of each reason. Without `arrival`, it depends only on `verdict`.
#[must_use]
pub fn describe_reasons(verdict: &RunVerdict, arrival: Option<&ReadArrival>) -> Vec<ReasonText> {
    verdict.reasons.iter().map(|reason| describe_reason(reason, arrival)).collect()
}

fn describe_reason(&RunReason { status, ref finding }: &RunReason, arrival: Option<&ReadArrival>) -> ReasonText {
    let (code, (message, action)) = match finding {
        RunFinding::NoSamples => ("no_samples", ("no sample has reads to assess".to_owned(), None)),
        RunFinding::MissingSamples { sample_names } => {
            ("missing_samples", describe_missing_samples(sample_names, status))
        }
        RunFinding::SampleFindings { sample_names, finding, is_kept } => {
            ("sample_qc", describe_sample_findings(sample_names, finding, status, *is_kept))
        }
        RunFinding::LowDepth { shortfalls, target_depth, basis } => {
            ("low_depth", describe_low_depth(shortfalls, *target_depth, *basis, arrival))
        }
        RunFinding::Passed { sample_count, min_depth, basis } => {
            let (samples, depth) = (format_count(*sample_count, "sample"), format_depth(*min_depth));
            let message =
                format!("{samples} passed QC, with at least {depth} reads per guide{}", qualify_depth(*basis));
            ("passed", (message, None))
        }
        RunFinding::AwaitingTiles { min_depth } => {
            let depth = format_depth(*min_depth);
            ("awaiting_tiles", (format!("QC needs more tiles; at least {depth} reads per guide projected"), None))
        }
        RunFinding::AwaitingCycles { samples_cycle, mean_depth } => {
            let projection =
                mean_depth.map_or_default(|depth| format!("; {} reads per guide projected", format_depth(depth)));
            ("awaiting_cycles", (format!("the samples need cycle {samples_cycle}{projection}"), None))
        }
        &RunFinding::PooledMapping {
            mapped_fraction,
            dimer_fraction,
            empty_vector_fraction,
            suggests_other_library,
        } => {
            let fractions = [mapped_fraction, dimer_fraction, empty_vector_fraction];
            ("pooled_mapping", describe_pooled_mapping(fractions, suggests_other_library))
        }
        RunFinding::PooledDepth { mean_depth, target_depth } => {
            let depth = format_depth(*mean_depth);
            let message = format!("the mean sample has {depth} reads per guide projected (target {target_depth})");
            ("pooled_depth", (message, Some("Plan another run of this pool.".to_owned())))
        }
        RunFinding::PooledZeroCounts { zero_fraction } => {
            let message = format!("{} of the guides have no read in the pool", format_percent(*zero_fraction));
            ("pooled_zero_counts", (message, Some(ZERO_COUNTS_ACTION.to_owned())))
        }
        RunFinding::Imbalance { deepest_sample, shallowest_sample, depth_ratio } => {
            let [deepest, shallowest] = [deepest_sample, shallowest_sample].map(|name| quote_value(name));
            let message = format!("{deepest} has {} times the depth of {shallowest}", format_integer(*depth_ratio));
            let action = "Quantify the libraries and rebalance the pool before sequencing it again.";
            ("imbalance", (message, (status == RunStatus::Warn).then(|| action.to_owned())))
        }
        RunFinding::Undetermined { pool_name, read_fraction, unindexed_fraction } => {
            ("undetermined", describe_undetermined(pool_name, *read_fraction, *unindexed_fraction))
        }
        RunFinding::UnknownIndex { barcode, read_fraction, origin } => {
            let (explanation, action) = describe_index_origin(origin);
            let message =
                format!("unknown index {barcode} has {} of the reads{explanation}", format_percent(*read_fraction));
            ("unknown_index", (message, action))
        }
    };
    ReasonText { status, code, message, action: action.filter(|_| status != RunStatus::Go) }
}

/// Rounds down, so that a depth below the target is never displayed as the target.
fn format_depth(depth: f64) -> String {
    if depth < 10.0 { format!("{:.1}", (10.0 * depth).floor() / 10.0) } else { format_integer(depth.floor()) }
}

fn qualify_depth(basis: DepthBasis) -> &'static str {
    match basis {
        DepthBasis::Final => "",
        DepthBasis::Projected => " projected",
        DepthBasis::Partial => " so far",
    }
}

fn describe_missing_samples(sample_names: &[String], status: RunStatus) -> Wording {
    let names = format_name_list(sample_names);
    if status == RunStatus::Pending {
        return (format!("no reads yet for {names}"), None);
    }
    let action = "Check the indexes and file names in the sample sheet. If they are right, sequence again.";
    (format!("no reads for {names}"), Some(action.to_owned()))
}

fn describe_sample_findings(sample_names: &[String], finding: &QcFinding, status: RunStatus, is_kept: bool) -> Wording {
    let (summary, action) = summarize_sample_finding(finding);
    let names = format_name_list(sample_names);
    let message = match (status, is_kept) {
        (RunStatus::NoGo, _) => format!("{names} failed QC: {summary}"),
        (_, true) => format!("{names} failed QC, kept by review: {summary}"),
        (_, false) => format!("{summary} in {names}"),
    };
    (message, Some(action.to_owned()))
}

/// Returns a noun phrase that holds for every finding of the same kind, and the action.
fn summarize_sample_finding(finding: &QcFinding) -> (&'static str, &'static str) {
    match finding {
        QcFinding::DamagedFile { .. } => ("damaged read file", "Copy or convert the file again."),
        QcFinding::EmptyFile { .. } => ("empty read file", "Check that every lane was converted and copied."),
        QcFinding::LowMapping { .. } => {
            ("low mapping", "Check the library file, and the unmatched sequences in the sample's details.")
        }
        QcFinding::Swap(_) => ("swapped labels", "Check the labels and indexes, and correct the sample sheet."),
        QcFinding::BaselineContamination { .. } => {
            ("likely baseline DNA", "Repeat the PCR from the right genomic DNA, or exclude the sample.")
        }
        QcFinding::WeakSelection { .. } => {
            ("weak selection", "Check the harvest day and the treatment, or exclude the sample.")
        }
        QcFinding::NoEssentialDropout => (
            "no dropout of essential genes",
            "Unless that is by design, check Cas9 activity and the screen's duration.",
        ),
        QcFinding::NoSelection => ("no selection", "Check the treatment, Cas9 activity and the labels."),
        QcFinding::Bottleneck { .. } | QcFinding::LostGuides { .. } => {
            ("bottleneck", "More reads will not help. Repeat the PCR with more DNA, or exclude the sample.")
        }
        QcFinding::ExcessZeroCounts { .. } => ("guides without reads", ZERO_COUNTS_ACTION),
        QcFinding::DominantGuide { .. } => ("one dominant guide", "Check for contamination with that guide's plasmid."),
        QcFinding::HighSkew { .. } => {
            ("uneven guide abundance", "Expect less power for rare guides, and check the plasmid pool.")
        }
        QcFinding::NoReads { .. }
        | QcFinding::InsufficientDepth { .. }
        | QcFinding::Passed
        | QcFinding::PassedAtLowDepth { .. }
        | QcFinding::PassedSoFar => unreachable!("`RunFinding::SampleFindings` does not hold {finding:?}"),
    }
}

fn describe_low_depth(
    shortfalls: &[DepthShortfall],
    target_depth: f64,
    basis: DepthBasis,
    arrival: Option<&ReadArrival>,
) -> Wording {
    let (first, last) = (&shortfalls[0], &shortfalls[shortfalls.len() - 1]);
    let [min_depth, max_depth] = [first, last].map(|shortfall| format_depth(shortfall.depth));
    let depths = if min_depth == max_depth { min_depth } else { format!("{min_depth} to {max_depth}") };
    let subject = match shortfalls.len() {
        1 => format!("{} has", quote_value(&first.sample_name)),
        sample_count => format!("{} have", format_count(sample_count, "sample")),
    };
    let message = format!("{subject} {depths} reads per guide{} (target {target_depth})", qualify_depth(basis));

    let read_count = format_compact(shortfalls.iter().map(|shortfall| shortfall.missing_read_count).sum());
    let action = if basis == DepthBasis::Partial {
        let remaining_time = arrival.and_then(|arrival| arrival.estimate_remaining_time(shortfalls));
        let estimate = remaining_time
            .map_or_default(|time| format!(": about {} at this rate", format_duration(time.as_secs_f64().ceil())));
        format!("Wait for {read_count} more reads{estimate}.")
    } else if shortfalls.len() == 1 {
        format!("Sequence {read_count} more reads of it.")
    } else {
        let names = format_name_list(shortfalls.iter().map(|shortfall| &shortfall.sample_name));
        format!("Sequence {read_count} more reads in total of {names}.")
    };
    (message, Some(action))
}

/// `fractions` are those of mapped reads, dimers and empty vector.
fn describe_pooled_mapping(fractions: [f64; 3], suggests_other_library: bool) -> Wording {
    let [mapped, dimers, empty_vector] = fractions.map(format_percent);
    if suggests_other_library {
        let action = "Unless other projects share the lanes, check the library file.";
        return (format!("only {mapped} of the pooled reads map"), Some(action.to_owned()));
    }
    let action = "For dimers, size-select the pool again. For empty vector, check the cloning.";
    (format!("{mapped} of the pooled reads map: {dimers} dimers, {empty_vector} empty vector"), Some(action.to_owned()))
}

fn describe_undetermined(pool_name: &str, read_fraction: f64, unindexed_fraction: f64) -> Wording {
    let (percentage, pool) = (format_percent(read_fraction), quote_value(pool_name));
    let detail = if unindexed_fraction > 0.0 {
        format!("; {} have no index, as with PhiX", format_percent(unindexed_fraction))
    } else {
        String::new()
    };
    let action = if 2.0 * unindexed_fraction > read_fraction {
        "Check the PhiX fraction and the quality of the index read."
    } else {
        "Compare the sample sheet with the unknown indexes, and list every sample of the lane."
    };
    (format!("{percentage} of the reads belong to no sample in {pool}{detail}"), Some(action.to_owned()))
}

/// The message continues a sentence about the index.
fn describe_index_origin(origin: &IndexOrigin) -> Wording {
    let describe_correction =
        |sample_name: &str| format!("Correct the indexes of {} in the sample sheet.", quote_value(sample_name));
    let (explanation, action) = match origin {
        IndexOrigin::Transformed { sample_name, transform } => (
            format!(": that of {} with {}", quote_value(sample_name), describe_transform(*transform)),
            describe_correction(sample_name),
        ),
        IndexOrigin::Mistyped { sample_name, mismatch_count } => (
            format!(": {} from that of {}", format_count(*mismatch_count, "base"), quote_value(sample_name)),
            describe_correction(sample_name),
        ),
        IndexOrigin::Recombined { sample_names: [first, second] } => (
            format!(": the i7 of {} with the i5 of {}", quote_value(first), quote_value(second)),
            "Check the index pairs in the sample sheet, and the primers for cross-contamination.".to_owned(),
        ),
        IndexOrigin::Unlisted => {
            (String::new(), "If it belongs to a sample with few reads, correct the sample sheet.".to_owned())
        }
    };
    (explanation, Some(action))
}

fn describe_transform(IndexTransform { is_swapped, orientations: (first, second) }: IndexTransform) -> String {
    let first_name = if second.is_some() || is_swapped { "i7" } else { "its bases" };
    let mut operations = Vec::from_iter(is_swapped.then(|| "i7 and i5 swapped".to_owned()));
    for (name, orientation) in [(first_name, Some(first)), ("i5", second)] {
        let participle = match orientation {
            None | Some(Orientation::AsListed) => continue,
            Some(Orientation::ReverseComplemented) => "reverse-complemented",
            Some(Orientation::Reversed) => "reversed",
            Some(Orientation::Complemented) => "complemented",
        };
        operations.push(format!("{name} {participle}"));
    }
    operations.join(" and ")
}
