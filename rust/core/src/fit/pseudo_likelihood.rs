//! Maximum pseudo-likelihood on a given or complete graph.

use super::em::Em;
use super::on_graph::joint_goal;
use super::problem::{Fit, Problem};
use super::pseudo::{self, Ridge, StandardErrors};
use super::split::Split;
use crate::data::Samples;
use crate::graph::{Adjacency, Edge};
use crate::prelude::*;
use crate::regress::{Coding, Stop};
use crate::tuning::fit::on_graph::GROSS;
use crate::tuning::pseudo::{MAX_STEPS, TOLERANCE, affords_errors};

#[derive(Debug, Clone)]
pub struct PseudoLikelihood {
    pub fit: Fit,
    pub stop: Stop,
    /// Absent where they would cost far more than the fit.
    pub errors: Option<StandardErrors>,
}

/// `None` is the complete graph. Edges at constant variables are left out. With a given ridge, the
/// result is the plain optimum. Otherwise that stands unless its joint law is far from the data.
pub fn pseudo_likelihood(
    samples: &Samples,
    edges: Option<&[Edge]>,
    ridge: Option<f64>,
    control: &Control,
) -> Result<PseudoLikelihood> {
    let split = match (edges, ridge) {
        (None, None) => Split::at_copies(samples, control)?,
        _ => Split::whole(samples, edges)?,
    };
    let prior = ridge.map_or(Ridge::Auto(None), Ridge::Fixed);
    let problem = Problem::new(Coding::new(samples, control)?, split, (None, prior), control)?;
    let Problem { table, split, .. } = &problem;
    let optimum = problem.pseudo_likelihood(&[], (TOLERANCE, MAX_STEPS), control)?;
    let (parameters, chosen) = (optimum.parameters(), optimum.ridge);
    let fit = match ridge {
        _ if table.is_adjusted() => {
            problem.finish_adjusted(optimum.clone(), ridge.is_none(), control)?
        }
        None => problem.likelihood(&parameters, chosen, joint_goal(&problem, GROSS), control)?,
        Some(_) => problem.finish(&parameters, chosen, control)?,
    };
    let graph = Adjacency::new(samples.variables(), &split.core)?;
    let mut errors = None;
    if affords_errors((0..graph.nodes()).map(|node| graph.degree(node))) {
        // One draw of the missing cells has the curvatures of all.
        let drawn = problem.em.as_ref().map(|em| em.completed.clone().with_given(None));
        let of_core = pseudo::standard_errors(
            drawn.as_ref().unwrap_or(table),
            &split.core,
            &optimum,
            control,
        )?;
        let all = errors.insert(split.errors(table, of_core));
        if let Some(em) = &problem.em {
            allow_for_gaps(all, fit.model.edges(), em);
        }
        zip(&mut all.couplings, fit.model.edges())
            .for_each(|(e, edge)| *e *= samples.effect_on(edge).sqrt());
        zip(&mut all.fields, 0..).for_each(|(error, v)| *error *= samples.effect_on(&[v]).sqrt());
    }
    Ok(PseudoLikelihood { fit, stop: optimum.stop, errors })
}

/// Drawn cells are no evidence. A pair about which the table says nothing counts for one row.
fn allow_for_gaps(errors: &mut StandardErrors, edges: &[Edge], em: &Em) {
    let (rows, one_row) = (em.imputation.rows(), em.completed.size().recip());
    for (error, &edge) in zip(&mut errors.couplings, edges) {
        *error /= em.observed_share(edge).unwrap_or(one_row).sqrt();
    }
    for (error, &seen) in zip(&mut errors.fields, rows.observed()) {
        *error *= (rows.total() as f64 / seen.max(1) as f64).sqrt();
    }
}
