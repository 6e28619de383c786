//! Maximum pseudo-likelihood on a given or complete graph.

use crate::bits::Samples;
use crate::graph::{Adjacency, Edge};
use crate::solve::pseudo::{self, Effort, Ridge, StandardErrors};
use crate::solve::{Coding, Stop};
use crate::{Control, Model, Result, memory};

#[derive(Debug, Clone)]
pub struct PseudoLikelihood {
    pub model: Model,
    pub ridge: f64,
    pub stop: Stop,
    pub corrected: bool,
    /// Absent where they would cost far more than the fit.
    pub errors: Option<StandardErrors>,
}

const EFFORT: Effort = Effort { tolerance: 1e-5, max_steps: 2000 };
/// Standard errors take degree³ operations for each variable.
const MAX_DEGREE_FOR_ERRORS: f64 = 400.0;

/// `None` is the complete graph. Edges at constant variables are left out.
pub fn pseudo_likelihood(
    samples: &Samples,
    edges: Option<&[Edge]>,
    ridge: Ridge,
    control: &Control,
) -> Result<PseudoLikelihood> {
    let edges = fitted_edges(samples, edges)?;
    let coding = Coding::new(samples)?;
    let fit = pseudo::fit(&coding.samples, &edges, ridge, EFFORT, control)?;
    let graph = Adjacency::new(samples.variables(), &edges)?;
    let cubes: f64 = (0..graph.nodes()).map(|node| (graph.degree(node) as f64).powi(3)).sum();
    let errors = (cubes <= MAX_DEGREE_FOR_ERRORS.powi(4))
        .then(|| pseudo::standard_errors(&coding.samples, &edges, &fit, control))
        .transpose()?;
    let (couplings, fields) = fit.spin_parameters(&edges);
    Ok(PseudoLikelihood {
        model: coding.restore(edges, couplings, fields)?,
        ridge: fit.ridge,
        stop: fit.stop,
        corrected: fit.corrected,
        errors,
    })
}

/// The given edges, or all pairs, less those at constant variables.
pub(super) fn fitted_edges(samples: &Samples, edges: Option<&[Edge]>) -> Result<Vec<Edge>> {
    let Some(edges) = edges else { return complete_graph(samples) };
    samples.check_variables(edges.as_flattened())?;
    let varies = |edge: &&Edge| !edge.iter().any(|&end| samples.is_constant(end as usize));
    Ok(edges.iter().filter(varies).copied().collect())
}

fn complete_graph(samples: &Samples) -> Result<Vec<Edge>> {
    let varying: Vec<u32> =
        (0..samples.variables() as u32).filter(|&v| !samples.is_constant(v as usize)).collect();
    let purpose = format!("the complete graph on {} variables", varying.len());
    memory::ensure_fits(pseudo::BYTES_PER_EDGE * (varying.len() as f64).powi(2) / 2.0, &purpose)?;
    let later =
        |(position, &i): (usize, &u32)| varying[position + 1..].iter().map(move |&j| [i, j]);
    Ok(varying.iter().enumerate().flat_map(later).collect())
}
