//! The iteration of the messages to a fixed point.

use std::ops::Range;

use super::arithmetic::{self, from_field, message};
use super::wiring::Wiring;
use crate::model::exact::domain::Domain;
use crate::model::infer::answer::Convergence;
use crate::model::infer::settings::Schedule;
use crate::prelude::*;
use crate::simd::{F64x8, LANES, vectorized};
use crate::tuning::model::{LARGE_GRAIN, propagation as tuning};

/// Runs from messages that all pull with the field `start`.
pub fn iterate<D: Domain>(
    wiring: &Wiring,
    start: f64,
    schedule: Schedule,
    monitor: Monitor,
) -> Result<(Vec<F64x8>, Convergence)> {
    monitor.begin("Propagating beliefs", 0);
    let slots = wiring.slots(0..wiring.own.len()).len();
    memory::ensure_fits((2 * slots * size_of::<F64x8>()) as f64, "the messages")?;
    let [mut old, mut new] = [(); 2].map(|()| vec![F64x8([from_field::<D>(start); LANES]); slots]);
    let mut damping = schedule.damping.unwrap_or(0.0);
    let mut state = Convergence { converged: false, iterations: 0, residual: f64::INFINITY };
    let mut lowest = state;
    while !state.converged && state.iterations < schedule.max_iterations {
        monitor.advance(1)?;
        let change =
            Update { wiring, old: &old, damping }.split::<D>(0..wiring.own.len(), &mut new);
        std::mem::swap(&mut old, &mut new);
        let residual = arithmetic::residual::<D>(change) / (1.0 - damping);
        let converged = residual <= schedule.tolerance;
        state = Convergence { converged, iterations: state.iterations + 1, residual };
        if residual < tuning::NEW_LOW * lowest.residual {
            lowest = state;
        } else if schedule.damping.is_none() && state.iterations > lowest.iterations + tuning::STALL
        {
            damping = tuning::DAMPING;
        }
    }
    Ok((old, state))
}

#[inline(always)]
pub fn product<D: Domain>(a: F64x8, b: F64x8) -> F64x8 {
    F64x8::from_fn(|lane| D::times(a.0[lane], b.0[lane]))
}

struct Update<'a> {
    wiring: &'a Wiring,
    old: &'a [F64x8],
    damping: f64,
}

impl Update<'_> {
    /// Writes the messages that `groups` send, and returns the largest change.
    fn split<D: Domain>(&self, groups: Range<usize>, new: &mut [F64x8]) -> u64 {
        if new.len() <= LARGE_GRAIN || groups.len() == 1 {
            return vectorized!(match self.damping > 0.0 {
                true => self.send::<D, true>(groups, new),
                false => self.send::<D, false>(groups, new),
            });
        }
        let middle = groups.start.midpoint(groups.end);
        let (low, high) = new.split_at_mut(self.wiring.slots(groups.start..middle).len());
        let halves = [(groups.start..middle, low), (middle..groups.end, high)];
        halves.into_par_iter().map(|(groups, new)| self.split::<D>(groups, new)).max().unwrap_or(0)
    }

    #[inline(always)]
    fn send<D: Domain, const DAMPED: bool>(&self, groups: Range<usize>, new: &mut [F64x8]) -> u64 {
        let (mut rest, mut changes, damping) = (new, [0; LANES], self.damping);
        for group in groups {
            let slots = self.wiring.slots(group..group + 1);
            let sent;
            (sent, rest) = rest.split_at_mut(slots.len());
            let mut belief = self.wiring.own[group];
            // Each incoming message waits in the place of the one that answers it.
            for (slot, back) in zip(slots.clone(), &mut *sent) {
                *back = self.wiring.incoming(slot, self.old);
                belief = product::<D>(belief, *back);
            }
            for (slot, new) in zip(slots, sent) {
                let (link, old, back) = (self.wiring.links[slot].0, self.old[slot].0, new.0);
                *new = F64x8::from_fn(
                    #[inline(always)]
                    |k| message::<D, DAMPED>(belief.0[k], back[k], link[k], old[k], damping),
                );
                for (k, change) in changes.iter_mut().enumerate() {
                    *change = arithmetic::change::<D>(old[k], new.0[k]).max(*change);
                }
            }
        }
        changes.into_iter().max().unwrap_or(0)
    }
}
