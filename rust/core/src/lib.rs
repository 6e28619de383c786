//! Learning, sampling and inference for Ising models.
//!
//! A model is p(x) ∝ exp(Σ J_ij x_i x_j + Σ h_i x_i) over x in {-1, +1}ⁿ, and information is in
//! nats. Long routines take a [`Control`] and run on the current rayon pool; their results do not
//! depend on the number of threads or on the instruction set.

pub mod cluster;
mod control;
pub mod count;
pub mod data;
pub mod dependence;
mod error;
pub mod fit;
pub mod graph;
pub mod memory;
pub mod model;
pub mod regress;
pub mod rng;
#[allow(unsafe_code)]
pub mod simd;
pub mod structure;
#[cfg(test)]
mod testing;
pub mod tuning;
pub mod worker;

pub use control::{Control, Monitor};
pub use error::{Error, Result};
pub use model::{Conditioned, Model};

/// What nearly every module needs. All of it lies below them.
mod prelude {
    pub use std::iter::zip;

    pub use rayon::prelude::*;
    pub use serde::{Deserialize, Serialize};

    pub use crate::{Control, Error, Monitor, Result, memory, require};
}
