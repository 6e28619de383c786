//! Estimators that regress each variable on others.

mod lasso;
mod maximum_likelihood;
mod means;
mod nodewise;
mod on_graph;
mod pseudo_likelihood;
mod screening;
mod split;

pub use lasso::{Rule, nodewise_lasso};
pub use maximum_likelihood::{MaximumLikelihood, Options, maximum_likelihood};
pub use on_graph::fit_on_graph;
pub use pseudo_likelihood::{PseudoLikelihood, pseudo_likelihood};
pub use screening::{ScreeningLoss, interaction_screening};
