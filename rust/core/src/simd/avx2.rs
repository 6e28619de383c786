use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, must_cast};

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

/// Applies an instruction to each half, as integers or floats: whichever it takes and gives.
macro_rules! halves {
    ($function:ident($($vector:expr),+)) => {
        // SAFETY: the type is only used below `run`, whose caller has detected the features.
        must_cast::<_, Avx2>(unsafe {
            [$function($(must_cast($vector.0[0])),+), $function($(must_cast($vector.0[1])),+)]
        })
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
    const LOOKUP_BITS: usize = 3;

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
    fn add(self, other: Self) -> Self {
        halves!(_mm256_add_epi64(self, other))
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        halves!(count_lane_ones(self))
    }

    #[inline(always)]
    fn shift_left(self, bits: u32) -> Self {
        halves!(_mm256_sllv_epi64(self, Self::splat(bits.into())))
    }

    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        halves!(_mm256_srlv_epi64(self, Self::splat(bits.into())))
    }

    #[inline(always)]
    fn add_i32_where(self, mask: u16, other: Self) -> Self {
        let bits: Self = must_cast(std::array::from_fn::<u32, 16, _>(|lane| 1 << lane));
        let own = bits.and(must_cast([mask; 32]));
        // `own` is zero or positive, so its sign keeps or clears a lane.
        let picked = halves!(_mm256_sign_epi32(other, own));
        halves!(_mm256_add_epi32(self, picked))
    }

    #[inline(always)]
    fn add_i32_lookup(self, table: Self, indices: Self) -> Self {
        let entries = halves!(_mm256_permutevar8x32_epi32(Self([table.0[0]; 2]), indices));
        halves!(_mm256_add_epi32(self, entries))
    }

    #[inline(always)]
    fn interleave_i32(self, other: Self) -> [Self; 2] {
        let low = halves!(_mm256_unpacklo_epi32(self, other));
        let high = halves!(_mm256_unpackhi_epi32(self, other));
        // Unpacking stays within each 128 bits.
        let [[a, b, c, d], [e, f, g, h]]: [[__m128i; 4]; 2] = must_cast([low, high]);
        must_cast([a, e, b, f, c, g, d, h])
    }

    #[inline(always)]
    fn i32_to_f32(self) -> Self {
        halves!(_mm256_cvtepi32_ps(self))
    }

    #[inline(always)]
    fn add_f32(self, other: Self) -> Self {
        halves!(_mm256_add_ps(self, other))
    }

    #[inline(always)]
    fn mul_f32(self, other: Self) -> Self {
        halves!(_mm256_mul_ps(self, other))
    }

    #[inline(always)]
    fn where_less_f32(self, low: Self, high: Self) -> Self {
        let is_less = _mm256_cmp_ps::<_CMP_LT_OQ>;
        self.and(halves!(is_less(low, high)))
    }

    #[inline(always)]
    fn mul_add_f32(self, factor: Self, term: Self) -> Self {
        halves!(_mm256_fmadd_ps(self, factor, term))
    }

    #[inline(always)]
    fn div_f32(self, divisor: Self) -> Self {
        halves!(_mm256_div_ps(self, divisor))
    }

    #[inline(always)]
    fn less_f32(self, other: Self) -> u16 {
        let [a, b]: [[__m256; 2]; 2] = must_cast([self, other]);
        // SAFETY: as in `halves`.
        unsafe {
            let low = _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LT_OQ>(a[0], b[0]));
            let high = _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LT_OQ>(a[1], b[1]));
            (low | high << 8) as u16
        }
    }
}
