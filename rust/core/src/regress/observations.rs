//! A regression's rows in groups that agree in their log odds.

use super::formula::Formula;
use super::joint_type::JointType;
use crate::data::{Samples, gather_bits};
use crate::prelude::*;
use crate::simd::Block;

/// The patterns of a joint type, or else single rows, padded to whole lanes. Each has two *cells*:
/// all those where the target is -1 come first, and then those where it is +1.
pub struct Observations {
    pub log_odds: Vec<f64>,
    /// By cell.
    pub weights: Vec<f64>,
}

/// The first derivatives of the loss, as `f32`: for the cells of a joint type, or else for single
/// rows. Those that are not in use have no weight.
pub struct Residuals {
    pub values: Vec<Block>,
    pub weights: Vec<Block>,
    /// The cells, if these are.
    pub(super) cells: Option<usize>,
}

impl Residuals {
    /// Turns each of some columns of bits, one for each residual, into one for each row, which is
    /// clear where the row is not in use. The design's rows must not be merged.
    pub fn by_row(&self, samples: &Samples, formula: &Formula, columns: &mut [Vec<u16>]) {
        let len = samples.values().blocks_per_column() * Block::BITS / 16;
        let Some(cells) = self.cells else {
            if let Some(given) = samples.given() {
                let used: &[u16] = bytemuck::cast_slice(given.words(formula.target as usize));
                columns
                    .iter_mut()
                    .flat_map(|own| zip(own, used))
                    .for_each(|(own, used)| *own &= used);
            }
            return;
        };
        let bit = |cell: usize, own: &Vec<u16>| (own[cell / 16] >> (cell % 16) & 1) as u8;
        let code = |cell: usize| columns.iter().rfold(0, |code, own| code << 1 | bit(cell, own));
        let (codes, mut rows) = (Vec::from_iter((0..cells).map(code)), vec![0; 16 * len]);
        JointType::by_row(samples, formula, &codes, &mut rows);
        let mut words = vec![0; len / 4];
        for (place, own) in columns.iter_mut().enumerate() {
            gather_bits(&rows, place, &mut words);
            *own = bytemuck::cast_slice(&words).to_vec();
        }
    }
}
