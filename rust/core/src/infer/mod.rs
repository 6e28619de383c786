//! Marginals, partition functions and most probable states.
