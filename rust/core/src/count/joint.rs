//! Joint types: how often each configuration of a few variables occurs.

use std::ops::Range;

use bytemuck::cast_slice;
use ndarray::{Array2, ArrayView2};

use crate::data::{Samples, WeightTerm, Weights, set_bits};
use crate::prelude::*;
use crate::simd::{Block, Kernel, Vector, dispatch};
use crate::tuning::count::MAX_POPCOUNTS;

/// The most variables in one joint type, which then takes 128 MiB.
pub const MAX_JOINT: usize = 24;
/// The most variables whose products all stay in registers.
const IN_REGISTERS: usize = 4;

/// Writes the weight of each configuration of `variables` to `cells`, over the rows where all are
/// seen. The first variable is the highest bit of a cell's index, and a set bit is +1.
///
/// # Panics
/// If a variable is out of range, or `cells` does not have 2^k entries.
pub fn joint_counts(samples: &Samples, variables: &[u32], cells: &mut [u64]) {
    joint_counts_within(samples, None, variables, cells);
}

/// The same among some `rows`, given as bits.
pub fn joint_counts_within(
    samples: &Samples,
    rows: Option<&[Block]>,
    variables: &[u32],
    cells: &mut [u64],
) {
    assert_eq!(cells.len(), 1 << variables.len());
    cells.fill(0);
    let passes = samples.weights().map_or(1, |weights| weights.passes() as usize).max(1);
    match variables.len() {
        0 => cells[0] = rows.map_or(samples.total(), |rows| samples.weigh(cast_slice(rows))),
        k if passes << k > MAX_POPCOUNTS => count_rows(samples, rows, variables, cells),
        1 => dispatch(SubsetCounts::<1, 2> { samples, rows, variables, cells }),
        2 => dispatch(SubsetCounts::<2, 4> { samples, rows, variables, cells }),
        3 => dispatch(SubsetCounts::<3, 8> { samples, rows, variables, cells }),
        _ => dispatch(SubsetCounts::<IN_REGISTERS, 16> { samples, rows, variables, cells }),
    }
}

/// [`joint_counts`] for each row of `tuples`, in parallel.
pub fn joint_counts_batch(
    samples: &Samples,
    tuples: ArrayView2<u32>,
    control: &Control,
) -> Result<Array2<u64>> {
    let width = check_tuples(samples, tuples)?;
    let mut counts = memory::zeroed(tuples.nrows().saturating_mul(width), "the joint counts")?;
    let tuples = tuples.as_standard_layout();
    control.begin("counting", tuples.nrows() as u64);
    counts.par_chunks_mut(width).zip(tuples.outer_iter()).try_for_each(|(cells, tuple)| {
        joint_counts(samples, tuple.as_slice().expect("rows are contiguous"), cells);
        control.advance(1)
    })?;
    Ok(Array2::from_shape_vec((tuples.nrows(), width), counts).expect("the shape is the length"))
}

/// Validates tuples of variables and returns the number of cells of each.
pub(super) fn check_tuples(samples: &Samples, tuples: ArrayView2<u32>) -> Result<usize> {
    let k = tuples.ncols();
    require!(k <= MAX_JOINT, "a joint type can have at most {MAX_JOINT} variables, not {k}");
    samples.check_variables(tuples.iter().max().copied().as_slice())?;
    Ok(1 << k)
}

/// Counts the rows where all variables of a subset are +1, for every subset, and inverts that.
/// The last `K` variables have their `CELLS` = 2^K products in registers; any others mask them.
struct SubsetCounts<'a, const K: usize, const CELLS: usize> {
    samples: &'a Samples,
    rows: Option<&'a [Block]>,
    variables: &'a [u32],
    cells: &'a mut [u64],
}

impl<const K: usize, const CELLS: usize> Kernel for SubsetCounts<'_, K, CELLS> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { samples, rows, variables, cells } = self;
        let (outer, inner) = variables.split_at(variables.len() - K);
        let len = samples.values().blocks_per_column();
        let mut columns: [&[Block]; K] = [&[]; K];
        for (column, &variable) in zip(&mut columns, inner.iter().rev()) {
            *column = &samples.values().column(variable as usize)[..len];
        }
        let mut masks: [&[Block]; 2 * MAX_POPCOUNTS.ilog2() as usize] = Default::default();
        masks[0] = rows.unwrap_or_default();
        let mut gaps = usize::from(rows.is_some());
        for variable in variables.iter().map(|&v| v as usize).filter(|&v| samples.has_gaps(v)) {
            masks[gaps] = samples.seen().expect("it has gaps").column(variable);
            gaps += 1;
        }
        let unweighted = WeightTerm::unweighted(samples.values());
        let terms = samples.weights().map_or(&unweighted[..], Weights::terms);
        for (subset, moments) in cells.as_chunks_mut::<CELLS>().0.iter_mut().enumerate() {
            let mut used = gaps;
            for bit in set_bits(subset as u64) {
                masks[used] = samples.values().column(outer[outer.len() - 1 - bit] as usize);
                used += 1;
            }
            for WeightTerm { blocks, factor, plane } in terms {
                if let Some((weights, digit)) = samples.weights().zip(*plane) {
                    masks[used] = weights.planes().column(digit);
                }
                let masks = &masks[..used + usize::from(plane.is_some())];
                let sums = subset_popcounts::<V, K, CELLS>(columns, masks, blocks.clone());
                zip(&mut *moments, sums).for_each(|(moment, sum)| *moment += sum * factor);
            }
            if used == 0 {
                // Nothing masked the padding out of the empty product.
                moments[0] = samples.total();
            }
            moebius_inversion(moments, 0..K);
        }
        moebius_inversion(cells, K..variables.len());
    }
}

#[inline(always)]
fn subset_popcounts<V: Vector, const K: usize, const CELLS: usize>(
    columns: [&[Block]; K],
    masks: &[&[Block]],
    blocks: Range<usize>,
) -> [u64; CELLS] {
    let mut sums = [V::zero(); CELLS];
    for block in blocks.start..blocks.end.min(columns[0].len()) {
        let mut products = [V::splat(u64::MAX); CELLS];
        for mask in masks {
            products[0] = products[0].and(V::load(&mask[block]));
        }
        sums[0] = sums[0].add(products[0].count_ones());
        // Written out, since the compiler would keep a loop, and the arrays in memory with it.
        macro_rules! add_subsets {
            ($($subset:literal)+) => {$(
                let subset: usize = $subset;
                if subset < CELLS {
                    let lowest = V::load(&columns[subset.trailing_zeros() as usize][block]);
                    products[subset] = products[subset & (subset - 1)].and(lowest);
                    sums[subset] = sums[subset].add(products[subset].count_ones());
                }
            )+};
        }
        add_subsets!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }
    let mut totals = [0; CELLS];
    for (total, sum) in zip(&mut totals, sums) {
        *total = sum.sum();
    }
    totals
}

/// Along each axis, turns (either value, +1) into (-1, +1).
#[inline(always)]
pub fn moebius_inversion(cells: &mut [u64], axes: Range<usize>) {
    for axis in axes {
        for pair in cells.chunks_exact_mut(2 << axis) {
            let (either, plus) = pair.split_at_mut(1 << axis);
            zip(either, plus).for_each(|(either, plus)| *either -= *plus);
        }
    }
}

fn count_rows(samples: &Samples, rows: Option<&[Block]>, variables: &[u32], cells: &mut [u64]) {
    for word in 0..samples.rows().div_ceil(64) {
        let mut complete = u64::MAX >> (64 - (samples.rows() - 64 * word).min(64));
        complete &= rows.map_or(u64::MAX, |rows| cast_slice(rows)[word]);
        let mut indices = [0u32; 64];
        for &variable in variables {
            let bits = samples.values().words(variable as usize)[word];
            for (row, index) in indices.iter_mut().enumerate() {
                *index = *index << 1 | (bits >> row & 1) as u32;
            }
            complete &= samples.seen().map_or(u64::MAX, |seen| seen.words(variable as usize)[word]);
        }
        for row in set_bits(complete) {
            cells[indices[row] as usize] += samples.weight(64 * word + row);
        }
    }
}
