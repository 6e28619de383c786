//! Picks rows of a matrix. Its columns are turned into rows 64 at a time, so that one word moves
//! 64 cells.

use std::iter::zip;

use rayon::prelude::*;

use super::{BitMatrix, transpose_squares};
use crate::simd::{Block, Kernel, Vector, dispatch};
use crate::{Control, Result, memory};

/// Turning all rows takes about as long as picking one in this many, cell by cell.
const FEW_PICKS: usize = 32;
/// With fewer columns than this, most of each word would be idle.
const FEW_COLUMNS: usize = 4;

/// 512 rows of 64 columns. Row `r` is word `r / 64` of block `r % 64`.
type Turned = [Block; 64];

impl BitMatrix {
    /// A copy of the given rows, in that order.
    ///
    /// # Panics
    /// If a row is out of range.
    pub fn select_rows(&self, rows: &[usize], control: &Control) -> Result<Self> {
        let mut picked = Self::zeros(rows.len(), self.columns())?;
        let len = picked.blocks_per_column().max(1);
        let is_few = self.columns() < FEW_COLUMNS || rows.len() * FEW_PICKS < self.rows();
        picked.blocks_mut().par_chunks_mut(64 * len).enumerate().try_for_each(
            |(strip, target)| {
                if !is_few {
                    return dispatch(Gather {
                        source: self,
                        first: 64 * strip,
                        rows,
                        target,
                        control,
                    });
                }
                for (column, target) in zip(64 * strip.., target.chunks_mut(len)) {
                    let source = self.words(column);
                    for (block, rows) in zip(target, rows.chunks(Block::BITS)) {
                        control.check()?;
                        for (word, rows) in zip(&mut block.0, rows.chunks(64)) {
                            let bits = rows.iter().map(|row| source[row / 64] >> (row % 64) & 1);
                            *word = bits.rfold(0, |word, bit| word << 1 | bit);
                        }
                    }
                }
                Ok(())
            },
        )?;
        Ok(picked)
    }
}

/// Fills `target` with up to 64 columns from `first` on.
struct Gather<'a> {
    source: &'a BitMatrix,
    first: usize,
    rows: &'a [usize],
    target: &'a mut [Block],
    control: &'a Control,
}

impl Kernel for Gather<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<V: Vector>(self) -> Result<()> {
        let Self { source, first, rows, target, control } = self;
        let (len, columns) = (rows.len().div_ceil(Block::BITS), first..source.columns());
        let mut turned: Vec<Turned> = memory::zeroed(source.blocks_per_column(), "the rows")?;
        for (block, square) in turned.iter_mut().enumerate() {
            control.check()?;
            zip(&mut *square, columns.clone()).for_each(|(to, c)| *to = source.column(c)[block]);
            transpose_squares::<V, 64>(square);
        }
        for (block, rows) in rows.chunks(Block::BITS).enumerate() {
            control.check()?;
            let mut square = [Block::default(); 64];
            for (word, rows) in zip(0..Block::WORDS, rows.chunks(64)) {
                for (to, row) in zip(&mut square, rows) {
                    to.0[word] = turned[row / Block::BITS][row % 64].0[row / 64 % Block::WORDS];
                }
            }
            transpose_squares::<V, 64>(&mut square);
            zip(target.chunks_mut(len), &square).for_each(|(column, bits)| column[block] = *bits);
        }
        Ok(())
    }
}
