//! The forest in a graph that has the highest penalised likelihood (Chow and Liu, 1968).
//!
//! Fields are not penalised, so every variable keeps its mean and each edge is a problem of its own.

use petgraph::unionfind::UnionFind;

use super::Measured;
use super::target::TargetMoments;
use crate::fit::canonical::{field_shifts, joint_probability};
use crate::prelude::*;
use crate::regress::towards_independence;
use crate::tuning::fit::likelihood::{FOREST_STEPS, FOREST_TOLERANCE};
use crate::tuning::model::GRAIN;

/// An edge on its own: its slope, its P(+1, +1), and the fall of the loss that it brings.
struct Lone {
    slope: f64,
    moment: f64,
    gain: f64,
}

/// The moments of the edges outside the forest are those of independence.
pub fn best(target: &TargetMoments, control: &Control) -> Result<Measured> {
    let (edges, means) = (&target.edges, target.means());
    let sides = |edge: usize| edges[edge].map(|v| [1.0 - means[v as usize], means[v as usize]]);
    let fit = |edge| control.check().map(|()| fit_alone(target, edge, sides(edge)));
    let all = (0..edges.len()).into_par_iter().with_min_len(GRAIN).map(fit);
    let lone: Vec<Lone> = all.collect::<Result<_>>()?;
    let mut order = Vec::from_iter(0..edges.len());
    order.par_sort_by(|&a, &b| lone[b].gain.total_cmp(&lone[a].gain));

    let entropy = |&p: &f64| -p * p.ln() - (1.0 - p) * (-p).ln_1p();
    let mut loss = target.rows * means.iter().map(entropy).sum::<f64>();
    let (mut parameters, mut moments) = (vec![0.0; edges.len()], target.moments.clone());
    parameters.extend(means.iter().map(|p| (p / (1.0 - p)).ln()));
    let mut trees = UnionFind::new(means.len());
    for edge in order {
        let ([i, j], Lone { slope, moment, gain }) = (edges[edge], &lone[edge]);
        moments[edge] = means[i as usize] * means[j as usize];
        if trees.union(i, j) {
            (parameters[edge], moments[edge], loss) = (*slope, *moment, loss - gain);
            for (end, shift) in zip([i, j], field_shifts(slope / 4.0, sides(edge))) {
                parameters[edges.len() + end as usize] += 2.0 * shift - slope / 2.0;
            }
        }
    }
    let log_partition = (loss - target.partial_loss(&parameters)) / target.rows;
    Ok(Measured { parameters, moments, log_partition, loss, error: 0.0 })
}

/// Newton's method on the slope, from that of the table.
fn fit_alone(target: &TargetMoments, edge: usize, [first, second]: [[f64; 2]; 2]) -> Lone {
    let (rows, ridge, wanted) = (target.rows, target.ridge_of(edge), target.moments[edge]);
    let cells = |both: f64| {
        [first[0] - second[1] + both, second[1] - both, first[1] - both, both]
            .map(|p| p.max(1e-300))
    };
    let [a, b, c, d] = towards_independence(cells(wanted).map(|p| rows * p));
    let (mut slope, mut moment) = ((a * d / (b * c)).ln(), wanted);
    for step in 1..=FOREST_STEPS {
        moment = joint_probability(first, second, slope.exp());
        let gradient = rows * (moment - wanted) + ridge * slope;
        let curvature = rows / cells(moment).map(f64::recip).iter().sum::<f64>() + ridge;
        if gradient * gradient <= FOREST_TOLERANCE * curvature || step == FOREST_STEPS {
            break;
        }
        slope -= (gradient / curvature).clamp(-1.0, 1.0);
    }
    let terms = zip(cells(wanted), zip(cells(moment), cells(first[1] * second[1])));
    let information: f64 = terms.map(|(seen, (own, apart))| seen * (own / apart).ln()).sum();
    Lone { slope, moment, gain: rows * information - ridge * slope * slope / 2.0 }
}
