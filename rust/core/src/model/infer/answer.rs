//! What inference finds, and how far that can be off.

use crate::model::exact::Marginals;
use crate::prelude::*;
use crate::{Conditioned, Model};

/// How belief propagation stopped.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Convergence {
    pub converged: bool,
    pub iterations: usize,
    /// The last iteration's largest change in a message's log-odds, with the damping divided out.
    /// It may be overstated by a factor of up to two.
    pub residual: f64,
}

/// How far an [`Inference`] can be off.
#[derive(Debug, Clone, PartialEq)]
pub enum Accuracy {
    /// No further than rounding.
    Exact,
    /// Belief propagation, with bounds on the error of any marginal and of log Z if it has them.
    Bethe { convergence: Convergence, bounds: Option<[f64; 2]> },
    /// Standard errors, and whether they are within the tolerance.
    Sampled { nodes: Vec<f64>, log_partition: f64, entropy: f64, converged: bool },
}

impl Accuracy {
    pub fn converged(&self) -> bool {
        match self {
            Self::Exact => true,
            Self::Bethe { convergence, bounds } => convergence.converged || bounds.is_some(),
            Self::Sampled { converged, .. } => *converged,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Inference {
    pub marginals: Marginals,
    /// The log of the total weight of the states that agree with the evidence.
    pub log_partition: f64,
    pub accuracy: Accuracy,
}

impl Inference {
    /// The entropy, log Z less the mean exponent, with its error bound or standard error.
    pub fn entropy(&self, model: &Model) -> (f64, Option<f64>) {
        let pairs = self.marginals.edges.iter().map(|p| p[0][0] + p[1][1] - p[0][1] - p[1][0]);
        let means = self.marginals.nodes.iter().map(|p| 2.0 * p - 1.0);
        let terms = zip(pairs, model.couplings()).chain(zip(means, model.fields()));
        let entropy = self.log_partition - terms.map(|(mean, weight)| mean * weight).sum::<f64>();
        let size = |parameters: &[f64]| parameters.iter().map(|p| p.abs()).sum::<f64>();
        let error = match self.accuracy {
            Accuracy::Exact => Some(0.0),
            Accuracy::Bethe { bounds, .. } => bounds.map(|[marginal, log_z]| {
                log_z + marginal * (4.0 * size(model.couplings()) + 2.0 * size(model.fields()))
            }),
            Accuracy::Sampled { entropy, .. } => Some(entropy),
        };
        (entropy, error)
    }

    /// Restates marginals and errors of a part for the whole model. The other variables keep their
    /// marginals in `nodes`, without error, and count as independent.
    pub(super) fn lift(&mut self, part: &Conditioned, whole: &Model, nodes: Vec<f64>) {
        let nodes = part.spread(&self.marginals.nodes, nodes);
        let product = |ends: &[u32; 2]| {
            let [first, second] = ends.map(|end| [1.0 - nodes[end as usize], nodes[end as usize]]);
            first.map(|a| second.map(|b| a * b))
        };
        let mut edges: Vec<_> = whole.edges().iter().map(product).collect();
        for (ends, table) in zip(part.model.edges(), &self.marginals.edges) {
            let [i, j] = ends.map(|end| part.free[end as usize] as usize);
            edges[whole.graph().find_edge(i, j).expect("an induced edge")] = *table;
        }
        if let Accuracy::Sampled { nodes: errors, .. } = &mut self.accuracy {
            *errors = part.spread(errors, vec![0.0; nodes.len()]);
        }
        self.marginals = Marginals { nodes, edges };
    }
}
