//! The methods, and a table of samples that they fill in one independent part at a time.

use std::str::FromStr;

use ndarray::{ArrayViewMut1, Axis};

use super::batch::Shape;
use crate::data::BitMatrix;
use crate::prelude::*;
use crate::rng::child_seed;
use crate::simd::Block;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sampler {
    /// An exact method where one is affordable, and else the first Markov method that mixes.
    Auto,
    /// The cheaper of the two exact methods, for each component.
    Exact,
    JunctionTree,
    /// Coupling from the past.
    Cftp,
    Gibbs,
    SwendsenWang,
    Tempering,
    /// From chains that are annealed into each mode and weighed.
    Annealing,
}

impl Sampler {
    const NAMED: [(Self, &str); 8] = [
        (Self::Auto, "auto"),
        (Self::Exact, "exact"),
        (Self::JunctionTree, "junction_tree"),
        (Self::Cftp, "cftp"),
        (Self::Gibbs, "gibbs"),
        (Self::SwendsenWang, "swendsen_wang"),
        (Self::Tempering, "tempering"),
        (Self::Annealing, "annealing"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].1
    }

    /// Whether its chains only approach the model's law.
    pub fn is_markov(self) -> bool {
        matches!(self, Self::Gibbs | Self::SwendsenWang | Self::Tempering | Self::Annealing)
    }
}

impl FromStr for Sampler {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::NAMED.iter().find(|known| known.1 == name).map(|known| known.0).ok_or_else(|| {
            let names = Self::NAMED.map(|(_, name)| format!("'{name}'")).join(", ");
            Error::Invalid(format!("method must be one of {names}, not '{name}'"))
        })
    }
}

/// What one method did. Over several components, each figure is the largest.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SamplerRun {
    pub method: Sampler,
    /// How many variables it drew.
    pub variables: usize,
    /// The length of a chain; zero for the junction tree.
    pub sweeps: usize,
    pub temperatures: usize,
    /// Present where the mixing of a Markov method was checked.
    pub diagnostics: Option<Diagnostics>,
}

/// The worst values over all spins, edge products, the energy and the magnetisation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Diagnostics {
    /// √(total variance / variance among chains with the same start).
    pub r_hat: f64,
    /// The size of the correlation between a pilot chain's middle and its end.
    pub autocorrelation: f64,
}

impl SamplerRun {
    pub(super) fn new(method: Sampler, variables: usize, sweeps: usize) -> Self {
        Self { method, variables, sweeps, temperatures: 1, diagnostics: None }
    }
}

pub struct Job<'a> {
    /// The method that was asked for.
    pub method: Sampler,
    pub table: BitMatrix,
    pub runs: Vec<SamplerRun>,
    pub control: &'a Control,
    pub seed: u64,
    pub seeds_used: u64,
}

impl Job<'_> {
    pub fn rows(&self) -> usize {
        self.table.rows()
    }

    /// A seed that no other run or pilot of this job has.
    pub fn fresh_seed(&mut self) -> u64 {
        self.seeds_used += 1;
        child_seed(self.seed, self.seeds_used)
    }

    /// Calls `fill` in parallel with the shape, a fresh seed and the columns of each band of 512
    /// rows. Each call is to report so many `steps` of progress.
    pub fn fill_bands<T: Send>(
        &mut self,
        steps: usize,
        fill: impl Fn(Shape, u64, ArrayViewMut1<Block>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (rows, seed) = (self.rows(), self.fresh_seed());
        self.control.begin("sampling", rows.div_ceil(Block::BITS).saturating_mul(steps) as u64);
        let mut grid = self.table.grid_mut();
        let bands = grid.axis_iter_mut(Axis(1)).into_par_iter().enumerate();
        bands.map(|(k, band)| fill(Shape::of(rows, k), child_seed(seed, k as u64), band)).collect()
    }

    pub fn record(&mut self, run: SamplerRun) {
        let Some(all) = self.runs.iter_mut().find(|earlier| earlier.method == run.method) else {
            return self.runs.push(run);
        };
        all.variables += run.variables;
        all.sweeps = all.sweeps.max(run.sweeps);
        all.temperatures = all.temperatures.max(run.temperatures);
        all.diagnostics = all.diagnostics.zip(run.diagnostics).map(|(a, b)| Diagnostics {
            r_hat: a.r_hat.max(b.r_hat),
            autocorrelation: a.autocorrelation.max(b.autocorrelation),
        });
    }
}
