use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, must_cast};

use super::{Kernel, Vector};

/// Private, so that only [`run`] can bring its methods into use.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Avx512(__m512i);

pub fn is_available() -> bool {
    super::avx2::is_available()
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vpopcntdq")
}

#[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vpopcntdq")]
pub fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Avx512>()
}

macro_rules! register {
    ($value:expr) => {
        // SAFETY: the type is only used below `run`, whose caller has detected the features.
        Avx512(unsafe { $value })
    };
}

/// The truth tables of the three operands of `vpternlog`.
const A: i32 = 0xF0;
const B: i32 = 0xCC;
const C: i32 = 0xAA;

impl Vector for Avx512 {
    const HAS_MANY_REGISTERS: bool = true;
    const LOOKUP_BITS: usize = 4;

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        register!(_mm512_and_si512(self.0, other.0))
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        register!(_mm512_or_si512(self.0, other.0))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        register!(_mm512_xor_si512(self.0, other.0))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        register!(_mm512_add_epi64(self.0, other.0))
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        register!(_mm512_popcnt_epi64(self.0))
    }

    #[inline(always)]
    fn xor_and(self, a: Self, b: Self) -> Self {
        register!(_mm512_ternarylogic_epi64::<{ A ^ (B & C) }>(self.0, a.0, b.0))
    }

    #[inline(always)]
    fn select(self, ones: Self, zeros: Self) -> Self {
        register!(_mm512_ternarylogic_epi64::<{ (A & B) | (!A & C) }>(self.0, ones.0, zeros.0))
    }

    #[inline(always)]
    fn borrow(self, other: Self, borrow: Self) -> Self {
        const BORROW: i32 = (!A & B) | (!(A ^ B) & C);
        register!(_mm512_ternarylogic_epi64::<BORROW>(self.0, other.0, borrow.0))
    }

    #[inline(always)]
    fn shift_left(self, bits: u32) -> Self {
        register!(_mm512_sllv_epi64(self.0, _mm512_set1_epi64(bits.into())))
    }

    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        register!(_mm512_srlv_epi64(self.0, _mm512_set1_epi64(bits.into())))
    }

    #[inline(always)]
    fn rotate_left(self, bits: u32) -> Self {
        register!(_mm512_rolv_epi64(self.0, _mm512_set1_epi64(bits.into())))
    }

    #[inline(always)]
    fn any(self) -> bool {
        // SAFETY: as in `register`.
        unsafe { _mm512_test_epi32_mask(self.0, self.0) != 0 }
    }

    #[inline(always)]
    fn add_i32_where(self, mask: u16, other: Self) -> Self {
        register!(_mm512_mask_add_epi32(self.0, mask, self.0, other.0))
    }

    #[inline(always)]
    fn add_i32_lookup(self, table: Self, indices: Self) -> Self {
        register!(_mm512_add_epi32(self.0, _mm512_permutexvar_epi32(indices.0, table.0)))
    }

    #[inline(always)]
    fn interleave_i32(self, other: Self) -> [Self; 2] {
        let low = must_cast([0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23]);
        let high = must_cast([8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31]);
        [
            register!(_mm512_permutex2var_epi32(self.0, low, other.0)),
            register!(_mm512_permutex2var_epi32(self.0, high, other.0)),
        ]
    }

    #[inline(always)]
    fn add_f32(self, other: Self) -> Self {
        register!(must_cast(_mm512_add_ps(must_cast(self), must_cast(other))))
    }

    #[inline(always)]
    fn mul_f32(self, other: Self) -> Self {
        register!(must_cast(_mm512_mul_ps(must_cast(self), must_cast(other))))
    }

    #[inline(always)]
    fn where_less_f32(self, low: Self, high: Self) -> Self {
        register!(must_cast(_mm512_maskz_mov_ps(low.less_f32(high), must_cast(self))))
    }

    #[inline(always)]
    fn add_f32_where(self, mask: u16, other: Self) -> Self {
        let (sum, other) = (must_cast(self), must_cast(other));
        register!(must_cast(_mm512_mask_add_ps(sum, mask, sum, other)))
    }

    #[inline(always)]
    fn i32_to_f32(self) -> Self {
        register!(must_cast(_mm512_cvtepi32_ps(self.0)))
    }

    #[inline(always)]
    fn mul_add_f32(self, factor: Self, term: Self) -> Self {
        register!(must_cast(_mm512_fmadd_ps(must_cast(self), must_cast(factor), must_cast(term))))
    }

    #[inline(always)]
    fn div_f32(self, divisor: Self) -> Self {
        register!(must_cast(_mm512_div_ps(must_cast(self), must_cast(divisor))))
    }

    #[inline(always)]
    fn less_f32(self, other: Self) -> u16 {
        // SAFETY: as in `register`.
        unsafe { _mm512_cmp_ps_mask::<_CMP_LT_OQ>(must_cast(self), must_cast(other)) }
    }
}
