//! The learner behind `SparseIsing`.
