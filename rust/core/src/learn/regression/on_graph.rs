//! Parameters for a graph that another learner has found.

use petgraph::algo::bridges;
use petgraph::graph::UnGraph;
use petgraph::visit::EdgeRef;

use crate::bits::Samples;
use crate::count::PairTable;
use crate::exact::{Budget, Plan};
use crate::graph::{Adjacency, Edge};
use crate::solve::likelihood::{Target, fit_exactly};
use crate::solve::pseudo::{self, Effort, Ridge};
use crate::solve::{Coding, towards_independence};
use crate::{Control, Model, Result};

const EFFORT: Effort = Effort { tolerance: 1e-2, max_steps: 240 };
/// Where neighbours leave less than this share of a variable's variance, groups flip together, and
/// conditionals say little about how often.
const DETERMINED: f64 = 0.3;
/// For one exact evaluation of the likelihood.
const BUDGET: Budget = Budget::of(4e6);

/// Fits the bridges by maximum likelihood. So are the edges on cycles if some are strong and exact
/// inference is quick; otherwise, by pseudo-likelihood.
///
/// A distribution is the product of those of its parts, times p(x_i, x_j) / p(x_i) p(x_j) for each
/// bridge between them. That is exact on trees, and ties near-copies of a variable to it firmly,
/// where conditionals that are all but determined would say little.
pub fn fit_on_graph(samples: &Samples, edges: Vec<Edge>, control: &Control) -> Result<Model> {
    samples.check_variables(edges.as_flattened())?;
    let coding = Coding::new(samples)?;
    let mut is_bridge = vec![false; edges.len()];
    let graph = UnGraph::<(), ()>::from_edges(edges.iter().map(|&[i, j]| (i, j)));
    bridges(&graph).for_each(|bridge| is_bridge[bridge.id().index()] = true);
    drop(graph);
    let cyclic: Vec<Edge> = (0..edges.len()).filter(|&e| !is_bridge[e]).map(|e| edges[e]).collect();
    let mut fit = pseudo::fit(&coding.samples, &cyclic, Ridge::Auto, EFFORT, control)?;
    let is_determined = |(v, &left): (usize, &f64)| {
        left < DETERMINED * samples.ones()[v] as f64 * (1.0 - samples.share(v))
    };
    if (fit.corrected || fit.curvatures[cyclic.len()..].iter().enumerate().any(is_determined))
        && samples.observed().iter().all(|&rows| rows == samples.total())
        && let Some(plan) =
            Plan::search(&Adjacency::new(samples.variables(), &cyclic)?, BUDGET, control)?
    {
        let target = Target::new(&coding.samples, &cyclic, fit.ridge, control)?;
        let start = [fit.slopes, fit.intercepts].concat();
        fit.slopes = fit_exactly(&target, &plan, &start, EFFORT, control)?.parameters;
        fit.intercepts = fit.slopes.split_off(cyclic.len());
    }
    let (cyclic_couplings, mut fields) = fit.spin_parameters(&cyclic);
    let mut cyclic_couplings = cyclic_couplings.into_iter();
    let mut couplings = Vec::with_capacity(edges.len());
    for (&edge, is_bridge) in edges.iter().zip(is_bridge) {
        if is_bridge {
            control.check()?;
            let [coupling, first, second] = bridge(PairTable::of(&coding.samples, edge));
            fields[edge[0] as usize] += first;
            fields[edge[1] as usize] += second;
            couplings.push(coupling);
        } else {
            couplings.extend(cyclic_couplings.next());
        }
    }
    coding.restore(edges, couplings, fields)
}

/// J, and the additions to the two fields.
fn bridge(table: PairTable) -> [f64; 3] {
    let [a, b, c, d] = towards_independence(table.0.map(|count| count as f64));
    let (first, second) = ((c + d) / (a + b), (b + d) / (a + c));
    if !(first * second).is_normal() {
        return [0.0; 3];
    }
    [a * d / (b * c), c * d / (a * b * first * first), b * d / (a * c * second * second)]
        .map(|ratio| ratio.ln() / 4.0)
}
