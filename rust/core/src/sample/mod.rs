//! Independent samples from a model.

mod batch;
mod chains;
mod energy;
mod gibbs;
mod layout;
mod noise;

pub use chains::Chains;

use crate::bits::BitMatrix;
use crate::rng::child_seed;
use crate::{Control, Model, Result};

/// The last states of `rows` Gibbs chains of `sweeps` sweeps.
pub fn draw(
    model: &Model,
    evidence: &[i8],
    rows: usize,
    sweeps: usize,
    seed: u64,
    control: &Control,
) -> Result<BitMatrix> {
    let mut table = BitMatrix::zeros(rows, model.variables())?;
    let given = model.condition(evidence)?;
    (0..evidence.len()).filter(|&v| evidence[v] > 0).for_each(|v| table.invert(v));
    let mut gibbs = gibbs::Gibbs::new(&given.model);
    gibbs.expect(rows, sweeps);
    let columns: Vec<u32> =
        gibbs.layout.variables.iter().map(|&v| given.free[v as usize]).collect();
    batch::fill_columns(&mut table, &columns, |index, shape| {
        let seed = child_seed(seed, index);
        let mut batch = batch::Batch::random(columns.len(), shape, seed)?;
        for time in 0..sweeps {
            gibbs.sweep(&mut batch, child_seed(seed, time as u64), control)?;
        }
        Ok(batch)
    })?;
    Ok(table)
}
