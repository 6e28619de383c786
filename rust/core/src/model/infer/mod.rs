//! Marginals, log Z, likelihoods and most probable states, each with a statement of its error.

mod answer;
mod bounds;
mod leaves;
mod monte_carlo;
mod optimum;
mod propagation;
mod query;
mod rows;
mod settings;
mod shifted;
#[cfg(test)]
mod tests;
mod walks;

pub use answer::{Accuracy, Convergence, Inference};
pub use bounds::{Truncation, marginal_bounds};
pub use optimum::most_probable;
pub use propagation::beliefs_from_above;
pub use query::{infer, log_partition};
pub use rows::{fill_probabilities, log_likelihoods};
pub use settings::{Method, Schedule, Settings};
pub use shifted::{fill_shifted_probabilities, shifted_log_likelihoods};
