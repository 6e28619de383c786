//! Maximum likelihood by junction tree, as a finish for pseudo-likelihood.

use std::iter::zip;

use crate::bits::Samples;
use crate::count::PairTable;
use crate::exact::Plan;
use crate::graph::Edge;
use crate::solve::lbfgs::{self, Point};
use crate::solve::pseudo::{Effort, PseudoFit, on_slopes};
use crate::{Control, Model, Result};

/// Moves the fit to where the model has the means and correlations of the samples, which must be
/// complete, but for the pull of the same prior.
pub fn maximise_likelihood(
    samples: &Samples,
    edges: &[Edge],
    plan: &Plan,
    fit: &mut PseudoFit,
    effort: Effort,
    control: &Control,
) -> Result<()> {
    let (k, rows, ridge) = (edges.len(), samples.total() as f64, on_slopes(fit.ridge) / 2.0);
    let means: Vec<f64> = (0..samples.variables()).map(|v| samples.share(v)).collect();
    let both: Vec<f64> =
        edges.iter().map(|&edge| PairTable::of(samples, edge).0[3] as f64 / rows).collect();
    // As in the pseudo-likelihood, a position holds slopes and then centred intercepts.
    let centre = |slopes: &[f64], intercepts: &mut [f64], sign: f64| {
        for (&[i, j], slope) in zip(edges, slopes) {
            intercepts[i as usize] += sign * slope * means[j as usize];
            intercepts[j as usize] += sign * slope * means[i as usize];
        }
    };
    let read = |position: &[f64], fit: &mut PseudoFit| {
        fit.slopes.copy_from_slice(&position[..k]);
        fit.intercepts.copy_from_slice(&position[k..]);
        centre(&fit.slopes, &mut fit.intercepts, -1.0);
    };
    centre(&fit.slopes, &mut fit.intercepts, 1.0);
    let mut point = Point::new([&fit.slopes[..], &fit.intercepts].concat());
    let evaluate = |point: &mut Point| {
        read(&point.position, fit);
        let (couplings, fields) = fit.spin_parameters(edges);
        let all_minus = couplings.iter().sum::<f64>() - fields.iter().sum::<f64>();
        let model = Model::new(edges.to_vec(), couplings, fields)?;
        let laws = plan.factorize(&model, control)?;
        let marginals = laws.marginals(control)?;
        point.value = rows * (laws.log_partition() - all_minus);
        for (node, (&mean, intercept)) in zip(&means, &fit.intercepts).enumerate() {
            point.value -= rows * intercept * mean;
            let is_free = !samples.is_constant(node);
            point.gradient[k + node] =
                if is_free { rows * (marginals.nodes[node] - mean) } else { 0.0 };
            point.diagonal[k + node] = rows * mean * (1.0 - mean) + 1.0;
        }
        for (edge, (ends, slope)) in zip(edges, &fit.slopes).enumerate() {
            let [i, j] = ends.map(|end| end as usize);
            point.value += slope * (ridge * slope / 2.0 - rows * both[edge]);
            point.gradient[edge] = rows * (marginals.edges[edge][1][1] - both[edge])
                + ridge * slope
                - (means[j] * point.gradient[k + i] + means[i] * point.gradient[k + j]);
            point.diagonal[edge] = fit.curvatures[edge] / 2.0
                + rows * both[edge] * (1.0 - means[i]) * (1.0 - means[j]);
        }
        control.advance(1)
    };
    lbfgs::minimise(&mut point, evaluate, effort.tolerance, effort.max_steps)?;
    read(&point.position, fit);
    Ok(())
}
