//! Chow-Liu forests and their extension to graphs of high girth.

mod canonical;
mod edges;
mod forest;
mod ranking;

pub use canonical::canonical_model;
pub use edges::greedy_edges;
pub use ranking::{Ranking, Weight};
