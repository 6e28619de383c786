//! The joint types of a few fixed variables with each of many others. The cells of the fixed ones
//! are the lanes of one [`Gram`] product, which is quicker than separate counts.

use std::ops::Range;
use std::slice::ChunksExact;

use super::gram::{Gram, PANEL, PanelRow};
use super::joint::joint_counts;
use crate::data::Samples;
use crate::prelude::*;
use crate::simd::{Kernel, Vector, dispatch};

/// Holds the buffers between calls.
#[derive(Default)]
pub struct JointExtensions {
    gram: Gram,
    cells: Vec<u64>,
}

impl JointExtensions {
    /// For each of `others`, the [`joint_counts`] of that variable followed by two or more `fixed`.
    /// The others must have no gaps.
    pub fn count(
        &mut self,
        samples: &Samples,
        fixed: &[u32],
        others: impl ExactSizeIterator<Item = u32> + Clone,
        control: &Control,
    ) -> Result<ChunksExact<'_, u64>> {
        let (half, lanes) = (1 << fixed.len(), PANEL.min(1 << fixed.len()));
        self.cells.resize(half * (1 + 2 * others.len()), 0);
        let (totals, types) = self.cells.split_at_mut(half);
        joint_counts(samples, fixed, totals);
        for first in (0..half).step_by(lanes) {
            let load = |panel: &mut [_], words| {
                dispatch(LoadCells { samples, fixed, first, words, panel })
            };
            let right = (samples.values(), others.clone().map(|other| other as usize));
            let plus =
                self.gram.multiply_panel((load, lanes), right, samples.weights(), control)?;
            for (k, cells) in types.chunks_exact_mut(2 * half).enumerate() {
                let either = &totals[first..];
                // Four at a time, a length that the compiler knows.
                for lane in (0..lanes).step_by(4) {
                    let (either, plus) = (&either[lane..][..4], &plus[k][lane..][..4]);
                    let minus: [u64; 4] = std::array::from_fn(|c| either[c] - plus[c]);
                    cells[first + lane..][..4].copy_from_slice(&minus);
                    cells[half + first + lane..][..4].copy_from_slice(plus);
                }
            }
        }
        Ok(types.chunks_exact(2 * half))
    }
}

/// Fills each lane with the rows in one cell of a joint type, from cell `first` on.
struct LoadCells<'a> {
    samples: &'a Samples,
    fixed: &'a [u32],
    first: usize,
    words: Range<usize>,
    panel: &'a mut [PanelRow],
}

impl Kernel for LoadCells<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { samples, fixed, first, words, panel } = self;
        panel.fill(bytemuck::cast([u64::MAX; PANEL]));
        for (bit, variable) in fixed.iter().rev().map(|&v| v as usize).enumerate() {
            let mut flips = [0; PANEL];
            for (lane, flip) in flips.iter_mut().enumerate() {
                *flip = (((first + lane) >> bit & 1) as u64).wrapping_sub(1);
            }
            let flips: PanelRow = bytemuck::cast(flips);
            let seen = samples.seen().map(|seen| seen.words(variable));
            let values = samples.values().words(variable);
            for (row, word) in zip(&mut *panel, words.clone()) {
                let seen = V::splat(seen.map_or(u64::MAX, |seen| seen[word]));
                for (lanes, flips) in zip(row, &flips) {
                    let matching = V::splat(values[word]).xor(V::load(flips)).and(seen);
                    *lanes = V::load(lanes).and(matching).store();
                }
            }
        }
    }
}
