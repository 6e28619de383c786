//! Row-wise views of [`Samples`]: unpacking, stacking and picking rows.

use ndarray::{ArrayViewMut2, Axis};

use super::{BitMatrix, Covariates, Samples};
use crate::prelude::*;
use crate::simd::{Block, vectorized};

/// The columns unpacked together: their words stay in the first-level cache.
const STRIP: usize = 512;

impl Samples {
    /// Writes -1 and +1, and 0 for a missing cell, into a row-major array of the table's shape.
    pub fn unpack_into(&self, mut spins: ArrayViewMut2<i8>, control: &Control) -> Result<()> {
        let fits = spins.dim() == (self.rows(), self.variables()) && spins.is_standard_layout();
        require!(fits, "the output must be a row-major array of the table's shape");
        let bands = spins.axis_chunks_iter_mut(Axis(0), Block::BITS).into_par_iter();
        bands.enumerate().try_for_each(|(block, mut band)| {
            for (strip, mut tile) in band.axis_chunks_iter_mut(Axis(1), STRIP).enumerate() {
                control.check()?;
                let first = strip * STRIP;
                expand(self.values(), block, first, &mut tile, |_, bit| 2 * bit - 1);
                if let Some(seen) = self.seen() {
                    expand(seen, block, first, &mut tile, |spin, bit| spin & -bit);
                }
            }
            Ok(())
        })
    }

    /// The rows of all parts in turn, without their weights. Each part is freed once it is copied.
    pub fn stack(mut parts: Vec<Self>, control: &Control) -> Result<Self> {
        if parts.len() == 1 && parts[0].weights().is_none() {
            return Ok(parts.remove(0));
        }
        let (rows, n) =
            (parts.iter().map(Self::rows).sum(), parts.first().map_or(0, Self::variables));
        require!(parts.iter().all(|part| part.variables() == n), "the parts differ in width");
        let mut values = BitMatrix::zeros(rows, n)?;
        let has_gaps = parts.iter().any(|part| part.seen().is_some());
        let mut seen = has_gaps.then(|| BitMatrix::zeros(rows, n)).transpose()?;
        let covariates = Vec::from_iter(parts.iter().filter_map(Self::covariates));
        let covariates =
            (!covariates.is_empty()).then(|| Covariates::stack(&covariates)).transpose()?;
        let mut first = 0;
        for part in parts {
            control.check()?;
            values.paste_rows(first, part.values());
            match (&mut seen, part.seen()) {
                (Some(seen), Some(own)) => seen.paste_rows(first, own),
                (Some(seen), None) => seen.paste_rows(first, &BitMatrix::ones(part.rows(), n)?),
                (None, _) => {}
            }
            first += part.rows();
        }
        Self::new(values, seen)?.with_covariates(covariates)
    }

    /// The columns of this table and then those of another with as many rows, without weights.
    pub fn beside(&self, other: &Self) -> Result<Self> {
        let (rows, n) = (self.rows(), self.variables() + other.variables());
        let (mut values, mut seen) = (BitMatrix::zeros(rows, n)?, BitMatrix::ones(rows, n)?);
        for (part, first) in [(self, 0), (other, self.values().blocks().len())] {
            let paste = |to: &mut BitMatrix, from: &BitMatrix| {
                to.blocks_mut()[first..][..from.blocks().len()].copy_from_slice(from.blocks());
            };
            paste(&mut values, part.values());
            part.seen().inspect(|own| paste(&mut seen, own));
        }
        Self::new(values, Some(seen))
    }

    /// A copy of the given rows, in that order, with their weights if `weighted`. Rows may repeat.
    pub fn select_rows(&self, rows: &[usize], weighted: bool, control: &Control) -> Result<Self> {
        require!(rows.iter().all(|&row| row < self.rows()), "a row index is out of range");
        let seen = self.seen().map(|seen| seen.select_rows(rows, control)).transpose()?;
        let selected = Self::new(self.values().select_rows(rows, control)?, seen)?;
        let covariates = self.covariates().map(|own| own.select_rows(rows)).transpose()?;
        let mut selected = selected.with_effect_of(self).with_covariates(covariates)?;
        if weighted && self.weights().is_some() {
            selected =
                selected.with_weights(Some(rows.iter().map(|&r| self.weight(r)).collect()))?;
        }
        Ok(selected.with_unit(if weighted { self.unit() } else { 1.0 }))
    }
}

/// Updates each cell of a tile from its bit, for the tile at `block` and column `first`.
fn expand(
    bits: &BitMatrix,
    block: usize,
    first: usize,
    tile: &mut ArrayViewMut2<i8>,
    update: impl Fn(i8, i8) -> i8,
) {
    let (mut words, mut bytes) = ([0u64; STRIP], [0u8; STRIP]);
    let width = tile.ncols();
    vectorized!({
        for (row, cells) in tile.rows_mut().into_iter().enumerate() {
            if row % 64 == 0 {
                for (column, word) in words[..width].iter_mut().enumerate() {
                    *word = bits.column(first + column)[block].0[row / 64];
                }
            }
            if row % 8 == 0 {
                for (byte, word) in zip(&mut bytes[..width], &words) {
                    *byte = (word >> (row % 64)) as u8;
                }
            }
            let cells = cells.into_slice().expect("rows are contiguous");
            for (cell, byte) in zip(cells, &bytes) {
                *cell = update(*cell, i8::from(byte & 1 << (row % 8) != 0));
            }
        }
    });
}
