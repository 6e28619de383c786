//! Searches a large pool for the set that leaves a pair the least G: forward selection, then
//! sequential replacement (Miller, Subset Selection in Regression), from a few starts.

use std::cmp::Reverse;

use super::separation::{ConditionalTest, Verdict};
use crate::prelude::*;
use crate::tuning::count::{REPLACE_BELOW, RESTART_BELOW, STARTS};

/// A variable, and the strength of its edges to a pair or to one end.
pub(super) type Neighbour = (u32, f64);

/// Tries sets of up to `size` variables from `pool`, which has more.
pub(super) fn select_stepwise(
    test: &mut ConditionalTest,
    verdict: &mut Verdict,
    pool: &[Neighbour],
    size: usize,
    control: &Control,
) -> Result<()> {
    let (pair, critical) = (verdict.pair, test.cut.critical(&verdict.pair));
    let variables = || pool.iter().map(|neighbour| neighbour.0);
    let singles = test.with_each(&pair, &[], variables(), control)?;
    let mut singles = Vec::from_iter(zip(pool, singles).map(rank));
    for _ in 0..STARTS {
        let Some(start) = (0..singles.len()).min_by_key(|&k| singles[k]) else { break };
        let (bits, _, first) = singles.swap_remove(start);
        // The newest member comes first. `settled` counts those that no other can improve on.
        let (mut set, mut least, mut settled) = (vec![first], f64::from_bits(bits), 1);
        verdict.record(&set, least, test.cut);
        while verdict.is_edge()
            && (set.len() < size || (settled < size && least < REPLACE_BELOW * critical))
        {
            let dropped = if set.len() == size { set.pop() } else { None };
            let all = zip(pool, test.with_each(&pair, &set, variables(), control)?).map(rank);
            let best = all.filter(|(.., k)| !set.contains(k)).min();
            let (bits, _, added) = best.expect("the pool is larger than the set");
            let statistic = f64::from_bits(bits);
            set.insert(0, added);
            verdict.record(&set, statistic, test.cut);
            if dropped.is_none_or(|dropped| dropped != added && statistic < least) {
                (least, settled) = (statistic, 0);
            }
            settled += 1;
        }
        if size == 1 || !verdict.is_edge() || verdict.weakest >= RESTART_BELOW * critical {
            break;
        }
    }
    Ok(())
}

/// Orders variables by the G that they leave, and equals by their strength. Non-negative floats are
/// ordered as their bits are.
fn rank((&(variable, strength), statistic): (&Neighbour, f64)) -> (u64, Reverse<u64>, u32) {
    (statistic.abs().to_bits(), Reverse(strength.to_bits()), variable)
}
