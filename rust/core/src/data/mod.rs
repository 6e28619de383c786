//! Binary tables stored as one run of bits per column.

mod copies;
mod design_effect;
mod distinct;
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

pub use copies::originals;
pub use design_effect::DesignEffect;
pub use distinct::DistinctRows;
pub use matrix::{BitMatrix, count_ones, set_bits, set_rows};
pub use pack::{Cell, Packer, Packing, gather_bits};
pub use resample::draw_counts;
pub use samples::Samples;
pub use sparse::SparseColumns;
pub use transpose::{Transpose, transpose_squares};
pub use weights::{WeightTerm, Weights};
