//! Exact inference and sampling by junction tree.
