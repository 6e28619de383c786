//! The update of a site of any degree: its log odds, summed in fixed point for sixteen chains at a
//! time, against the logit of a uniform number. Both are in bits.

use std::f32::consts::LOG2_E;
use std::iter::zip;

use bytemuck::{must_cast, must_cast_ref};

use super::laws::SiteView;
use crate::data::set_bits;
use crate::model::sample::noise::Noise;
use crate::model::sample::weighted_sums::{GROUPS, TILE, weighted_sums};
use crate::simd::{Block, Vector};
use crate::tuning::model::gibbs::FEW_LANES;

#[inline(always)]
pub fn update<V: Vector, const COPIES: usize>(
    view: SiteView<COPIES>,
    lanes: usize,
    noise: &mut Noise<V>,
) -> [Block; COPIES] {
    let (base, mut new) = (view.gibbs.scales[view.site].base, [[0; GROUPS]; COPIES]);
    if lanes <= FEW_LANES {
        for group in 0..lanes.div_ceil(16) {
            let mut sums = [[V::splat_i32(base)]; COPIES];
            for (copy, [sum]) in sums.iter_mut().enumerate() {
                for link in view.links {
                    let masks: &[u16; GROUPS] = must_cast_ref(view.read(*link, copy));
                    *sum = sum.add_i32_where(masks[group], V::splat_i32(link.weight));
                }
            }
            update_tile(view, |copy| &sums[copy], group, noise, &mut new);
        }
        return must_cast(new);
    }
    let tiles = lanes.div_ceil(16 * TILE);
    let first = weighted_sums(base, view.links, |link| view.read(link, 0), tiles);
    let second = match COPIES {
        1 => &first,
        _ => &weighted_sums(base, view.links, |link| view.read(link, 1), tiles),
    };
    for tile in 0..tiles {
        let sums = |copy: usize| &[&first, second][copy].as_chunks::<TILE>().0[tile];
        update_tile(view, sums, tile, noise, &mut new);
    }
    must_cast(new)
}

/// Takes all groups through each step together, since one alone would wait on its own results.
#[inline(always)]
fn update_tile<'a, V: Vector, const COPIES: usize, const WIDTH: usize>(
    view: SiteView<COPIES>,
    sums: impl Fn(usize) -> &'a [V; WIDTH],
    tile: usize,
    noise: &mut Noise<V>,
    new: &mut [[u16; GROUPS]; COPIES],
) {
    let scale = view.gibbs.scales[view.site];
    let (unit, margin) = (V::splat_f32(scale.unit), V::splat_f32(scale.margin));
    let mut numerators = [V::zero(); WIDTH];
    for numerators in &mut numerators {
        *numerators = noise.bits().and(V::splat_i32(i32::MAX)).or(V::splat_i32(1));
    }
    let mut thresholds = negated_logits(numerators);
    if let Some(shifts) = view.shifts {
        for (threshold, shifts) in zip(&mut thresholds, &shifts[tile * WIDTH..]) {
            *threshold = V::load(shifts).mul_add_f32(V::splat_f32(LOG2_E), *threshold);
        }
    }
    for (copy, new) in new.iter_mut().enumerate() {
        let (new, mut close) = (&mut new[tile * WIDTH..][..WIDTH], [0; WIDTH]);
        for k in 0..WIDTH {
            let lead = sums(copy)[k].i32_to_f32().mul_add_f32(unit, thresholds[k]);
            new[k] = V::zero().less_f32(lead);
            close[k] = lead.and(V::splat_i32(i32::MAX)).less_f32(margin);
        }
        if close != [0; WIDTH] {
            for k in (0..WIDTH).filter(|&k| close[k] != 0) {
                let (group, numerators) = (tile * WIDTH + k, numerators[k].store());
                let up = decide_exactly(view, copy, group, close[k], numerators);
                new[k] = new[k] & !close[k] | up;
            }
        }
    }
}

/// About log₂((1 - u) / u), for u = numerator / 2³¹ with an odd numerator.
#[inline(always)]
fn negated_logits<V: Vector, const WIDTH: usize>(mut values: [V; WIDTH]) -> [V; WIDTH] {
    // A float's bits, read as an integer, are its logarithm but for a function of the mantissa.
    const CORRECTION: [f32; 4] = [0.158_248_7, -1.051_875, 2.047_884, -128.153_62];
    for value in &mut values {
        *value = value.xor(V::splat_i32(i32::MAX - 1)).i32_to_f32().div_f32(value.i32_to_f32());
    }
    for odds in &mut values {
        let mantissa = odds.and(V::splat_i32((1 << 23) - 1)).or(V::splat_f32(1.0));
        let mut correction = V::splat_f32(CORRECTION[0]);
        for &coefficient in &CORRECTION[1..] {
            correction = correction.mul_add_f32(mantissa, V::splat_f32(coefficient));
        }
        *odds = odds.i32_to_f32().mul_add_f32(V::splat_f32(1.0 / (1 << 23) as f32), correction);
    }
    values
}

/// Which of a group's `close` lanes turn +1.
#[cold]
#[inline(never)]
fn decide_exactly<const COPIES: usize>(
    view: SiteView<COPIES>,
    copy: usize,
    group: usize,
    close: u16,
    numerators: Block,
) -> u16 {
    let numerators: [u32; 16] = must_cast(numerators);
    let is_up = |&k: &usize| {
        let odds = f64::from(numerators[k]) / f64::from((1 << 31) - numerators[k]);
        libm::log(odds) < view.log_odds(copy, 16 * group + k)
    };
    set_bits(close.into()).filter(is_up).fold(0, |up, k| up | 1 << k)
}

#[cfg(test)]
mod tests {
    use super::super::laws::LOGIT_ERROR;
    use super::*;

    #[test]
    fn the_logit_is_within_its_stated_error() {
        let spread = (0..200_000).map(|k| k * 10_737);
        let tails = (0..50_000).flat_map(|k| [k, i32::MAX - k]);
        for numerator in spread.chain(tails).map(|k| k | 1) {
            let lanes: [f32; 16] =
                must_cast(negated_logits::<Block, 1>(must_cast([numerator; 16])));
            let exact = (2f64.powi(31) / f64::from(numerator) - 1.0).log2();
            assert!((f64::from(lanes[0]) - exact).abs() < LOGIT_ERROR - 5e-5, "{numerator}");
        }
    }
}
