//! Learners of graphs and parameters.

pub mod greedy;
pub mod independence;
pub mod predictions;
pub mod regression;
pub mod sparse;
