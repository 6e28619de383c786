//! Every heuristic: cost estimates, budgets, tolerances and statistical defaults, each with its
//! reason. There is one file for each part of the crate, and nothing here imports from the rest.
//!
//! A cost estimate may choose between algorithms that compute the same thing. It never chooses the
//! estimator. Constants that follow from a data layout or from mathematics stay beside their code.

pub mod count;
pub mod dependence;
pub mod fit;
pub mod model;
pub mod pseudo;
pub mod regress;
pub mod structure;
pub mod system;
