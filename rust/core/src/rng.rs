//! One seed, many streams: work is tied to a stream's index, never to a thread.

use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

pub type Stream = Xoshiro256PlusPlus;

/// The seed of part `index` of a job that was given `seed`.
pub fn child_seed(seed: u64, index: u64) -> u64 {
    let mix = |value| SplitMix64::seed_from_u64(value).next_u64();
    mix(mix(seed).wrapping_add(index))
}

/// The generator of part `index` of a job that was given `seed`.
pub fn stream(seed: u64, index: u64) -> Stream {
    Stream::seed_from_u64(child_seed(seed, index))
}
