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
    (edge, Association::of_table(cells, RIDGE))
}

/// Which variables take part in the search, and the tests of the copies that do not. A copy says
/// nothing that its original does not, unless a constraint tells the two apart.
pub fn set_copies_aside(
    samples: &Samples,
    constraints: [&[Edge]; 2],
) -> Result<(Vec<bool>, Vec<MarginalTest>)> {
    let mut constrained = vec![false; samples.variables()];
    constraints.concat().as_flattened().iter().for_each(|&v| constrained[v as usize] = true);
    let (mut active, mut tests) = (Vec::new(), Vec::new());
    for (variable, original) in (0..).zip(originals(samples)?) {
        let varies = !samples.is_constant(variable as usize);
        let is_copy = original != variable && !constrained[variable as usize];
        active.push(varies && !is_copy);
        if is_copy {
            tests.push(marginal_test(samples, [original, variable]));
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

/// Each active variable's most correlated partners whose z exceeds `cut`, strongest first.
pub fn strongest_pairs(
    samples: &Samples,
    active: &[bool],
    barred: &HashSet<Edge>,
    cut: f64,
    control: &Executor,
) -> Result<Vec<MarginalTest>> {
    // Each list with the bits of its floor, which spare most offers the lock.
    let list = |_| (Mutex::new(Shortlist::new(FIRST_PARTNERS, Vec::new())), AtomicU64::new(0));
    let lists: Vec<_> = active.iter().map(list).collect();
    scan_pairs(samples, Screen { chi_square: cut * cut, ..Screen::default() }, control, |pairs| {
        for pair in pairs.iter().filter(|pair| pair.edge.iter().all(|&v| active[v as usize])) {
            let strength = pair.table.correlation().powi(2) * pair.table.rows() as f64;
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
