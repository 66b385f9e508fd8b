//! Every constant of the null model and the target test, with its unit and its justification.
//!
//! "Error" is a guide's standard deviation under the fitted null model.

/// Degrees of freedom of the Student t likelihood that fits the center and the variance of null guides. 4 is the
/// usual robust choice: it is 89% efficient for normal data, and an off-target guide has bounded influence.
pub const NOISE_DEGREES_OF_FREEDOM: f64 = 4.0;

/// A guide counts as null while the mean effect of its siblings is within about this many errors of the center.
/// The mean of three null siblings has an SD of 0.63 errors at a correlation of 0.1. A wider kernel admits weak hits
/// to the null and costs recall; a narrower one misses the offsets of null targets.
pub const SIBLING_KERNEL_WIDTH: f64 = 0.65;

/// The fraction of an active target's guides that look null. In published dropout screens, 10% to 40% of the guides
/// of essential genes lie within 2 errors of the center.
pub const INACTIVE_GUIDE_FRACTION: f64 = 0.25;

/// At most this fraction of the apparently null guides at any residual is attributed to active targets, which bounds
/// the error in a library with fewer inactive guides than `INACTIVE_GUIDE_FRACTION`.
pub const MAX_CONTAMINATION_FRACTION: f64 = 0.7;

/// The weight, in guides, of the Cauchy prior on the null distribution. It puts about one guide beyond 4 errors, so
/// that a guide more extreme than all N null guides has a tail probability near 1 / N, and not near 0.
pub const TAIL_PRIOR_GUIDE_COUNT: f64 = 10.0;

/// The weight, in guides, of the prior on the sibling correlation, and of the controls' median as a prior on the
/// center. It decides a screen of a few targets, and vanishes in one of hundreds.
pub const PRIOR_GUIDE_COUNT: f64 = 20.0;

/// The prior correlation of sibling guides, as measured in the non-essential genes of published dropout screens.
pub const PRIOR_SIBLING_CORRELATION: f64 = 0.1;

/// The fraction of the sibling covariance that is a shift of all of a target's guides, as copy number causes. The
/// rest is a shared tendency to off-target effects, as in a gene family. A screen cannot separate the two.
pub const SHIFT_COVARIANCE_FRACTION: f64 = 0.5;

/// The number of targeting guides with siblings at which a control counts as half a guide in the null distribution.
/// Controls are less variable than guides that cut, so they decide the null only where targets cannot.
pub const CONTROL_HALF_WEIGHT_GUIDE_COUNT: f64 = 1000.0;

/// The gamma shape of Lancaster's method. At 1 (Fisher's method) a single guide can make a hit, and at infinity
/// (Stouffer's method) one inactive guide can cancel two active ones.
pub const LANCASTER_SHAPE: f64 = 4.0;

/// Beyond this z-score (p = 0.0005), a target's z-score grows with `FAR_TAIL_SLOPE`. Between replicates of published
/// screens, 5% of targets have p < 0.05, but without this discount about 3 times too many have p < 0.00005.
/// The slope is about the largest at which those comparisons stay free of such hits.
pub const FAR_TAIL_Z_SCORE: f64 = 3.5;
pub const FAR_TAIL_SLOPE: f64 = 0.6;

/// Beyond this many errors, a residual has logarithmic influence on a target's effect.
pub const RESIDUAL_COMPRESSION_SCALE: f64 = 2.0;

/// A guide supports its target's effect if it lies at least this many errors from the center in that direction.
pub const MIN_SUPPORTING_Z_SCORE: f64 = 2.0;

/// The smallest fraction of the false discovery rate that goes to either direction, so that an enriched gene in a
/// dropout screen needs a p-value at most 10 times smaller than under equal weights.
pub const MIN_DIRECTION_WEIGHT: f64 = 0.05;

/// The prior number of hits in each direction, which keeps the weights equal in a screen with few hits.
pub const PRIOR_HIT_COUNT: f64 = 5.0;

/// With a smaller total weight of null guides, no target is tested.
pub const MIN_NULL_GUIDE_COUNT: f64 = 6.0;

/// Tiled guides outside every target are siblings in runs of this many neighbours, the size of a typical window.
pub const TILED_RUN_LENGTH: usize = 5;

/// A region is its peak's full width at half maximum, and a valley below that level always separates two peaks.
pub const PEAK_HEIGHT_FRACTION: f64 = 0.5;

/// A shallower valley separates two peaks if it lies this many standard errors below the lower one.
pub const MIN_VALLEY_Z_SCORE: f64 = 3.0;
