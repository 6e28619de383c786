//! The products Xβ, Xᵀv and XᵀwX on columns of bits, with a single-precision value for each row.
//!
//! A column's bits mask the additions, so Xβ and Xᵀv take one instruction for each column and
//! sixteen rows. The rarest columns go through their lists of rows instead. XᵀwX visits only the
//! set bits of the rarer column of each pair:
//!
//! ```text
//! for each band of rows:
//!     transpose the features, which gives each row a key with a bit for each
//!     for each column j, for each row on its list:
//!         sums[j, ..] += w[row] where key[row] is set        sixteen features at once
//! ```
//!
//! Sums are moved to double precision band by band.

use std::array::from_fn;

use bytemuck::{cast_slice, cast_slice_mut, must_cast};

use super::rows::Rows;
use crate::data::transpose_squares;
use crate::prelude::*;
use crate::simd::{Block, Kernel, Vector};
use crate::tuning::regress::{SINGLE_PRECISION_BAND as BAND, list_beats_mask};

/// The rows of one vector.
pub const GROUP: usize = 16;
/// The vectors that are summed side by side, in registers.
const TILE: usize = 8;

/// A column's bits as the masks of its groups of rows, unless its list is quicker.
#[inline(always)]
fn masks(rows: &Rows, column: usize) -> Option<&[[u16; TILE]]> {
    let is_rare = list_beats_mask(rows.sizes[column], rows.counts.len());
    if is_rare { None } else { Some(cast_slice(rows.indicators.column(column))) }
}

#[inline(always)]
pub fn add_lanes<V: bytemuck::Pod>(totals: &mut [f64; GROUP], lanes: V) {
    zip(totals, must_cast::<_, [f32; GROUP]>(lanes)).for_each(|(total, x)| *total += f64::from(x));
}

/// Xβ, from each feature's column and the place of its coefficient.
pub struct Predict<'a> {
    pub rows: &'a Rows,
    pub terms: &'a [(usize, usize)],
    /// The real columns, whose coefficients follow the intercept.
    pub dense: &'a [&'a [Block]],
    pub coefficients: &'a [f64],
    pub log_odds: &'a mut [Block],
}

impl Kernel for Predict<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { rows, terms, dense, coefficients, log_odds } = self;
        let slopes = terms.iter().map(|&(column, k)| (column, coefficients[k] as f32));
        let slopes = slopes.filter(|term| term.1 != 0.0);
        let mut masked = Vec::with_capacity(terms.len());
        masked.extend(slopes.clone().filter_map(|(c, slope)| Some((masks(rows, c)?, slope))));
        for (tile, log_odds) in log_odds.as_chunks_mut::<TILE>().0.iter_mut().enumerate() {
            let mut sums = [V::splat_f32(coefficients[0] as f32); TILE];
            for (column, &slope) in zip(dense, &coefficients[1..]) {
                for (sum, values) in zip(&mut sums, &column[tile * TILE..][..TILE]) {
                    *sum = sum.add_f32(V::splat_f32(slope as f32).mul_f32(V::load(values)));
                }
            }
            for &(masks, slope) in &masked {
                // The processor cannot follow this many streams by itself.
                V::prefetch(&masks[(tile + 8).min(masks.len() - 1)]);
                for (sum, &mask) in zip(&mut sums, &masks[tile]) {
                    *sum = sum.add_f32_where(mask, V::splat_f32(slope));
                }
            }
            *log_odds = sums.map(V::store);
        }
        let log_odds: &mut [f32] = cast_slice_mut(log_odds);
        for (column, slope) in slopes.filter(|&(column, _)| masks(rows, column).is_none()) {
            rows.list(column).iter().for_each(|&row| log_odds[row as usize] += slope);
        }
    }
}

/// Xᵀv: for each column, the sum of the values of its rows.
pub struct Correlate<'a> {
    pub rows: &'a Rows,
    pub values: &'a [Block],
    pub columns: &'a [usize],
}

impl Kernel for Correlate<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn run<V: Vector>(self) -> Vec<f64> {
        // Each column has two sums, which take every other group.
        const TILES: usize = 2 * BAND / GROUP / TILE;
        let Self { rows, values, columns } = self;
        let (mut sums, mut masked) = (vec![0.0; columns.len()], Vec::with_capacity(columns.len()));
        let value = |row: &u32| cast_slice::<_, f32>(values)[*row as usize];
        for (position, &column) in columns.iter().enumerate() {
            if let Some(masks) = masks(rows, column) {
                masked.push((position, masks));
            } else {
                let (fours, rest) = rows.list(column).as_chunks::<4>();
                let mut sum = 0.0;
                for [a, b, c, d] in fours {
                    sum += f64::from((value(a) + value(b)) + (value(c) + value(d)));
                }
                sums[position] =
                    sum + f64::from(rest.iter().fold(0.0, |sum, row| sum + value(row)));
            }
        }
        for (band, tiles) in values.as_chunks::<TILE>().0.chunks(TILES).enumerate() {
            // Four columns share each load of values.
            for columns in masked.chunks(4) {
                let masks: [_; 4] = from_fn(|k| {
                    &columns[k.min(columns.len() - 1)].1[band * TILES..][..tiles.len()]
                });
                let mut totals = [[V::zero(); 4]; 2];
                for (tile, values) in tiles.iter().enumerate() {
                    for (group, values) in values.iter().enumerate() {
                        for (total, masks) in zip(&mut totals[group % 2], masks) {
                            *total = total.add_f32_where(masks[tile][group], V::load(values));
                        }
                    }
                }
                for (&(position, _), sum) in zip(columns, sums_of_lanes(totals)) {
                    sums[position] += f64::from(sum);
                }
            }
        }
        sums
    }
}

/// Of each pair of vectors. Every interleaving halves the lanes that a sum still has.
#[inline(always)]
pub fn sums_of_lanes<V: Vector>([[a, b, c, d], [e, f, g, h]]: [[V; 4]; 2]) -> [f32; 4] {
    #[inline(always)]
    fn fold<V: Vector>(first: V, second: V) -> V {
        let [low, high] = first.interleave_i32(second);
        low.add_f32(high)
    }
    let parts = fold(fold(a.add_f32(e), c.add_f32(g)), fold(b.add_f32(f), d.add_f32(h)));
    let parts: [[f32; 4]; 4] = must_cast(parts);
    from_fn(|k| (parts[0][k] + parts[1][k]) + (parts[2][k] + parts[3][k]))
}

/// The weighted products of columns with the first few of them, the features. A feature gets those
/// up to its own. Each column's products are padded to a multiple of 64.
pub struct PairSums<'a> {
    pub rows: &'a Rows,
    pub weights: &'a [f32],
    pub columns: &'a [usize],
    pub features: usize,
    pub control: &'a Control,
}

impl Kernel for PairSums<'_> {
    type Output = Result<Vec<f64>>;

    #[inline(always)]
    fn run<V: Vector>(self) -> Self::Output {
        let Self { rows, weights, columns, features, control } = self;
        let width = features.next_multiple_of(64);
        let mut sums = vec![0.0; columns.len() * width];
        let (mut square, mut keys, mut band) = ([Block::default(); 64], [0u64; BAND], [0.0; BAND]);
        for (first, keyed) in zip((0..).step_by(64), columns[..features].chunks(64)) {
            let mut lists: Vec<_> = columns[first..].iter().map(|&c| rows.list(c)).collect();
            for (start, weights) in zip((0..).step_by(BAND), weights.chunks(BAND)) {
                control.check()?;
                band[..weights.len()].copy_from_slice(weights);
                let blocks = keys[..weights.len()].chunks_mut(Block::BITS);
                for (keys, block) in zip(blocks, start / Block::BITS..) {
                    zip(&mut square, keyed)
                        .for_each(|(to, &c)| *to = rows.indicators.column(c)[block]);
                    transpose_squares::<V, 64>(&mut square);
                    for (word, keys) in keys.as_chunks_mut::<64>().0.iter_mut().enumerate() {
                        zip(keys, &square).for_each(|(key, part)| *key = part.0[word]);
                    }
                }
                for (position, list) in zip(first.., &mut lists) {
                    let sums = &mut sums[position * width + first..];
                    match (position - first).min(keyed.len() - 1) / GROUP {
                        0 => add_keyed::<V, 1>(list, start, &band, &keys, sums),
                        1 => add_keyed::<V, 2>(list, start, &band, &keys, sums),
                        2 => add_keyed::<V, 3>(list, start, &band, &keys, sums),
                        _ => add_keyed::<V, 4>(list, start, &band, &keys, sums),
                    }
                }
            }
        }
        Ok(sums)
    }
}

/// Takes a band's rows off a list, and adds each one's weight to the sums of the features in its
/// key, for so many groups of features.
#[inline(always)]
fn add_keyed<V: Vector, const GROUPS: usize>(
    list: &mut &[u32],
    start: usize,
    weights: &[f32; BAND],
    keys: &[u64; BAND],
    sums: &mut [f64],
) {
    // Two sums take turns, so that no addition waits for the one before.
    let [mut next, mut other] = [[V::zero(); GROUPS]; 2];
    let mut left = *list;
    while let [row, rest @ ..] = left
        && let row @ ..BAND = *row as usize - start
    {
        left = rest;
        for (total, &mask) in zip(&mut next, bytemuck::must_cast_ref::<_, [u16; 4]>(&keys[row])) {
            *total = total.add_f32_where(mask, V::splat_f32(weights[row]));
        }
        (next, other) = (other, next);
    }
    *list = left;
    for (sums, (a, b)) in zip(sums.as_chunks_mut().0, zip(next, other)) {
        add_lanes(sums, a.add_f32(b));
    }
}
