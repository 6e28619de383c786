//! Estimators that regress each variable on others.

mod lasso;
mod maximum_likelihood;
mod nodewise;
mod on_graph;
mod pseudo_likelihood;
mod screening;

pub use lasso::{Rule, nodewise_lasso};
pub use maximum_likelihood::{MaximumLikelihood, Options, maximum_likelihood};
pub use on_graph::fit_on_graph;
pub use pseudo_likelihood::{PseudoLikelihood, pseudo_likelihood};
pub use screening::{ScreeningLoss, interaction_screening};
