//! Undirected graphs on the nodes `0..n`.

mod adjacency;
mod search;

pub use adjacency::{Adjacency, Edge};
pub use search::Ball;
