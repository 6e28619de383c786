//! Maximum pseudo-likelihood: all variables' regressions at once, sharing one slope per edge
//! (Besag, 1975).

mod errors;
mod objective;

pub use errors::{StandardErrors, standard_errors};
pub use objective::{
    BYTES_PER_EDGE, PseudoFit, Ridge, SlopePrior, fit, on_slopes, refit, spin_parameters,
};
