//! Chow-Liu forests and their extension to graphs of high girth.

mod canonical;
mod edges;
mod forest;
mod held_out;
mod ranking;

pub use canonical::canonical_model;
pub use edges::greedy_edges;
pub use held_out::conditional_log_likelihood;
pub use ranking::{Ranking, Weight};
