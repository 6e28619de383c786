//! Learning, sampling and inference for Ising models.
//!
//! A model is p(x) ∝ exp(Σ J_ij x_i x_j + Σ h_i x_i) over x in {-1, +1}ⁿ, and information is in
//! nats. Long routines take a [`Control`] and run on the current rayon pool; their results do not
//! depend on the number of threads or on the instruction set.

pub mod bits;
pub mod cluster;
mod control;
pub mod count;
mod error;
pub mod exact;
pub mod graph;
pub mod infer;
mod lanes;
pub mod learn;
pub mod memory;
mod model;
pub mod rng;
pub mod sample;
#[allow(unsafe_code)]
pub mod simd;
pub mod solve;
#[cfg(test)]
mod testing;
pub mod worker;

pub use control::{Control, Progress};
pub use error::{Error, Result};
pub use model::{Conditioned, Model};
