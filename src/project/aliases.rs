//! The recognized headers and keywords, as `normalize_keyword` returns them. `docs/inputs.md` lists them.

use super::table::Aliases;

pub const GUIDE: Aliases = &[
    "guide",
    "guideid",
    "guidename",
    "sgrna",
    "sgrnaid",
    "sgrnaname",
    "grna",
    "grnaid",
    "grnaname",
    "grnasystematicname",
    "sgid",
    "gid",
    "uid",
    "id",
    "oligoid",
    "name",
];
pub const SEQUENCE: Aliases = &[
    "sequence",
    "seq",
    "guidesequence",
    "guideseq",
    "sgrnasequence",
    "sgrnaseq",
    "grnasequence",
    "sgrnatargetsequence",
    "targetsequence",
    "spacer",
    "protospacer",
    "barcodesequence",
    "constructbarcode",
];
pub const TARGET: Aliases = &[
    "element",
    "gene",
    "genesymbol",
    "targetgenesymbol",
    "annotatedgenesymbol",
    "genename",
    "symbol",
    "target",
    "targetgene",
    "geneid",
    "elementid",
    "genes",
];
pub const CONTROL: Aliases =
    &["control", "iscontrol", "negativecontrol", "negcontrol", "nt", "isnontargeting", "nontargeting"];
/// Columns that classify guides, in which `CONTROL_LABELS` mark the negative controls.
pub const GUIDE_CATEGORY: Aliases = &[
    "type",
    "guidetype",
    "sgrnatype",
    "grnatype",
    "targettype",
    "category",
    "guidecategory",
    "class",
    "group",
    "targetgroup",
];
pub const CONTROL_LABELS: Aliases = &[
    "control",
    "negativecontrol",
    "negcontrol",
    "negctrl",
    "nontargeting",
    "nontargetingcontrol",
    "nontarget",
    "ntc",
    "safetargeting",
    "safeharbor",
    "safeharbour",
];
pub const CHROMOSOME: Aliases = &["chrom", "chr", "chromosome", "seqnames"];
pub const POSITION: Aliases =
    &["pos", "position", "location", "cutsite", "coordinate", "pam3primeendcoord", "start", "chromstart"];
pub const SUBLIBRARY: Aliases = &["sublibrary", "sublib", "subpool"];
/// Unused annotation columns, which are never inferred to be the guide id or the target.
pub const IGNORED: Aliases = &[
    "strand",
    "end",
    "pam",
    "library",
    "source",
    "type",
    "category",
    "class",
    "set",
    "pool",
    "note",
    "notes",
    "comment",
    "comments",
    "description",
];
/// Numeric columns that are not samples in a table with a chromosome column.
pub const INTERVAL: Aliases = &["start", "end", "stop", "chromstart", "chromend", "strand", "width", "length"];

pub const SAMPLE: Aliases = &["sample", "samples", "sampleid", "samplename", "label"];
pub const FASTQ: Aliases = &["fastq", "fastq1", "fastqr1", "file", "files"];
pub const SECOND_FASTQ: Aliases = &["fastq2", "fastqr2"];
pub const BARCODE: Aliases = &["barcode", "index", "index1", "i7", "i7index"];
pub const SECOND_INDEX: Aliases = &["index2", "barcode2", "i5", "i5index"];
pub const SCREEN: Aliases = &["screen", "screenid"];
pub const REPLICATE: Aliases = &["replicate", "rep", "expt", "experiment", "donor"];
pub const BIN: Aliases = &["bin", "binname"];
pub const CONDITION: Aliases = &["condition", "treatment", "group"];

/// The names of the unsorted bin.
pub const UNSORTED: Aliases = &["unsorted", "ns", "notsorted", "presort", "input", "back", "background", "bulk"];

/// The names of the initial condition of a growth screen.
pub const BASELINE: Aliases =
    &["day0", "d0", "t0", "time0", "baseline", "initial", "plasmid", "pdna", "library", "input"];
