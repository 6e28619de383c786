//! Parameters for a graph that another learner has found.

use super::means::{SLIGHT, mend_means};
use super::split::Split;
use crate::bits::Samples;
use crate::graph::Edge;
use crate::solve::Coding;
use crate::solve::pseudo::{self, Effort, Ridge};
use crate::{Control, Model, Result};

const EFFORT: Effort = Effort { tolerance: 1e-2, max_steps: 240 };

/// Fits the bridges by maximum likelihood, and the edges on cycles by pseudo-likelihood unless the
/// model would then miss the data's means.
pub fn fit_on_graph(samples: &Samples, edges: &[Edge], control: &Control) -> Result<Model> {
    samples.check_variables(edges.as_flattened())?;
    let (coding, split) = (Coding::new(samples)?, Split::at_bridges(edges));
    let mut fit = pseudo::fit(&coding.samples, &split.core, Ridge::Auto, EFFORT, control)?;
    mend_means(&coding.samples, &split.core, &mut fit, SLIGHT, control)?;
    let (couplings, fields) = fit.spin_parameters(&split.core);
    split.model(&coding, couplings, fields, control)
}
