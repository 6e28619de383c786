//! What pairs show on their own: where the search starts.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use petgraph::unionfind::UnionFind;

use super::shortlist::Shortlist;
use crate::cluster::Executor;
use crate::count::{PairTable, Screen, scan_pairs};
use crate::data::{Samples, originals};
use crate::graph::Edge;
use crate::prelude::*;
use crate::regress::Association;
use crate::tuning::structure::sparse::{FIRST_PARTNERS, RIDGE};

/// A pair and its plain association.
pub type MarginalTest = (Edge, Association);

pub fn marginal_test(samples: &Samples, edge: Edge) -> MarginalTest {
    let cells = PairTable::of(samples, edge).0.map(|count| count as f64 * samples.unit());
    let test = Association::of_table(cells, RIDGE);
    (edge, Association { z: test.z / samples.effect_on(&edge).sqrt(), ..test })
}

/// Which variables take part in the search, and the tests of the copies that do not. A copy says
/// nothing that its original does not, unless a constraint tells the two apart.
pub fn set_copies_aside(
    samples: &Samples,
    constraints: [&[Edge]; 2],
    control: &Control,
) -> Result<(Vec<bool>, Vec<MarginalTest>)> {
    let mut constrained = vec![false; samples.variables()];
    constraints.concat().as_flattened().iter().for_each(|&v| constrained[v as usize] = true);
    let (mut active, mut tests) = (Vec::new(), Vec::new());
    for (variable, original) in (0..).zip(originals(samples, control)?) {
        let varies = !samples.is_constant(variable as usize);
        let is_copy = original != variable && !constrained[variable as usize];
        active.push(varies && !is_copy);
        if is_copy {
            tests.push(marginal_test(samples, [original.min(variable), original.max(variable)]));
        }
    }
    Ok((active, tests))
}

/// Each of the pairs in turn that closes no cycle with those before it and the `required` edges.
pub fn spanning_forest(n: usize, required: &[Edge], pairs: &[MarginalTest]) -> Vec<Edge> {
    let mut trees = UnionFind::new(n);
    required.iter().for_each(|&[i, j]| _ = trees.union(i, j));
    pairs.iter().map(|&(edge, _)| edge).filter(|&[i, j]| trees.union(i, j)).collect()
}

/// Which variables to count in reverse, so that most dependent pairs agree, as the items of a scale
/// are keyed. Then the prior can learn that most couplings are positive, however columns are coded.
/// Trees of the `forest` are keyed along their edges, and as a whole by their rarer values.
pub fn reversed(samples: &Samples, pairs: &[MarginalTest], forest: &[Edge]) -> Vec<bool> {
    let n = samples.variables();
    // Variable v as it is, and reversed, are the elements 2 v and 2 v + 1.
    let (mut alike, mut forest) = (UnionFind::new(2 * n), forest.iter().peekable());
    for &([i, j], test) in pairs.iter().filter(|pair| forest.next_if_eq(&&pair.0).is_some()) {
        (0..2).for_each(|k| _ = alike.union(2 * i + k, 2 * j + (k ^ u32::from(test.z < 0.0))));
    }
    let (sides, mut rarity) = (alike.into_labeling(), vec![(0, 0); 2 * n]);
    for v in 0..n {
        let (sum, most) = &mut rarity[sides[2 * v] as usize];
        let own = u128::from(samples.observed()[v] - 2 * samples.ones()[v]);
        (*sum, *most) = (*sum + own, own.max(*most));
    }
    let key = |side: u32| rarity[side as usize];
    let mut reversed = Vec::from_iter((0..n).map(|v| key(sides[2 * v]) < key(sides[2 * v + 1])));
    // One strong negative edge must not outvote all others of a variable.
    let mut votes = vec![0.0; n];
    for &(edge, test) in pairs {
        let [i, j] = edge.map(|end| end as usize);
        let agreement = if reversed[i] == reversed[j] { test.z } else { -test.z };
        (votes[i], votes[j]) = (votes[i] + agreement, votes[j] + agreement);
    }
    zip(&mut reversed, votes).for_each(|(reversed, votes)| *reversed ^= votes < 0.0);
    reversed
}

/// Each active variable's most correlated partners whose z exceeds `cut`, strongest first.
pub fn strongest_pairs(
    samples: &Samples,
    active: &[bool],
    barred: &HashSet<Edge>,
    cut: f64,
    control: &Executor,
) -> Result<Vec<MarginalTest>> {
    // Each list with the bits of its floor, which spare most offers the lock.
    let list = |_| (Mutex::new(Shortlist::new(FIRST_PARTNERS, 0.0, Vec::new())), AtomicU64::new(0));
    let lists: Vec<_> = active.iter().map(list).collect();
    let screen = Screen { chi_square: cut * cut / samples.unit(), ..Screen::default() };
    scan_pairs(samples, screen, control, |pairs| {
        for pair in pairs.iter().filter(|pair| pair.edge.iter().all(|&v| active[v as usize])) {
            let strength = pair.table.correlation().powi(2) * pair.table.rows() as f64;
            let strength = strength / samples.effect_on(&pair.edge);
            for [own, partner] in [pair.edge, [pair.edge[1], pair.edge[0]]] {
                let (list, floor) = &lists[own as usize];
                if strength >= f64::from_bits(floor.load(Relaxed)) && !barred.contains(&pair.edge) {
                    let mut list = list.lock().unwrap();
                    list.offer(strength, partner);
                    floor.store(list.floor().to_bits(), Relaxed);
                }
            }
        }
        Ok(())
    })?;
    let mut edges: Vec<Edge> = Vec::new();
    for (own, (list, _)) in (0u32..).zip(lists) {
        edges.extend(list.into_inner().unwrap().finish().map(|v| [own.min(v), own.max(v)]));
    }
    edges.par_sort_unstable();
    edges.dedup();
    let tests =
        edges.into_par_iter().map(|edge| control.check().map(|()| marginal_test(samples, edge)));
    let mut tests: Vec<MarginalTest> = tests.collect::<Result<_>>()?;
    tests.retain(|(_, association)| association.z.abs() > cut);
    tests.par_sort_by(|a, b| b.1.z.abs().total_cmp(&a.1.z.abs()));
    Ok(tests)
}
