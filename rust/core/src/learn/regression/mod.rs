//! Estimators that regress each variable on others.

mod exact_fit;
mod lasso;
mod nodewise;
mod on_graph;
mod pseudo_likelihood;
mod screening;

pub use lasso::{Rule, nodewise_lasso};
pub use on_graph::fit_on_graph;
pub(super) use pseudo_likelihood::fitted_edges;
pub use pseudo_likelihood::{PseudoLikelihood, pseudo_likelihood};
pub use screening::{ScreeningLoss, interaction_screening};
