use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable};

use super::{Kernel, Vector};

/// Private, so that only [`run`] can bring its methods into use.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Avx2([__m256i; 2]);

pub fn is_available() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

#[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
pub fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Avx2>()
}

macro_rules! halves {
    ($function:ident($($vector:expr),+)) => {
        // SAFETY: the type is only used below `run`, whose caller has detected the features.
        Avx2(unsafe { [$function($($vector.0[0]),+), $function($($vector.0[1]),+)] })
    };
}

/// Looks each nibble up in a table, then adds the bytes of each lane.
#[inline(always)]
unsafe fn count_lane_ones(words: __m256i) -> __m256i {
    // SAFETY: the caller guarantees AVX2.
    unsafe {
        let table = _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
        let table = _mm256_broadcastsi128_si256(table);
        let nibble = _mm256_set1_epi8(0x0F);
        let low = _mm256_and_si256(words, nibble);
        let high = _mm256_and_si256(_mm256_srli_epi16::<4>(words), nibble);
        // |(4 + a) - (4 - b)| = a + b, so the sum of differences adds the two nibbles as well.
        let four = _mm256_set1_epi8(4);
        _mm256_sad_epu8(
            _mm256_shuffle_epi8(_mm256_add_epi8(four, table), low),
            _mm256_shuffle_epi8(_mm256_sub_epi8(four, table), high),
        )
    }
}

impl Vector for Avx2 {
    const REGISTERS: usize = 8;

    #[inline(always)]
    fn splat(word: u64) -> Self {
        bytemuck::must_cast([word; 8])
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        halves!(_mm256_and_si256(self, other))
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        halves!(_mm256_or_si256(self, other))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        halves!(_mm256_xor_si256(self, other))
    }

    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        halves!(_mm256_andnot_si256(other, self))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        halves!(_mm256_add_epi64(self, other))
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        halves!(count_lane_ones(self))
    }
}
