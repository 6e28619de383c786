use std::array::from_fn;

use bytemuck::{Pod, Zeroable, must_cast};

/// 512 bits in memory: one cache line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Block(pub [u64; Block::WORDS]);

impl Block {
    pub const WORDS: usize = 8;
    pub const BITS: usize = 64 * Self::WORDS;
}

/// For each mask of four bits, four lanes that are all ones where it is set.
static I32_PICKS: [[i32; 4]; 16] = {
    let (mut picks, mut k) = ([[0; 4]; 16], 0);
    while k < 64 {
        picks[k / 4][k % 4] = -(((k / 4) >> (k % 4) & 1) as i32);
        k += 1;
    }
    picks
};

/// An algorithm written once for all back ends. Mark `run` `#[inline(always)]`.
pub trait Kernel {
    type Output;
    fn run<V: Vector>(self) -> Self::Output;
}

/// A [`Block`] in registers, as eight `u64` lanes, or sixteen where a name says `i32` or `f32`.
///
/// Bit `k` of a mask belongs to lane `k`. A back end replaces those defaults that the compiler does
/// not turn into its best instructions.
pub trait Vector: Pod {
    /// Whether the register file holds 32 such values, where others hold eight or fewer.
    const HAS_MANY_REGISTERS: bool = false;

    /// How many bits of an index one shuffle can take; zero where a lookup is no shuffle.
    const LOOKUP_BITS: usize = 0;

    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// Wrapping sum, lane by lane.
    fn add(self, other: Self) -> Self;
    /// The number of set bits in each lane.
    fn count_ones(self) -> Self;

    #[inline(always)]
    fn splat(word: u64) -> Self {
        must_cast([word; Block::WORDS])
    }

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(0)
    }

    #[inline(always)]
    fn load(block: &Block) -> Self {
        must_cast(*block)
    }

    #[inline(always)]
    fn store(self) -> Block {
        must_cast(self)
    }

    /// `self & !other`, which compiles to one instruction.
    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        self.and(other.xor(Self::splat(u64::MAX)))
    }

    /// `self ^ (a & b)`.
    #[inline(always)]
    fn xor_and(self, a: Self, b: Self) -> Self {
        self.xor(a.and(b))
    }

    /// The bits of `ones` where `self` is set, and those of `zeros` elsewhere.
    #[inline(always)]
    fn select(self, ones: Self, zeros: Self) -> Self {
        self.and(ones).or(zeros.and_not(self))
    }

    /// The borrow out of the one-bit subtraction `self - other - borrow`.
    #[inline(always)]
    fn borrow(self, other: Self, borrow: Self) -> Self {
        self.xor(other).select(other, borrow)
    }

    /// The sum of all lanes.
    #[inline(always)]
    fn sum(self) -> u64 {
        self.store().0.iter().sum()
    }

    #[inline(always)]
    fn splat_i32(value: i32) -> Self {
        must_cast([value; 16])
    }

    #[inline(always)]
    fn splat_f32(value: f32) -> Self {
        must_cast([value; 16])
    }

    /// Shifts each `u64` lane.
    #[inline(always)]
    fn shift_left(self, bits: u32) -> Self {
        must_cast(must_cast::<_, [u64; 8]>(self).map(|word| word << bits))
    }

    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        must_cast(must_cast::<_, [u64; 8]>(self).map(|word| word >> bits))
    }

    /// Rotates each `u64` lane by 1 to 63 bits.
    #[inline(always)]
    fn rotate_left(self, bits: u32) -> Self {
        self.shift_left(bits).or(self.shift_right(64 - bits))
    }

    /// Whether any bit is set.
    #[inline(always)]
    fn any(self) -> bool {
        must_cast::<_, [u64; 8]>(self).into_iter().fold(0, |all, word| all | word) != 0
    }

    /// Wrapping sum in the `i32` lanes that `mask` picks; the others keep their value.
    #[inline(always)]
    fn add_i32_where(self, mask: u16, other: Self) -> Self {
        let (mut sums, b): ([[i32; 4]; 4], [[i32; 4]; 4]) = (must_cast(self), must_cast(other));
        for quarter in 0..4 {
            let picks = &I32_PICKS[usize::from(mask >> (4 * quarter)) % 16];
            for k in 0..4 {
                sums[quarter][k] = sums[quarter][k].wrapping_add(b[quarter][k] & picks[k]);
            }
        }
        must_cast(sums)
    }

    /// Adds to each `i32` lane the entry of `table` that the lowest four bits of its index name.
    /// The table must repeat after the entries that [`LOOKUP_BITS`](Self::LOOKUP_BITS) can name.
    #[inline(always)]
    fn add_i32_lookup(self, table: Self, indices: Self) -> Self {
        let [a, table, indices] = [self, table, indices].map(must_cast::<_, [u32; 16]>);
        must_cast(from_fn::<_, 16, _>(|k| a[k].wrapping_add(table[indices[k] as usize % 16])))
    }

    /// The `i32` lanes of both in turn: first those of their lower halves, then the upper.
    #[inline(always)]
    fn interleave_i32(self, other: Self) -> [Self; 2] {
        let both = [self, other].map(must_cast::<_, [i32; 16]>);
        [0, 8].map(|first| must_cast(from_fn::<_, 16, _>(|k| both[k % 2][first + k / 2])))
    }

    #[inline(always)]
    fn add_f32(self, other: Self) -> Self {
        let [a, b] = [self, other].map(must_cast::<_, [f32; 16]>);
        must_cast(from_fn::<_, 16, _>(|k| a[k] + b[k]))
    }

    #[inline(always)]
    fn mul_f32(self, other: Self) -> Self {
        let [a, b] = [self, other].map(must_cast::<_, [f32; 16]>);
        must_cast(from_fn::<_, 16, _>(|k| a[k] * b[k]))
    }

    /// The sum in the `f32` lanes that `mask` picks; the others keep their value.
    #[inline(always)]
    fn add_f32_where(self, mask: u16, other: Self) -> Self {
        self.add_f32(Self::zeroed().add_i32_where(mask, other))
    }

    #[inline(always)]
    fn i32_to_f32(self) -> Self {
        must_cast(must_cast::<_, [i32; 16]>(self).map(|value| value as f32))
    }

    /// `self * factor + term`. Only some back ends fuse it, so no result may rest on its last bit.
    #[inline(always)]
    fn mul_add_f32(self, factor: Self, term: Self) -> Self {
        let [a, b, c] = [self, factor, term].map(must_cast::<_, [f32; 16]>);
        must_cast(from_fn::<_, 16, _>(|k| a[k] * b[k] + c[k]))
    }

    #[inline(always)]
    fn div_f32(self, divisor: Self) -> Self {
        let [a, b] = [self, divisor].map(must_cast::<_, [f32; 16]>);
        must_cast(from_fn::<_, 16, _>(|k| a[k] / b[k]))
    }

    /// The `f32` lanes where `low < high`, and zero elsewhere.
    #[inline(always)]
    fn where_less_f32(self, low: Self, high: Self) -> Self {
        let [own, a, b] = [self, low, high].map(must_cast::<_, [f32; 16]>);
        must_cast(from_fn::<_, 16, _>(|k| if a[k] < b[k] { own[k] } else { 0.0 }))
    }

    /// The mask of the lanes where `self < other`.
    #[inline(always)]
    fn less_f32(self, other: Self) -> u16 {
        let [a, b] = [self, other].map(must_cast::<_, [f32; 16]>);
        (0..16).fold(0, |mask, k| mask | u16::from(a[k] < b[k]) << k)
    }

    /// Hints that a block will be read soon.
    #[inline(always)]
    fn prefetch<T>(_block: &T) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the address comes from a reference, and SSE is part of the x86-64 baseline.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(_block).cast())
        }
    }
}
