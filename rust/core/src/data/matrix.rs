use std::fs::File;

use ndarray::{ArrayView2, ArrayViewMut2};

use super::storage::Storage;
use crate::prelude::*;
use crate::simd::{Block, vectorized};

/// Columns of bits, each a whole number of [`Block`]s. Row `r` is bit `r % 64` of word `r / 64`.
///
/// Bits past the last row are zero. Code that writes whole words restores that with
/// [`clear_padding`](Self::clear_padding).
#[derive(Debug, Clone, PartialEq)]
pub struct BitMatrix {
    rows: usize,
    columns: usize,
    blocks: Storage,
}

impl BitMatrix {
    pub fn zeros(rows: usize, columns: usize) -> Result<Self> {
        let len = rows.div_ceil(Block::BITS).saturating_mul(columns);
        let blocks = Storage::Owned(memory::zeroed(len, "the packed samples")?);
        Ok(Self { rows, columns, blocks })
    }

    /// The matrix whose [`blocks`](Self::blocks) lie in a file from `offset` on. The file must not
    /// be changed in place while the matrix lives.
    pub fn map(file: &File, offset: u64, rows: usize, columns: usize) -> Result<Self> {
        let len = rows.div_ceil(Block::BITS).saturating_mul(columns);
        let matrix = Self { rows, columns, blocks: Storage::map(file, offset, len)? };
        let is_padded = |column| {
            let mut padding = matrix.words(column)[rows / 64..].iter();
            padding.next().is_none_or(|word| word >> (rows % 64) == 0)
                && padding.all(|&word| word == 0)
        };
        require!((0..columns).all(is_padded), "it has bits past its last row");
        Ok(matrix)
    }

    pub fn ones(rows: usize, columns: usize) -> Result<Self> {
        let mut matrix = Self::zeros(rows, columns)?;
        matrix.blocks.fill(Block([u64::MAX; Block::WORDS]));
        matrix.clear_padding();
        Ok(matrix)
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn blocks_per_column(&self) -> usize {
        self.rows.div_ceil(Block::BITS)
    }

    #[inline]
    pub fn column(&self, column: usize) -> &[Block] {
        let len = self.blocks_per_column();
        &self.blocks[column * len..][..len]
    }

    #[inline]
    pub fn column_mut(&mut self, column: usize) -> &mut [Block] {
        let len = self.blocks_per_column();
        &mut self.blocks[column * len..][..len]
    }

    /// A column as words, padding included.
    #[inline]
    pub fn words(&self, column: usize) -> &[u64] {
        bytemuck::cast_slice(self.column(column))
    }

    #[inline]
    pub fn words_mut(&mut self, column: usize) -> &mut [u64] {
        bytemuck::cast_slice_mut(self.column_mut(column))
    }

    /// All columns, one after another.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn blocks_mut(&mut self) -> &mut [Block] {
        &mut self.blocks
    }

    /// The blocks indexed by `[column, block]`, to be split among threads along either axis.
    pub fn grid_mut(&mut self) -> ArrayViewMut2<'_, Block> {
        let shape = (self.columns, self.blocks_per_column());
        ArrayViewMut2::from_shape(shape, &mut self.blocks).expect("the shape is the length")
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> bool {
        self.words(column)[row / 64] >> (row % 64) & 1 == 1
    }

    #[inline]
    pub fn set(&mut self, row: usize, column: usize, bit: bool) {
        let word = &mut self.words_mut(column)[row / 64];
        *word = *word & !(1 << (row % 64)) | u64::from(bit) << (row % 64);
    }

    /// How many bits are set in each of the 64 rows of a word.
    pub fn row_sums(&self, word: usize) -> [usize; 64] {
        let mut sums = [0; 64];
        (0..self.columns)
            .flat_map(|v| set_bits(self.words(v)[word]))
            .for_each(|bit| sums[bit] += 1);
        sums
    }

    pub fn clear_padding(&mut self) {
        (0..self.columns).for_each(|column| self.clear_column_padding(column));
    }

    /// Overwrites the columns from `first` on, each with a row of `words`.
    pub fn put_words(&mut self, first: usize, words: ArrayView2<u64>) {
        for (column, words) in zip(first.., words.rows()) {
            zip(self.words_mut(column), words).for_each(|(to, from)| *to = *from);
            self.clear_column_padding(column);
        }
    }

    /// Negates every bit of a column.
    pub fn invert(&mut self, column: usize) {
        self.words_mut(column).iter_mut().for_each(|word| *word = !*word);
        self.clear_column_padding(column);
    }

    fn clear_column_padding(&mut self, column: usize) {
        let rows = self.rows;
        if let Some((partial, unused)) = self.words_mut(column)[rows / 64..].split_first_mut() {
            *partial &= (1 << (rows % 64)) - 1;
            unused.fill(0);
        }
    }

    /// Sets the bits that are set in `part`, whose first row goes to row `first`.
    pub fn paste_rows(&mut self, first: usize, part: &Self) {
        for column in 0..self.columns {
            let (mut carried, shift) = (0, first % 64);
            let words = part.words(column).iter().chain([&0]);
            for (target, &word) in zip(&mut self.words_mut(column)[first / 64..], words) {
                *target |= word << shift | carried;
                carried = word.unbounded_shr(64 - shift as u32);
            }
        }
    }

    /// A copy of the given columns, in that order.
    pub fn select_columns(&self, columns: &[u32]) -> Result<Self> {
        let mut selected = Self::zeros(self.rows, columns.len())?;
        for (target, &source) in columns.iter().enumerate() {
            selected.column_mut(target).copy_from_slice(self.column(source as usize));
        }
        Ok(selected)
    }
}

/// The number of set bits in a run of words.
#[inline]
pub fn count_ones(words: impl Iterator<Item = u64>) -> u64 {
    vectorized!({
        let mut total = 0;
        for word in words {
            total += u64::from(word.count_ones());
        }
        total
    })
}

/// The rows that are set in a column, rising.
pub fn set_rows(words: &[u64]) -> impl Iterator<Item = usize> {
    words.iter().enumerate().flat_map(|(k, &word)| set_bits(word).map(move |bit| 64 * k + bit))
}

/// The positions of the set bits of a word, lowest first.
#[inline]
pub fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        position
    })
}
