//! Parameters on a given graph.

mod adjustment;
mod canonical;
mod em;
mod imputation;
pub mod likelihood;
mod maximum_likelihood;
mod on_graph;
pub mod predictions;
mod problem;
pub mod pseudo;
mod pseudo_likelihood;
mod split;
#[cfg(test)]
mod tests;

pub use adjustment::Adjustment;
pub use canonical::canonical_model;
pub use em::Em;
pub use maximum_likelihood::{MaximumLikelihood, Options, maximum_likelihood};
pub use on_graph::{Start, fit_canonically, fit_on_graph};
pub use problem::Fit;
pub use pseudo_likelihood::{PseudoLikelihood, pseudo_likelihood};
