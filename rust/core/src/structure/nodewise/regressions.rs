//! Separate regressions of every variable on all others, and their merging into one model.

use crate::Model;
use crate::cluster::Executor;
use crate::data::Samples;
use crate::graph::Edge;
use crate::prelude::*;
use crate::regress::{Coding, Design, Evaluator, Loss, Regression};
use crate::structure::sparse::imputation_model;

/// Each variable's own view of the model, in the original spins.
pub struct Nodewise {
    /// The nonzero J by `[target, feature]`, with the two directions of an edge side by side.
    pub couplings: Vec<(Edge, f64)>,
    pub fields: Vec<f64>,
    means: Vec<f64>,
    converged: bool,
}

/// The merged regressions, the data's P(+1) of each variable, and whether all solvers converged.
pub struct NodewiseFit {
    pub model: Model,
    pub means: Vec<f64>,
    pub converged: bool,
}

impl Nodewise {
    /// `regress` gets a regression, and `scale` of each variable's share of +1. It leaves the
    /// solution in the formula, and says whether it converged. Missing cells are drawn first.
    pub fn fit<L: Loss>(
        samples: &Samples,
        scale: impl Fn(f64) -> f64,
        control: &Executor,
        regress: impl Fn(&mut Evaluator<L>, &mut Regression, &[f64]) -> Result<bool> + Sync,
    ) -> Result<Self> {
        let coding = Coding::new(samples)?;
        let em = imputation_model(samples, control)?;
        let (used, n) =
            (em.map_or_else(|| coding.samples.clone(), |em| em.completed), samples.variables());
        let scale = |v| if used.is_constant(v) { 0.0 } else { scale(used.share(v)) };
        let scales: Vec<f64> = (0..n).map(scale).collect();
        let targets: Vec<u32> = (0..n as u32).filter(|&v| scales[v as usize] > 0.0).collect();
        let design = Design::new(&used);
        design.rows(control)?;
        control.begin("regressing", targets.len() as u64);
        let solve = |&target: &u32| {
            let mut own = Regression::new(design.formula(target, &[]));
            let converged = regress(&mut Evaluator::new(&design, control), &mut own, &scales)?;
            control.advance(1).map(|()| (own.formula().clone(), converged))
        };
        let (formulas, converged): (Vec<_>, Vec<bool>) =
            targets.par_iter().with_max_len(1).map(solve).collect::<Result<_>>()?;
        let alone = |v: usize| samples.log_odds(v) / 2.0;
        let (mut couplings, mut fields) = (Vec::new(), Vec::from_iter((0..n).map(alone)));
        for formula in formulas {
            let (target, slopes) = (formula.target, formula.slopes().map(|(_, slope)| slope));
            let field = formula.coefficients[0] / 2.0 + slopes.sum::<f64>() / 4.0;
            fields[target as usize] = coding.sign(&[target]) * field;
            let turn =
                |(other, slope)| ([target, other], coding.sign(&[target, other]) * slope / 4.0);
            couplings.extend(formula.slopes().map(turn));
        }
        couplings.sort_by_key(|&([i, j], _): &(Edge, f64)| [i.min(j), i.max(j), i]);
        let (means, converged) = (coding.means(&used), !converged.contains(&false));
        Ok(Self { couplings, fields, means, converged })
    }

    /// With these couplings in place of the regressions' own.
    pub fn merged(self, (edges, couplings): (Vec<Edge>, Vec<f64>)) -> Result<NodewiseFit> {
        let Self { fields, means, converged, .. } = self;
        Ok(NodewiseFit { model: Model::new(edges, couplings, fields)?, means, converged })
    }

    /// Averages each edge's two couplings, and keeps it if `keep(nonzero ends, average)`.
    pub fn average(&self, keep: impl Fn(usize, f64) -> bool) -> (Vec<Edge>, Vec<f64>) {
        let edges = self.couplings.chunk_by(|([i, j], _), (other, _)| [*j, *i] == *other);
        let average = |ends: &[(Edge, f64)]| {
            let coupling = ends.iter().map(|&(_, coupling)| coupling / 2.0).sum();
            keep(ends.len(), coupling).then_some((ends[0].0, coupling))
        };
        edges.filter_map(average).unzip()
    }
}
