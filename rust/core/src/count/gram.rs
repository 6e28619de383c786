//! The inner kernel of the all-pairs pass: AND, popcount and add over a tile of column pairs.

use std::iter::zip;
use std::ops::Range;

use crate::bits::{BitMatrix, Weights};
use crate::simd::{Block, Kernel, Vector, dispatch};
use crate::{Control, Result};

/// The left columns multiplied at once, one in each vector lane.
pub const PANEL: usize = VECTORS * Block::WORDS;
const VECTORS: usize = 2;
/// The words per column in one sweep, chosen so that the panel stays in the first-level cache.
const DEPTH: usize = 192;

/// Multiplies a panel of bit columns with many others. Holds the buffers between calls.
#[derive(Default)]
pub struct Gram {
    /// Word `w` of all the panel's columns, side by side.
    panel: Vec<[Block; VECTORS]>,
    counts: Vec<[Block; VECTORS]>,
}

impl Gram {
    /// For each of the `right` columns and each of up to [`PANEL`] `left` columns, the weight of
    /// the rows where both are set. Unused lanes are zero.
    pub fn multiply(
        &mut self,
        (left, lanes): (&BitMatrix, Range<usize>),
        (right, columns): (&BitMatrix, Range<usize>),
        weights: Option<&Weights>,
        control: &Control,
    ) -> Result<&[[u64; PANEL]]> {
        assert!(lanes.len() <= PANEL && left.rows() == right.rows());
        self.counts.clear();
        self.counts.resize(columns.len(), Default::default());
        let words = left.rows().div_ceil(64).next_multiple_of(2);
        let planes = weights.map(Weights::planes);
        for start in (0..words).step_by(DEPTH) {
            control.check()?;
            let depth = start..words.min(start + DEPTH);
            for digit in 0..planes.map_or(1, BitMatrix::columns) {
                self.load_panel(left, lanes.clone(), depth.clone());
                if let Some(planes) = planes {
                    for (row, &plane) in zip(&mut self.panel, &planes.words(digit)[start..]) {
                        *row = row.map(|block| block.and(Block::splat(plane)));
                    }
                }
                let (panel, counts) = (&self.panel[..], &mut self.counts[..]);
                dispatch(Sweep { panel, right, first: columns.start, start, digit, counts });
            }
        }
        Ok(bytemuck::cast_slice(&self.counts))
    }

    fn load_panel(&mut self, left: &BitMatrix, lanes: Range<usize>, depth: Range<usize>) {
        if lanes.len() < PANEL {
            self.panel.clear();
        }
        self.panel.resize(depth.len(), Default::default());
        let rows: &mut [[u64; PANEL]] = bytemuck::cast_slice_mut(&mut self.panel);
        for (lane, column) in lanes.enumerate() {
            for (row, &word) in zip(&mut *rows, &left.words(column)[depth.clone()]) {
                row[lane] = word;
            }
        }
    }
}

/// Adds 2^`digit` times the products of the panel with the columns of `right` from `first` on,
/// over the words from `start` on.
struct Sweep<'a> {
    panel: &'a [[Block; VECTORS]],
    right: &'a BitMatrix,
    first: usize,
    start: usize,
    digit: usize,
    counts: &'a mut [[Block; VECTORS]],
}

impl Kernel for Sweep<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(mut self) {
        let mut done = 0;
        if V::REGISTERS >= 32 {
            while done + 4 <= self.counts.len() {
                self.tile::<V, 4>(done);
                done += 4;
            }
        }
        for column in done..self.counts.len() {
            self.tile::<V, 1>(column);
        }
    }
}

impl Sweep<'_> {
    /// A carry-save adder folds two products into a running bit of ones, so only its carries
    /// need a popcount: five instructions for two words on AVX-512, instead of six.
    #[inline(always)]
    fn tile<V: Vector, const WIDTH: usize>(&mut self, offset: usize) {
        let panel = self.panel.as_chunks::<2>().0;
        let mut columns: [&[[u64; 2]]; WIDTH] = [&[]; WIDTH];
        for (c, column) in columns.iter_mut().enumerate() {
            let words = &self.right.words(self.first + offset + c)[self.start..];
            *column = &words.as_chunks().0[..panel.len()];
        }
        let mut ones = [[V::zero(); VECTORS]; WIDTH];
        let mut twos = [[V::zero(); VECTORS]; WIDTH];
        for (step, [even, odd]) in panel.iter().enumerate() {
            for c in 0..WIDTH {
                let [first, second] = columns[c][step];
                let (first, second) = (V::splat(first), V::splat(second));
                for v in 0..VECTORS {
                    let before = ones[c][v];
                    let between = before.xor_and(V::load(&even[v]), first);
                    ones[c][v] = between.xor_and(V::load(&odd[v]), second);
                    twos[c][v] = twos[c][v].add(before.falls(between, ones[c][v]).count_ones());
                }
            }
        }
        for c in 0..WIDTH {
            for v in 0..VECTORS {
                let found = twos[c][v].add(twos[c][v]).add(ones[c][v].count_ones()).store();
                for (count, found) in zip(&mut self.counts[offset + c][v].0, found.0) {
                    *count += found << self.digit;
                }
            }
        }
    }
}
