//! The name, format and help text of every column, in the workbench and in the result files.

use super::cell::ColumnFormat::{
    self, Decimal, Heat, Integer, LongText, Percent, Probability, Signed, Sparkline, Strip, Text,
};

/// Where a table is presented. A few columns have another name or format in files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// The workbench and the report.
    Display,
    /// A result file, whose column names users' scripts depend on.
    File,
}

/// A column's header and format for one [`Destination`]. `{}` in the header stands for a qualifier: the replicate,
/// contrast or sample of the column.
type Presentation = (&'static str, ColumnFormat);

struct ColumnDefinition {
    display: Presentation,
    file: Presentation,
}

const fn define_column(header: &'static str, format: ColumnFormat) -> ColumnDefinition {
    ColumnDefinition { display: (header, format), file: (header, format) }
}

impl ColumnDefinition {
    const fn with_file_header(mut self, header: &'static str) -> Self {
        self.file.0 = header;
        self
    }

    const fn with_file_format(mut self, format: ColumnFormat) -> Self {
        self.file.1 = format;
        self
    }
}

/// Declares [`ColumnId`]. The doc comment of each variant is also its help text.
macro_rules! declare_columns {
    ($($(#[doc = $help:literal])+ $id:ident = $definition:expr,)+) => {
        /// Identifies the definition of a column.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[allow(clippy::doc_markdown, reason = "the doc comments are plain help text")]
        pub enum ColumnId {
            $($(#[doc = $help])+ $id,)+
        }

        impl ColumnId {
            fn get_definition(self) -> ColumnDefinition {
                match self {
                    $(Self::$id => $definition,)+
                }
            }

            /// Returns the help text, without a final period.
            #[must_use]
            pub fn get_help(self) -> &'static str {
                let help = match self {
                    $(Self::$id => concat!($($help),+),)+
                };
                help.trim_start().trim_end_matches('.')
            }
        }
    };
}

impl ColumnId {
    /// Returns the header, with `qualifier` in it if it takes one, and the format.
    pub(super) fn resolve_presentation(self, destination: Destination, qualifier: &str) -> (String, ColumnFormat) {
        let (header, format) = match destination {
            Destination::Display => self.get_definition().display,
            Destination::File => self.get_definition().file,
        };
        (header.replace("{}", qualifier), format)
    }
}

declare_columns! {
    // Identifiers and coordinates.

    /// The guide's id.
    Guide = define_column("guide", Text),
    /// The name of the gene.
    Gene = define_column("gene", Text).with_file_header("Gene"),
    /// The name of the element.
    Element = define_column("element", Text),
    /// The name of the gene, element or region.
    Target = define_column("target", Text),
    /// The genomic interval of the region.
    Region = define_column("region", Text),
    /// The genomic interval of the window.
    Window = define_column("window", Text),
    /// The screen, condition or named contrast.
    Contrast = define_column("contrast", Text),
    /// The name of the sorting screen.
    Screen = define_column("screen", Text),
    /// The name of the replicate.
    Replicate = define_column("replicate", Text),
    /// The chromosome.
    Chromosome = define_column("chr", Text),
    /// The guide's 1-based position.
    Position = define_column("pos", Integer),
    /// The 1-based position of the first base.
    Start = define_column("start", Integer),
    /// The 1-based position of the last base.
    End = define_column("end", Integer),

    // The hit caller.

    /// A robust mean of the guide effects, in SDs of expression or as a natural log fold change.
    Effect = define_column("effect", Signed),
    /// The effect in one replicate, with the guide weights of the pooled effect.
    ReplicateEffect = define_column("effect.{}", Signed),
    /// The effect as a base-2 log fold change.
    Log2FoldChange = define_column("log2FC", Signed),
    /// The standard error of the effect, from the noise observed in this screen.
    StandardError = define_column("se", Decimal(2)),
    /// The lower limit of the effect's 95% confidence interval.
    LowerLimit = define_column("2.5%", Signed),
    /// The upper limit of the effect's 95% confidence interval.
    UpperLimit = define_column("97.5%", Signed),
    /// The two-sided p-value against no effect.
    PValue = define_column("p", Probability).with_file_header("p.value"),
    /// The expected fraction of false calls among the targets that are at least this significant.
    Fdr = define_column("FDR", Probability),
    /// up or down: a hit; new or gone: the call changed recently; by_exclusion: a hit only because of exclusions.
    Call = define_column("call", Text),
    /// Whether the FDR is below the threshold.
    Hit = define_column("hit", Text),
    /// Whether the target is a hit only because of exclusions.
    ByExclusion = define_column("by_exclusion", Text),
    /// The 1-based position of the largest smoothed effect in the region.
    Summit = define_column("summit", Integer),
    /// The effect of each guide, with 0 at the centre.
    GuideEffectChart = define_column("guide effects", Strip(1.0)),
    /// The number of guides used.
    GuideCount = define_column("guides", Integer),
    /// The number of guides that lie at least 2 standard errors from 0, in the direction of the effect.
    SupportingGuideCount = define_column("supporting", Integer).with_file_header("supporting_guides"),

    // Guides.

    /// The guide's effect, pooled over replicates, in SDs of expression or as a natural log fold change.
    GuideEffect = define_column("effect", Signed),
    /// The guide's effect in one replicate.
    GuideReplicateEffect = define_column("{}", Signed),
    /// The FDR of the guide's target.
    TargetFdr = define_column("FDR", Probability),
    /// The guide's status and fit warnings; the inspector explains each.
    GuideFlags = define_column("flags", Text),
    /// Whether the guide is a control.
    Control = define_column("control", Text),
    /// Whether it is excluded from the results.
    Excluded = define_column("excluded", Text),
    /// Increases with the size of the anomaly and with the guide's influence on a call.
    OutlierScore = define_column("score", Decimal(1)).with_file_header("outlier"),
    /// Why the guide is an outlier.
    OutlierDescription = define_column("reason", LongText),
    /// The kind of outlier.
    OutlierKind = define_column("reason", Text),
    /// Whether the target is a hit only with this guide, or only without it.
    CallChange = define_column("call", Text),

    // MAUDE.

    /// MAUDE's mean expression of the guide, in SDs.
    GuideMean = define_column("mean", Signed),
    /// MAUDE's mean expression of the guide minus that of the controls, in SDs.
    GuideZ = define_column("Z {}", Signed).with_file_header("Z"),
    /// The log-likelihood ratio of the guide's mean against the controls' mean.
    LogLikelihoodRatio = define_column("llRatio {}", Decimal(1)).with_file_header("llRatio"),
    /// The guide's fraction of each bin's reads, from low to high expression.
    BinChart = define_column("bins", Sparkline),
    /// The number of guides used.
    MaudeGuideCount = define_column("guides", Integer).with_file_header("numGuides"),
    /// The mean Z of the guides, averaged over replicates, in SDs of expression.
    AverageMeanZ = define_column("meanZ", Signed),
    /// The mean Z of the guides in one replicate, in SDs of expression.
    MeanZ = define_column("Z {}", Signed).with_file_header("meanZ"),
    /// Stouffer's Z of the guides.
    StoufferZ = define_column("stoufferZ", Signed),
    /// Stouffer's Z of the guides, divided by the SD of the controls' Z.
    SignificanceZ = define_column("sigZ {}", Signed).with_file_header("significanceZ"),
    /// MAUDE's p-value in one replicate.
    MaudePValue = define_column("p.value", Probability),
    /// MAUDE's FDR in one replicate. Unlike the FDR in Hits, it is sensitive to a single off-target guide.
    MaudeFdr = define_column("FDR {}", Probability).with_file_header("FDR"),
    /// reproducible: significant in every replicate, with one sign; by_exclusion: a hit only because of exclusions.
    MaudeFlags = define_column("flags", Text),
    /// Whether it is significant in every replicate, with one sign.
    Reproducible = define_column("reproducible", Text),
    /// Expression as a percentage of normal.
    PercentExpression =
        define_column("% normal", Integer).with_file_header("percentExpression").with_file_format(Decimal(1)),

    // MAGeCK-MLE.

    /// The guide's id.
    MageckGuide = define_column("sgRNA", Text),
    /// The number of guides fitted.
    MleGuideCount = define_column("guides", Integer).with_file_header("sgRNA"),
    /// MAGeCK-MLE's effect on growth relative to the baseline, as a natural log fold change.
    Beta = define_column("beta {}", Signed).with_file_header("{}|beta"),
    /// MAGeCK-MLE's beta, shaded by its size.
    ShadedBeta = define_column("{}", Heat(1.0)),
    /// The beta divided by its standard error.
    WaldZ = define_column("{}|z", Signed),
    /// The p-value of the permutation test.
    PermutationPValue = define_column("{}|p-value", Probability),
    /// The FDR of the permutation test, computed after the betas. It is conservative: its null includes the hits.
    PermutationFdr = define_column("FDR {}", Probability).with_file_header("{}|fdr"),
    /// The p-value of the Wald test.
    WaldPValue = define_column("{}|wald-p-value", Probability),
    /// The FDR of the Wald test, for the selected contrast.
    WaldFdr = define_column("Wald", Probability).with_file_header("{}|wald-fdr"),
    /// no_data: no reads in any sample; control: only control guides; hit: called in Hits; by_exclusion: a hit only
    /// because of exclusions.
    GeneFlags = define_column("flags", Text),
    /// The gene's k-means cluster, by its betas.
    Cluster = define_column("cluster", Integer),
    /// The probability that the guide is active, or 0 if it was not fitted.
    Efficiency = define_column("eff", Decimal(2)),
    /// The guide's normalised count in each sample.
    CountChart = define_column("counts", Sparkline),

    // Robust rank aggregation.

    /// The gene's name.
    RraGene = define_column("id", Text),
    /// The number of ranked guides.
    RraGuideCount = define_column("num", Integer),
    /// The RRA score for depletion (neg) or enrichment (pos). Smaller values are more significant.
    RraScore = define_column("RRA {}", Probability).with_file_header("{}|score"),
    /// The p-value of the RRA score.
    RraPValue = define_column("{}|p-value", Probability),
    /// The FDR of the RRA score.
    RraFdr = define_column("{}|fdr", Probability),
    /// Twice RRA's FDR in the more significant direction, for the selected contrast.
    RraTwoSidedFdr = define_column("RRA FDR", Probability),
    /// The rank by the RRA score.
    RraRank = define_column("{}|rank", Integer),
    /// The number of guides whose percentile is at most alpha.
    RraGoodGuideCount = define_column("{}|goodsgrna", Integer),
    /// The gene's log2 fold change.
    RraFoldChange = define_column("{}|lfc", Signed),
    /// The guide's id, with the index of its pair if the samples are paired.
    RraGuide = define_column("sgrna", Text),
    /// The guide's gene.
    RraGuideGene = define_column("Gene", Text),
    /// The normalised count in one sample.
    RraNormalizedCount = define_column("{}", Decimal(1)),
    /// The normalised count in each control sample.
    ControlCounts = define_column("control_count", Text),
    /// The normalised count in each treatment sample.
    TreatmentCounts = define_column("treatment_count", Text),
    /// The median control count.
    ControlMean = define_column("control_mean", Decimal(1)),
    /// The median treatment count.
    TreatmentMean = define_column("treat_mean", Decimal(1)),
    /// The log2 ratio of those medians, each plus 1.
    RraGuideFoldChange = define_column("LFC", Signed),
    /// The variance between the guide's replicates.
    ObservedVariance = define_column("control_var", Decimal(1)),
    /// The variance that the model predicts from the median control count.
    ModelVariance = define_column("adj_var", Decimal(1)),
    /// The absolute z-score that guides are ranked by.
    RraGuideScore = define_column("score", Decimal(2)),
    /// The p-value of depletion.
    LowerPValue = define_column("p.low", Probability),
    /// The p-value of enrichment.
    UpperPValue = define_column("p.high", Probability),
    /// Twice the smaller of those p-values.
    TwoSidedPValue = define_column("p.twosided", Probability),
    /// The adjusted two-sided p-value.
    RraGuideFdr = define_column("FDR", Probability),
    /// Whether the median treatment count exceeds the median control count.
    HighInTreatment = define_column("high_in_treatment", Text),

    // Samples.

    /// The sample's name.
    Sample = define_column("sample", Text),
    /// The sample's role in the design.
    Role = define_column("role", Text),
    /// The state of the read files: waiting, growing, quiet, complete or damaged.
    ReadState = define_column("state", Text),
    /// The number of reads so far.
    ReadCount = define_column("reads", Integer),
    /// Recent counting rates, in reads per second.
    RateChart = define_column("rate", Sparkline),
    /// The fraction of reads that match a guide; 65% or more is typical.
    MappedFraction = define_column("mapped", Percent),
    /// Among reads with two known spacers, the fraction whose pair is no construct of the library.
    RecombinationRate = define_column("recombined", Percent),
    /// Mapped reads per guide; 300 is typical.
    Depth = define_column("depth", Integer).with_file_format(Decimal(1)),
    /// The fraction of guides with no read; under 1% is typical before selection.
    ZeroFraction = define_column("zero", Percent),
    /// The Gini index of the log counts; 0.1 is typical before selection and 0.2 after.
    Gini = define_column("Gini", Decimal(2)).with_file_header("gini"),
    /// The ratio of the 90th to the 10th percentile of the counts; under 10 is typical before selection.
    Skew = define_column("skew", Decimal(1)),
    /// The correlation of the sample's log counts with those of its replicates.
    ReplicateCorrelation = define_column("r", Decimal(2)).with_file_header("replicate_r"),
    /// The QC status and finding, by thresholds that depend on the sample's depth and role.
    Verdict = define_column("verdict", LongText),
    /// The QC status, by thresholds that depend on the sample's depth and role.
    QcStatus = define_column("level", Text),
    /// The QC finding that determined the status.
    QcFinding = define_column("verdict", Text),
    /// Whether the sample is excluded because it failed QC.
    ExcludedByQc = define_column("excluded_by_qc", Text),

    // The tables of `mageck count`.

    /// The guide's count in one sample.
    Count = define_column("{}", Integer),
    /// The guide's count in one sample, divided by the sample's size factor.
    NormalizedCount = define_column("{}", Decimal(2)),
    /// The name of the gene set.
    SetName = define_column("{}", Text),
    /// The number of genes in the set.
    SetSize = define_column("{}", Integer),
    /// The set's enrichment score or RRA score.
    SetScore = define_column("{}", Probability),
    /// The probability of the rank of the gene at which the running sum peaks.
    SetOrderProbability = define_column("{}", Probability),
    /// The probability that a random set of this size scores as well.
    SetPValue = define_column("{}", Probability),
    /// The false discovery rate over the gene sets.
    SetFdr = define_column("{}", Probability),
    /// The rank of the set.
    SetRank = define_column("{}", Integer),
    /// The number of genes before the peak of the running sum, or within alpha.
    SetLeadingCount = define_column("{}", Integer),
    /// Always 0, as in MAGeCK.
    SetFoldChange = define_column("{}", Signed),
    /// The ids of the two guides, joined by an underscore.
    PairIds = define_column("sgRNA1_sgRNA2", Text),
    /// The genes of the two guides, joined by an underscore.
    PairGenes = define_column("Gene1_Gene2", Text),
    /// The read files that were counted, or the sample's name if the counts come from a table.
    SummaryFiles = define_column("File", Text),
    /// The sample's name.
    SummaryLabel = define_column("Label", Text),
    /// The number of reads.
    SummaryReadCount = define_column("Reads", Integer),
    /// The number of reads that match a guide.
    SummaryMappedCount = define_column("Mapped", Integer),
    /// The fraction of reads that match a guide.
    SummaryMappedFraction = define_column("Percentage", Percent),
    /// The number of guides in the library.
    SummaryGuideCount = define_column("TotalsgRNAs", Integer),
    /// The number of guides with no read.
    SummaryZeroCount = define_column("Zerocounts", Integer),
    /// The Gini index of the log counts.
    SummaryGini = define_column("GiniIndex", Decimal(4)),
    /// The score for depletion of essential genes.
    DepletionScore = define_column("NegSelQC", Probability),
    /// The p-value of that score.
    DepletionPValue = define_column("NegSelQCPval", Probability),
    /// The same p-value, under MAGeCK's second name for one.
    DepletionPermutationPValue = define_column("NegSelQCPvalPermutation", Probability),
    /// The FDR of that score.
    DepletionFdr = define_column("NegSelQCPvalPermutationFDR", Probability),
    /// The number of essential genes tested.
    DepletionGeneCount = define_column("NegSelQCGene", Integer),
    /// A sequence that matches no guide.
    UnmatchedSequence = define_column("sequence", Text),

    // Stage runs and exclusions.

    /// When the stage finished.
    StageTime = define_column("time", Text),
    /// The stage that ran.
    Stage = define_column("stage", Text),
    /// The file, experiment or contrast that it processed.
    StageSubject = define_column("subject", Text),
    /// Which of its inputs changed.
    StageReason = define_column("reason", LongText),
    /// The elapsed time, in milliseconds.
    StageDuration = define_column("ms", Decimal(1)),
    /// The name of the excluded guide or sample.
    ExclusionName = define_column("name", Text),
    /// guide or sample.
    ExclusionKind = define_column("kind", Text),
    /// The reason that was recorded.
    ExclusionReason = define_column("reason", LongText),
    /// When it was excluded.
    ExclusionTime = define_column("time", Text),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_definition_gives_the_display_and_the_file_header() {
        let resolve_header = |id: ColumnId, destination| id.resolve_presentation(destination, "drug").0;
        assert_eq!(resolve_header(ColumnId::Beta, Destination::Display), "beta drug");
        assert_eq!(resolve_header(ColumnId::Beta, Destination::File), "drug|beta");
        assert_eq!(resolve_header(ColumnId::GuideZ, Destination::File), "Z");
    }

    #[test]
    fn help_joins_the_lines_of_the_doc_comment() {
        assert_eq!(ColumnId::Guide.get_help(), "The guide's id");
        assert!(ColumnId::GeneFlags.get_help().ends_with("a hit only because of exclusions"));
    }
}
