//! Up to 512 chains at one bit each, and their way into the table of samples.

use ndarray::ArrayViewMut1;

use super::noise::Noise;
use super::weighted_sums::GROUPS;
use crate::data::BitMatrix;
use crate::prelude::*;
use crate::simd::{Block, Vector};

/// The spins of up to 512 chains, site by site in the order of a sweep. A set bit is +1.
///
/// With two copies, they are an upper and a lower bound on each chain.
#[derive(Clone)]
pub struct ChainBatch<const COPIES: usize = 1> {
    pub spins: Vec<[Block; COPIES]>,
    /// Where a shared sweep puts new spins while other threads still read the old ones.
    pub aside: Vec<[Block; COPIES]>,
    /// For each site, the chains in which it keeps its spin. Empty if there are none.
    pub fixed: Vec<Block>,
    /// For each site, what each chain adds to its log odds, as `f32`. Empty if none does.
    pub shifts: Vec<[Block; GROUPS]>,
    pub shape: Shape,
}

/// How much of a batch is in use, and how it is to be swept.
#[derive(Debug, Clone, Copy)]
pub struct Shape {
    /// Its place among the batches.
    pub index: usize,
    /// The number of chains. The other bits hold anything.
    pub lanes: usize,
    /// Whether threads share each sweep, for want of other batches to work on.
    pub shared: bool,
}

impl Shape {
    /// The shape of batch `index` among those that hold `chains` chains.
    pub fn of(chains: usize, index: usize) -> Self {
        let lanes = (chains - index * Block::BITS).min(Block::BITS);
        Self { index, lanes, shared: chains.div_ceil(Block::BITS) < rayon::current_num_threads() }
    }

    /// The bits that belong to chains.
    pub fn mask(self) -> Block {
        let ones = |word: usize| self.lanes.saturating_sub(64 * word).min(64);
        Block(std::array::from_fn(|word| ((1u128 << ones(word)) - 1) as u64))
    }
}

impl<const COPIES: usize> ChainBatch<COPIES> {
    /// All spins at -1.
    pub fn new(sites: usize, shape: Shape) -> Result<Self> {
        let spins = memory::zeroed(sites, "the chains")?;
        Ok(Self { spins, aside: Vec::new(), fixed: Vec::new(), shifts: Vec::new(), shape })
    }

    /// Copies the chains to a band of rows, where site `k` has the column `columns[k]`.
    pub fn write(&self, columns: &[u32], mut band: ArrayViewMut1<Block>) {
        let mask = self.shape.mask();
        for (&column, copies) in zip(columns, &self.spins) {
            band[column as usize] = copies[0].and(mask);
        }
    }
}

impl ChainBatch {
    /// Independent fair spins.
    pub fn random(sites: usize, shape: Shape, seed: u64) -> Result<Self> {
        let (mut batch, mut noise) = (Self::new(sites, shape)?, Noise::new(seed));
        batch.spins.fill_with(|| [noise.bits()]);
        Ok(batch)
    }

    pub fn blocks(&self) -> &[Block] {
        self.spins.as_flattened()
    }

    pub fn blocks_mut(&mut self) -> &mut [Block] {
        self.spins.as_flattened_mut()
    }
}

/// The states of all the batches, one chain to a row, where site `k` has the column `columns[k]`.
pub fn to_table(batches: Vec<&ChainBatch>, columns: &[u32]) -> Result<BitMatrix> {
    let rows = batches.iter().map(|batch| batch.shape.lanes).sum();
    let mut table = BitMatrix::zeros(rows, columns.len())?;
    zip(batches, table.grid_mut().columns_mut()).for_each(|(own, band)| own.write(columns, band));
    Ok(table)
}

/// Sets each of the first `lanes` lanes for which `holds`, which is asked in rising order.
#[inline]
pub fn lanes_where(lanes: usize, mut holds: impl FnMut(usize) -> bool) -> Block {
    let mut block = Block::zero();
    (0..lanes).for_each(|lane| block.0[lane / 64] |= u64::from(holds(lane)) << (lane % 64));
    block
}
