//! Binary tables stored as one run of bits per column.

mod basis;
mod copies;
mod covariates;
mod design_effect;
mod distinct;
mod factors;
mod gather;
mod matrix;
mod pack;
mod resample;
mod rows;
mod samples;
mod sparse;
mod storage;
mod transpose;
mod weights;

pub use basis::Basis;
pub use copies::originals;
pub use covariates::{Covariates, centre};
pub use design_effect::DesignEffect;
pub use distinct::DistinctRows;
pub use factors::{Curve, Factors};
pub use matrix::{BitMatrix, count_ones, set_bits, set_rows};
pub use pack::{Cell, Packer, Packing, gather_bits};
pub use resample::draw_counts;
pub use samples::Samples;
pub use sparse::SparseColumns;
pub use transpose::{Transpose, transpose_squares};
pub use weights::{WeightTerm, Weights};
