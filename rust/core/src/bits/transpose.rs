use std::iter::zip;

use crate::simd::Block;

/// Transposes every N x N square of bits: within each run of N bits, bit `b` of block `k` trades
/// places with bit `k` of block `b`. N is a power of two, at most 64.
#[inline(always)]
pub fn transpose_squares<const N: usize>(blocks: &mut [Block; N]) {
    swap_quadrants::<N, 32>(blocks);
    swap_quadrants::<N, 16>(blocks);
    swap_quadrants::<N, 8>(blocks);
    swap_quadrants::<N, 4>(blocks);
    swap_quadrants::<N, 2>(blocks);
    swap_quadrants::<N, 1>(blocks);
}

#[inline(always)]
fn swap_quadrants<const N: usize, const SIDE: usize>(blocks: &mut [Block; N]) {
    // Runs of SIDE ones and SIDE zeros, the ones lowest.
    let low = u64::MAX / ((1 << SIDE) + 1);
    for square in blocks.chunks_exact_mut(2 * SIDE) {
        let (top, bottom) = square.split_at_mut(SIDE);
        for (top, bottom) in zip(top, bottom) {
            let (mut upper, mut lower) = (*top, *bottom);
            for (upper, lower) in zip(&mut upper.0, &mut lower.0) {
                let differing = (*upper >> SIDE ^ *lower) & low;
                *upper ^= differing << SIDE;
                *lower ^= differing;
            }
            (*top, *bottom) = (upper, lower);
        }
    }
}
