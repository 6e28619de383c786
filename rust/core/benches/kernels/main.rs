//! Benchmarks of the inner kernels, on every back end that the processor has.

mod counting;
mod inference;
mod sampling;
mod solving;

use criterion::{criterion_group, criterion_main};

criterion_group!(kernels, counting::bench, sampling::bench, inference::bench, solving::bench);
criterion_main!(kernels);
