//! k-means clustering, which orders the rows of a heat map.

use super::summary;

/// The number of Lloyd iterations. There is no test of convergence.
const ITERATION_COUNT: usize = 50;

/// Returns the cluster index of each point. Farthest-point initialization makes the result deterministic.
pub fn cluster_k_means(points: &[Vec<f64>], cluster_count: usize) -> Vec<usize> {
    let mut centers: Vec<Vec<f64>> = Vec::new();
    for _ in 0..cluster_count.min(points.len()) {
        let compute_distance = |point: &[f64]| find_nearest_center(&centers, point).1;
        let farthest =
            points.iter().max_by(|first, second| compute_distance(first).total_cmp(&compute_distance(second)));
        centers.extend(farthest.cloned());
    }
    centers.sort_by(|first, second| first[0].total_cmp(&second[0]));

    let mut assignments = Vec::new();
    for _ in 0..ITERATION_COUNT {
        assignments = points.iter().map(|point| find_nearest_center(&centers, point).0).collect();
        for (cluster, center) in centers.iter_mut().enumerate().filter(|(cluster, _)| assignments.contains(cluster)) {
            let members = points.iter().zip(&assignments).filter(|(_, assignment)| **assignment == cluster);
            for (axis, coordinate) in center.iter_mut().enumerate() {
                *coordinate = summary::compute_mean(members.clone().map(|(point, _)| point[axis]));
            }
        }
    }
    assignments
}

/// Returns the index of the center nearest to `point` and its squared distance, or zeros if there is no center.
fn find_nearest_center(centers: &[Vec<f64>], point: &[f64]) -> (usize, f64) {
    let compute_distance = |center: &Vec<f64>| center.iter().zip(point).map(|(x, y)| (x - y).powi(2)).sum::<f64>();
    let distances = centers.iter().map(compute_distance).enumerate();
    distances.min_by(|(_, first), (_, second)| first.total_cmp(second)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn separates_distinct_patterns() {
        let points = [[2.0, 0.1], [-2.0, -2.0], [0.0, 2.0], [2.1, 0.0], [-1.8, -2.1], [0.1, 1.9]].map(Vec::from);
        assert_eq!(super::cluster_k_means(&points, 3), [2, 0, 1, 2, 0, 1]);
    }
}
