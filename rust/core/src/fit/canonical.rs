//! Canonical parameters: θ_i = log μ_i and θ_ij = log(μ_ij / (μ_i μ_j)), rewritten as J and h.
//! They are the maximum-likelihood fit on a forest, and on any graph they make the empirical
//! marginals μ a fixed point of belief propagation (Heinemann and Globerson, 2014).

use crate::Model;
use crate::count::PairTable;
use crate::data::Samples;
use crate::graph::Edge;
use crate::prelude::*;
use crate::tuning::fit::on_graph::LEAST_COUNT;

/// `smoothing` is added to each cell of a pair's table, and twice to each of a variable's.
/// Couplings are clipped to `max_coupling`, and the fields then still match the means.
pub fn canonical_model(
    samples: &Samples,
    edges: Vec<Edge>,
    smoothing: f64,
    max_coupling: f64,
    control: &Control,
) -> Result<Model> {
    samples.check_variables(edges.as_flattened())?;
    let smoothing = smoothing.max(LEAST_COUNT);
    let coupling = |edge| {
        let cells =
            PairTable::of(samples, edge).0.map(|count| count as f64 * samples.unit() + smoothing);
        coupling_of(cells).clamp(-max_coupling, max_coupling)
    };
    let alone = |variable| half_log_odds(marginal(samples, variable, smoothing));
    let mut fields: Vec<f64> = (0..samples.variables()).map(alone).collect();
    let couplings = add_edges(samples, &edges, coupling, smoothing, &mut fields, control)?;
    Model::new(edges, couplings, fields)
}

/// The J that gives a pair the odds ratio of its table.
pub fn coupling_of([a, b, c, d]: [f64; 4]) -> f64 {
    (a * d / (b * c)).ln() / 4.0
}

/// Returns the `coupling` of each edge, and shifts `fields` so that its ends keep their marginals.
pub fn add_edges(
    samples: &Samples,
    edges: &[Edge],
    coupling: impl Fn(Edge) -> f64 + Sync,
    smoothing: f64,
    fields: &mut [f64],
    control: &Control,
) -> Result<Vec<f64>> {
    let fit_edge = |&edge: &Edge| {
        control.check()?;
        let (j, ends) = (coupling(edge), edge.map(|v| marginal(samples, v as usize, smoothing)));
        // Without smoothing, one end may be constant on the rows that have both.
        Ok(if j.is_finite() { (j, field_shifts(j, ends)) } else { (0.0, [0.0; 2]) })
    };
    let (couplings, shifts): (Vec<f64>, Vec<[f64; 2]>) =
        edges.par_iter().map(fit_edge).collect::<Result<_>>()?;
    for (&variable, shift) in zip(edges.as_flattened(), shifts.as_flattened()) {
        fields[variable as usize] += shift;
    }
    Ok(couplings)
}

/// A variable's probabilities of -1 and +1, kept apart since either may be tiny.
fn marginal(samples: &Samples, variable: usize, smoothing: f64) -> [f64; 2] {
    let (ones, rows) = (samples.ones()[variable], samples.observed()[variable]);
    let smoothing = smoothing / samples.unit();
    [rows - ones, ones].map(|c| (c as f64 + 2.0 * smoothing) / (rows as f64 + 4.0 * smoothing))
}

fn half_log_odds([minus, plus]: [f64; 2]) -> f64 {
    0.5 * (plus / minus).ln()
}

/// What an edge of a forest adds to the fields of its ends, so that they keep their marginals.
/// Those must be the variables' own, which differ from the pair's where cells are missing.
pub(super) fn field_shifts(coupling: f64, [first, second]: [[f64; 2]; 2]) -> [f64; 2] {
    let odds_ratio = (4.0 * coupling).exp();
    let cell = |x: usize, y: usize| {
        let ratio = if x == y { odds_ratio } else { odds_ratio.recip() };
        joint_probability([first[1 - x], first[x]], [second[1 - y], second[y]], ratio).ln()
    };
    let (diagonal, skew) = (cell(1, 1) - cell(0, 0), cell(1, 0) - cell(0, 1));
    [
        0.25 * (diagonal + skew) - half_log_odds(first),
        0.25 * (diagonal - skew) - half_log_odds(second),
    ]
}

/// P(A and B) from each event's `[1 - p, p]` and their odds ratio: the root of a quadratic, in
/// whichever form avoids cancellation.
pub(super) fn joint_probability([not_a, a]: [f64; 2], [not_b, b]: [f64; 2], ratio: f64) -> f64 {
    let excess = ratio - 1.0;
    let one_minus_both = not_a * not_b - a * b;
    let linear = one_minus_both + (a + b) * ratio;
    let discriminant = if excess > 0.0 {
        1.0 + 2.0 * excess * (a * not_b + b * not_a) + (excess * (a * not_b - b * not_a)).powi(2)
    } else {
        linear * linear - 4.0 * ratio * excess * a * b
    };
    if linear >= 0.0 {
        2.0 * ratio * a * b / (linear + discriminant.sqrt())
    } else {
        (linear - discriminant.sqrt()) / (2.0 * excess)
    }
}
