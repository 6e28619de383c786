//! The Ising model, with exact inference, sampling and approximate inference.

#[cfg(test)]
pub(crate) mod enumeration;
pub mod exact;
pub mod infer;
mod ising;
pub mod sample;
mod shifts;

pub use ising::{Conditioned, Model};
pub use shifts::{Effects, ShiftedModel};
