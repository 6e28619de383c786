//! Conditional mutual information thresholding (Anandkumar, Tan and Willsky, Algorithm 3):
//! a pair is an edge unless some small set of other variables separates it.

mod cmit;
mod exhaustive;
mod informative;
mod local;
mod neighbourhoods;
mod separation;
mod stepwise;
mod subsets;
#[cfg(test)]
mod tests;

pub use cmit::{MAX_SET_SIZE, cmit_exhaustive, cmit_local, cmit_table};
pub use exhaustive::Exhaustive;
pub(crate) use local::TestEdges;
pub use neighbourhoods::{Level, try_neighbourhoods};
pub use separation::Verdict;
