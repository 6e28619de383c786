//! Rows of the data at which chains can start.

use crate::data::{Samples, set_bits};
use crate::prelude::*;
use crate::rng::child_seed;

/// So many rows in which each pattern of some `columns` has its share. The patterns are the same for
/// every order of the rows, and for weights as for repeated rows.
pub fn typical_rows(
    samples: &Samples,
    columns: &[u32],
    count: usize,
    control: &Control,
) -> Result<Vec<usize>> {
    // For each row: how many values it has set, their hash, its weight and its position.
    let mut rows: Vec<[u64; 4]> = memory::zeroed(samples.rows(), "the order of the rows")?;
    rows.par_chunks_mut(64).enumerate().try_for_each(|(word, rows)| {
        for variable in columns.iter().map(|&variable| variable as usize) {
            let hash = child_seed(0, variable as u64);
            for bit in set_bits(samples.values().words(variable)[word]) {
                rows[bit][0] += 1;
                rows[bit][1] ^= hash;
            }
        }
        for (bit, row) in rows.iter_mut().enumerate() {
            let position = 64 * word + bit;
            (row[2], row[3]) = (samples.weight(position), position as u64);
        }
        control.check()
    })?;
    let causes = |own: &[u64; 4]| samples.covariates().map(|all| all.row(own[3] as usize));
    rows.par_sort_unstable_by(|a, b| {
        let by_causes = || causes(a).partial_cmp(&causes(b)).expect("they are finite");
        a[..2].cmp(&b[..2]).then_with(by_causes).then(a.cmp(b))
    });
    let spacing = samples.total() as f64 / count as f64;
    let (mut picked, mut passed) = (Vec::with_capacity(count), 0);
    for [_, _, weight, position] in rows {
        passed += weight;
        while picked.len() < count && (picked.len() as f64 + 0.5) * spacing < passed as f64 {
            picked.push(position as usize);
        }
    }
    Ok(picked)
}
