//! Standard errors from each variable's own Hessian, so that their cost is linear on sparse graphs.

use super::objective::{PseudoFit, on_slopes};
use crate::data::Samples;
use crate::graph::{Adjacency, Edge};
use crate::prelude::*;
use crate::regress::{Design, Evaluator, Formula, Logistic, Order, Pooling, Regression, Ridge};

/// Of J and of h.
#[derive(Debug, Clone)]
pub struct StandardErrors {
    pub couplings: Vec<f64>,
    pub fields: Vec<f64>,
}

/// What one regression knows.
struct Conditional {
    information: Vec<f64>,
    field_error: f64,
    variance: f64,
    unexplained: f64,
    rows: f64,
}

/// The two conditionals of an edge see the same rows, so their information does not just add.
pub fn standard_errors(
    samples: &Samples,
    edges: &[Edge],
    fit: &PseudoFit,
    control: &Control,
) -> Result<StandardErrors> {
    let graph = Adjacency::new(samples.variables(), edges)?;
    control.begin("standard errors", graph.nodes() as u64);
    let design = Design::new(samples);
    let formulas = Vec::from_iter((0..graph.nodes()).map(|node| fit.formula(&graph, node)));
    let (dense, alone) = (design.dense(), design.unexplained(control)?);
    design.prepare(formulas.iter(), control)?;
    let conditional = |formula: Formula| {
        let (size, mut regression) = (formula.coefficients.len(), Regression::new(formula));
        Evaluator::<Logistic>::new(&design, control).evaluate(&mut regression, Order::Hessian)?;
        let factor = Ridge::new(on_slopes(fit.ridge) / 2.0).factor(&regression);
        let variance = |weight: &dyn Fn(usize) -> f64| {
            factor.whiten(&mut Vec::from_iter((0..size).map(weight)))
        };
        let information = (dense..size).map(|k| 1.0 / variance(&|l| f64::from(l == k))).collect();
        let field_error =
            variance(&|l| if l == 0 { 0.5 } else { 0.25 * f64::from(l >= dense) }).sqrt();
        let rows = regression.derivatives.totals.iter().sum::<f64>().max(1.0);
        let variance = regression.derivatives.curvatures[0] / rows;
        let unexplained = regression.unexplained(alone(regression.formula().target)).min(1.0);
        control.advance(1).map(|()| Conditional {
            information,
            field_error,
            variance,
            unexplained,
            rows,
        })
    };
    let locals: Vec<Conditional> =
        formulas.into_par_iter().map(conditional).collect::<Result<_>>()?;
    let of_edge = |&[i, j]: &Edge| {
        let [a, b] = [i, j].map(|end| &locals[end as usize]);
        let place =
            |end: u32, other| graph.neighbours(end as usize).partition_point(|&v| v < other);
        let information = [a.information[place(i, j)], b.information[place(j, i)]];
        let pooling = Pooling::new(information, [a.variance, b.variance], a.rows.min(b.rows));
        let left = if samples.is_adjusted() { [a.unexplained, b.unexplained] } else { [0.0; 2] };
        pooling.with_common_causes(left).variance().sqrt() / 4.0
    };
    let fields = locals.iter().map(|local| local.field_error).collect();
    Ok(StandardErrors { couplings: edges.iter().map(of_edge).collect(), fields })
}
