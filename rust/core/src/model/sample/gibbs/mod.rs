//! Gibbs sweeps over a batch of chains, one chain to a bit (Geman and Geman, 1984).
//!
//! A site turns +1 where a uniform number falls below its conditional probability. Sites of low
//! degree find that probability in [`tables`], and the others from [`sums`] of couplings. Both are
//! approximations with a known error, and the few lanes that they leave in doubt are decided in
//! double precision, so the outcome is the same on every back end.

mod laws;
mod sums;
mod tables;

use std::ops::Range;

use super::batch::{ChainBatch, Shape};
use super::noise::Noise;
use super::weighted_sums::GROUPS;
use crate::prelude::*;
use crate::rng::child_seed;
use crate::simd::{Block, Kernel, Vector, dispatch};
use crate::tuning::model::{GRAIN, gibbs as tuning};
pub use laws::Gibbs;
use laws::SiteView;

impl Gibbs {
    /// About the nanoseconds that one sweep of so many chains takes.
    pub fn cost(&self, chains: usize) -> f64 {
        let degrees = (0..self.layout.sites()).map(|site| self.layout.links(site).len());
        tuning::batch_cost(degrees, chains.min(Block::BITS)) * chains.div_ceil(Block::BITS) as f64
    }

    /// Updates every site once. The same `seed` applies the same random map to any state.
    pub fn sweep<const COPIES: usize>(
        &self,
        batch: &mut ChainBatch<COPIES>,
        seed: u64,
        control: &Control,
    ) -> Result<()> {
        let ChainBatch { spins, aside, fixed, shifts, shape: Shape { lanes, shared, .. } } = batch;
        let update = |sites: &Range<usize>, spins: Spins<COPIES>| {
            let seed = child_seed(seed, sites.start as u64);
            dispatch(Chunk {
                gibbs: self,
                sites: sites.clone(),
                spins,
                fixed,
                shifts,
                lanes: *lanes,
                seed,
            });
            control.check()
        };
        for chunks in &self.layout.stages {
            if !*shared || chunks.len() == 1 {
                chunks.iter().try_for_each(|sites| update(sites, Spins::InPlace(spins)))?;
                continue;
            }
            for chunks in chunks.chunks(tuning::CHUNKS_PER_THREAD * rayon::current_num_threads()) {
                let stage = chunks[0].start..chunks[chunks.len() - 1].end;
                if aside.len() < stage.len() {
                    aside.resize(stage.len(), [Block::default(); COPIES]);
                }
                let mut rest = &mut aside[..];
                let pieces = chunks.iter().map(|sites| rest.split_off_mut(..sites.len()));
                let pieces: Vec<_> = pieces.collect::<Option<_>>().expect("the chunks fit");
                let tasks = pieces.into_par_iter().zip(chunks);
                tasks.try_for_each(|(new, sites)| update(sites, Spins::Aside(spins, new)))?;
                let parts = spins[stage].par_chunks_mut(GRAIN).zip(aside.par_chunks(GRAIN));
                parts.for_each(|(old, new)| old.copy_from_slice(&new[..old.len()]));
            }
        }
        Ok(())
    }
}

enum Spins<'a, const COPIES: usize> {
    InPlace(&'a mut [[Block; COPIES]]),
    /// The state, which other threads read as well, and the place for the chunk's new spins.
    Aside(&'a [[Block; COPIES]], &'a mut [[Block; COPIES]]),
}

struct Chunk<'a, const COPIES: usize> {
    gibbs: &'a Gibbs,
    sites: Range<usize>,
    spins: Spins<'a, COPIES>,
    fixed: &'a [Block],
    shifts: &'a [[Block; GROUPS]],
    lanes: usize,
    seed: u64,
}

impl<const COPIES: usize> Kernel for Chunk<'_, COPIES> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(mut self) {
        let gibbs = self.gibbs;
        let mut noise = Noise::<V>::new(self.seed);
        let tables = gibbs
            .tables
            .as_ref()
            .filter(|_| self.lanes > tuning::FEW_LANES && self.shifts.is_empty());
        for site in self.sites.clone() {
            let spins = match &self.spins {
                Spins::InPlace(spins) => &**spins,
                Spins::Aside(spins, _) => spins,
            };
            let own = gibbs.layout.links(site);
            let view = SiteView {
                gibbs,
                site,
                links: &gibbs.links[own.clone()],
                spins,
                shifts: self.shifts.get(site),
            };
            if spins.len() * COPIES > tuning::CACHED_BLOCKS {
                let ahead = own.start + tuning::LOOK_AHEAD..own.end + tuning::LOOK_AHEAD;
                for link in gibbs.links.get(ahead).unwrap_or_default() {
                    for copy in 0..COPIES {
                        V::prefetch(view.read(*link, copy));
                    }
                }
            }
            let mut new = match tables {
                Some(tables) if view.links.len() <= tuning::MAX_TABLE_DEGREE => {
                    tables::update(&tables[site], view, &mut noise, self.seed)
                }
                _ => sums::update(view, self.lanes, &mut noise),
            };
            if let Some(fixed) = self.fixed.get(site) {
                new[0] = V::load(fixed).select(V::load(&spins[site][0]), V::load(&new[0])).store();
            }
            match &mut self.spins {
                Spins::InPlace(spins) => spins[site] = new,
                Spins::Aside(_, aside) => aside[site - self.sites.start] = new,
            }
        }
    }
}
