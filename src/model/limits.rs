//! The size limits of the inputs, each far above practical use. `docs/inputs.md` lists them.

/// One line of a table.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// One line of a table that has a column per guide.
pub const MAX_TRANSPOSED_LINE_BYTES: usize = 16 << 20;
/// One table, after decompression.
pub const MAX_TABLE_BYTES: u64 = 2 << 30;
/// Lines of a table, including blank lines and comments.
pub const MAX_TABLE_LINES: usize = 20_000_000;
/// Decompressed size divided by compressed size, for a gzipped table or a workbook.
pub const MAX_TABLE_EXPANSION_RATIO: u64 = 100;
/// The decompressed size up to which `MAX_TABLE_EXPANSION_RATIO` does not apply.
pub const TABLE_EXPANSION_EXEMPT_BYTES: u64 = 128 << 20;
/// Rows of a count table or a library.
pub const MAX_GUIDES: usize = 10_000_000;
/// Genes of a ranking. The running sum of a gene set is an integer of up to half the cube of this.
pub const MAX_RANKED_GENES: usize = 1_000_000;
/// Samples of a project.
pub const MAX_SAMPLES: usize = 5_000;
/// Guides times samples.
pub const MAX_COUNT_CELLS: usize = 250_000_000;
/// Bins of one experiment.
pub const MAX_BINS: usize = 64;
/// Reads of one guide in one sample.
pub const MAX_COUNT_VALUE: f64 = 1e15;
/// Columns of a design matrix, without the baseline.
pub const MAX_CONDITIONS: usize = 500;

/// One FASTQ, SAM or BAM record.
pub const MAX_RECORD_BYTES: usize = 16 << 20;
/// Consecutive whitespace in a FASTQ file.
pub const MAX_FASTQ_BLANK_BYTES: usize = 1 << 20;
/// The text of a BAM file's header.
pub const MAX_BAM_HEADER_BYTES: usize = 1 << 30;
/// The records of a SAM or BAM file that are held in memory until their mates occur.
pub const MAX_UNPAIRED_BYTES: usize = 256 << 20;
/// Distinct barcode names in a SAM or BAM file.
pub const MAX_BARCODE_NAMES: usize = 1000;

/// `RunInfo.xml`.
pub const MAX_RUN_INFO_BYTES: usize = 4 << 20;
/// Reads of a run, including index reads.
pub const MAX_RUN_READS: usize = 8;
/// Cycles of a run.
pub const MAX_RUN_CYCLES: usize = 1100;
/// Tiles of a run.
pub const MAX_RUN_TILES: usize = 100_000;
/// Clusters of one tile.
pub const MAX_TILE_CLUSTERS: u64 = 50_000_000;
/// Samples of a `SampleSheet.csv`, summed over lanes.
pub const MAX_SHEET_ROWS: usize = 50_000;
