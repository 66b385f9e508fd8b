//! Scatter plots of target scores, in which a cursor can select a target.

use super::figure::{Axis, Layer, Plot, Shape, StyleRole};
use crate::snapshot::{ContrastResults, Method};
use crate::stats::numeric::summary::compute_quantile;

/// Points in the same cell of a grid of this size are drawn once. No terminal or report resolves more.
const GRID_SIZE: [f64; 2] = [800.0, 400.0];
/// A cursor step shorter than this fraction of an axis is taken only if there is no longer one.
const MIN_STEP_FRACTION: f64 = 0.012;
/// Exceeds the cost of any step within the plot.
const SHORT_STEP_PENALTY: f64 = 10.0;
/// The cost of moving across the requested direction, relative to moving along it.
const SIDEWAYS_COST: f64 = 3.0;
/// The hit volcano is capped at twice this quantile of `-log10 p`, and at no less than `MIN_VOLCANO_CAP`.
const VOLCANO_CAP_QUANTILE: f64 = 0.995;
const MIN_VOLCANO_CAP: f64 = 20.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum HitMarker {
    None,
    Up,
    Down,
    ByExclusion,
}

impl HitMarker {
    fn from_target(contrast: &ContrastResults, target: usize) -> Self {
        match contrast.get_hits().filter(|_| contrast.is_hit(target)) {
            None => Self::None,
            Some(_) if contrast.is_hit_by_exclusion(target) => Self::ByExclusion,
            Some(hits) if hits.calls.targets[target].effect < 0.0 => Self::Down,
            Some(_) => Self::Up,
        }
    }
}

/// The shape, style and legend entry of each marker, in drawing order.
const MARKER_LAYERS: [(HitMarker, Shape, StyleRole, &str); 4] = [
    (HitMarker::None, Shape::Dots, StyleRole::Faint, ""),
    (HitMarker::Down, Shape::Marks('▾'), StyleRole::Down, "hit, down"),
    (HitMarker::Up, Shape::Marks('▴'), StyleRole::Up, "hit, up"),
    (HitMarker::ByExclusion, Shape::Marks('×'), StyleRole::Warning, "hit by exclusion"),
];

/// One point per target, marked by the hit caller's call.
pub struct Scatter {
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// By target index. A target with a NaN coordinate is not drawn.
    pub points: Vec<(f64, f64)>,
    markers: Vec<HitMarker>,
}

impl Scatter {
    fn new(contrast: &ContrastResults, x_label: &str, y_label: &str, points: Vec<(f64, f64)>) -> Self {
        Self {
            x: Axis::from_values(x_label, points.iter().map(|point| point.0)),
            y: Axis::from_values(y_label, points.iter().map(|point| point.1)),
            markers: (0..points.len()).map(|target| HitMarker::from_target(contrast, target)).collect(),
            points,
        }
    }

    /// Returns the position of `target` as fractions of the two axes.
    fn normalize_point(&self, target: u32) -> (f64, f64) {
        let (x, y) = self.points[target as usize];
        (self.x.to_fraction(x), self.y.to_fraction(y))
    }

    /// Returns the plot of `targets`, with the axes of all targets.
    #[must_use]
    pub fn build_plot(&self, targets: &[u32]) -> Plot {
        let mut layers = Vec::new();
        for (marker, shape, style, label) in MARKER_LAYERS {
            let mut occupied_cells = foldhash::HashSet::default();
            let mut points = Vec::new();
            for &target in targets.iter().filter(|&&target| self.markers[target as usize] == marker) {
                let (x, y) = self.normalize_point(target);
                if (x + y).is_finite() && occupied_cells.insert([(x * GRID_SIZE[0]) as u16, (y * GRID_SIZE[1]) as u16])
                {
                    points.push(self.points[target as usize]);
                }
            }
            if !points.is_empty() {
                layers.push(Layer::new(shape, style, points).with_label(label));
            }
        }
        Plot { x: self.x.clone(), y: self.y.clone(), layers }
    }

    /// Returns the index in `targets` of the nearest point from `targets[start_index]` in an axis-aligned direction.
    #[must_use]
    pub fn find_neighbor(&self, targets: &[u32], start_index: usize, [right, up]: [f64; 2]) -> Option<usize> {
        let (start_x, start_y) = self.normalize_point(*targets.get(start_index)?);
        let compute_cost = |(index, &target): (usize, &u32)| {
            let (x, y) = self.normalize_point(target);
            let forward_distance = (x - start_x) * right + (y - start_y) * up;
            let sideways_distance = ((x - start_x) * up + (y - start_y) * right).abs();
            let penalty = if forward_distance < MIN_STEP_FRACTION { SHORT_STEP_PENALTY } else { 0.0 };
            (forward_distance > 0.0).then_some((forward_distance + SIDEWAYS_COST * sideways_distance + penalty, index))
        };
        let costs = targets.iter().enumerate().filter_map(compute_cost);
        costs.min_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, index)| index)
    }
}

/// Returns the axis labels of the effect and of the significance by `method`.
fn get_axis_labels(method: Method) -> (&'static str, &'static str) {
    match method {
        Method::HitCaller => ("effect", "-log10 p"),
        Method::MleWald => ("beta", "-log10 Wald p"),
        Method::Rra => ("log fold change", "-log10 RRA p"),
    }
}

/// Returns significance against effect, or `None` if `method` has no result for `contrast`.
#[must_use]
pub fn build_volcano(contrast: &ContrastResults, method: Method) -> Option<Scatter> {
    let scores = contrast.get_target_scores(method)?;
    let mut heights: Vec<f64> = (0..scores.count_targets()).map(|target| scores.get_negative_log10_p(target)).collect();
    // The hit caller's log p-values have no floor, so a few targets with hundreds of guides would compress the rest.
    if method == Method::HitCaller {
        let cap = (2.0 * compute_quantile(heights.iter().copied(), VOLCANO_CAP_QUANTILE)).max(MIN_VOLCANO_CAP);
        for height in &mut heights {
            *height = height.clamp(0.0, cap);
        }
    }
    let (x_label, y_label) = get_axis_labels(method);
    Some(Scatter::new(contrast, x_label, y_label, scores.iter_effects().zip(heights).collect()))
}

/// Returns effect against its 1-based rank, or `None` if `method` has no result for `contrast`.
#[must_use]
pub fn build_rank_plot(contrast: &ContrastResults, method: Method) -> Option<Scatter> {
    let scores = contrast.get_target_scores(method)?;
    let points = scores.rank_effects().into_iter().zip(scores.iter_effects()).collect();
    Some(Scatter::new(contrast, "rank", get_axis_labels(method).0, points))
}

/// Returns the effects in `contrast` against those in the first other contrast, or `None` if either has no result.
#[must_use]
pub fn build_contrast_comparison(contrast: &ContrastResults, method: Method) -> Option<Scatter> {
    let reference = contrast.get_analysis().iter_contrasts().find(|other| other.get_id() != contrast.get_id())?;
    let (x_scores, y_scores) = (reference.get_target_scores(method)?, contrast.get_target_scores(method)?);
    let [x_label, y_label] =
        [reference.get_id(), contrast.get_id()].map(|id| format!("{} {id}", get_axis_labels(method).0));
    Some(Scatter::new(contrast, &x_label, &y_label, x_scores.iter_effects().zip(y_scores.iter_effects()).collect()))
}
