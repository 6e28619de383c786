//! A graph as a core, which a solver fits, and bridges, which have a closed form.
//!
//! A distribution is the product of those of its parts, times p(x_i, x_j) / p(x_i) p(x_j) for each
//! bridge between them. That is exact on trees, and ties near-copies of a variable to it firmly,
//! where conditionals that are all but determined would say little.

use petgraph::algo::bridges;
use petgraph::graph::UnGraph;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use super::canonical::{add_edges, coupling_of};
use crate::Model;
use crate::count::PairTable;
use crate::data::{Samples, originals};
use crate::fit::pseudo::{BYTES_PER_EDGE, SlopePrior, StandardErrors};
use crate::graph::{Adjacency, Edge};
use crate::prelude::*;
use crate::regress::towards_independence;

#[derive(Default)]
pub struct Split {
    pub core: Vec<Edge>,
    /// For each edge of the core, or for none.
    pub priors: Vec<SlopePrior>,
    bridges: Vec<Edge>,
    /// The variables that hang on their originals by one of those.
    pub copies: Vec<u32>,
    /// The prior precision of some bridges' slopes.
    shrunk: FxHashMap<Edge, f64>,
    /// For all edges, in their order.
    is_bridge: Vec<bool>,
}

impl Split {
    fn new(edges: impl Iterator<Item = (Edge, bool)>) -> Self {
        let mut split = Self::default();
        for (edge, is_bridge) in edges {
            if is_bridge { &mut split.bridges } else { &mut split.core }.push(edge);
            split.is_bridge.push(is_bridge);
        }
        split
    }

    /// The given edges, or all pairs, less those at constant variables. All are in the core.
    pub fn whole(samples: &Samples, edges: Option<&[Edge]>) -> Result<Self> {
        let Some(edges) = edges else { return Self::complete(samples, |variable| variable) };
        samples.check_variables(edges.as_flattened())?;
        let varies = |edge: &&Edge| !edge.iter().any(|&end| samples.is_constant(end as usize));
        Ok(Self::new(edges.iter().filter(varies).map(|&edge| (edge, false))))
    }

    /// The core has the edges that lie on cycles. Each edge may have the `precisions` of a prior on
    /// its slope.
    pub fn at_bridges(edges: &[Edge], precisions: &[f64]) -> Self {
        let mut is_bridge = vec![false; edges.len()];
        let graph = UnGraph::<(), ()>::from_edges(edges.iter().map(|&[i, j]| (i, j)));
        bridges(&graph).for_each(|bridge| is_bridge[bridge.id().index()] = true);
        Self::with_priors(edges, is_bridge, precisions)
    }

    /// The same where fields differ by row. Only a copy with no other edge keeps its closed form.
    pub fn at_lone_copies(
        samples: &Samples,
        (edges, precisions): (&[Edge], &[f64]),
        control: &Control,
    ) -> Result<Self> {
        let (originals, graph) =
            (originals(samples, control)?, Adjacency::new(samples.variables(), edges)?);
        let hangs =
            |copy: u32, on: u32| originals[copy as usize] == on && graph.degree(copy as usize) == 1;
        let copy = |&[i, j]: &Edge| hangs(i, j).then_some(i).or(hangs(j, i).then_some(j));
        let split = Self::with_priors(
            edges,
            edges.iter().map(|edge| copy(edge).is_some()).collect(),
            precisions,
        );
        Ok(Self { copies: edges.iter().filter_map(copy).collect(), ..split })
    }

    fn with_priors(edges: &[Edge], is_bridge: Vec<bool>, precisions: &[f64]) -> Self {
        let mut split = Self::new(zip(edges.iter().copied(), is_bridge));
        for ((&edge, &precision), &is_bridge) in zip(zip(edges, precisions), &split.is_bridge) {
            if !is_bridge {
                split.priors.push(SlopePrior { precision, mean: 0.0 });
            } else if precision > 0.0 {
                split.shrunk.insert(edge, precision);
            }
        }
        split
    }

    /// The core has all pairs of distinct columns, and each copy has a bridge to its original.
    pub fn at_copies(samples: &Samples, control: &Control) -> Result<Self> {
        let originals = originals(samples, control)?;
        let copies =
            zip(0.., &originals).filter(|&(v, &original)| v != original).map(|own| own.0).collect();
        Ok(Self { copies, ..Self::complete(samples, |variable| originals[variable] as usize)? })
    }

    fn complete(samples: &Samples, original: impl Fn(usize) -> usize) -> Result<Self> {
        let varying = (0..samples.variables()).filter(|&v| !samples.is_constant(v));
        let varying: Vec<[usize; 2]> = varying.map(|v| [v, original(v)]).collect();
        let distinct = varying.iter().filter(|[v, original]| v == original).count();
        let purpose = format!("the complete graph on {distinct} variables");
        memory::ensure_fits(BYTES_PER_EDGE * (distinct as f64).powi(2) / 2.0, &purpose)?;
        let pairs = varying.iter().enumerate().flat_map(|(position, &[i, of_i])| {
            varying[position + 1..].iter().filter_map(move |&[j, of_j]| {
                let is_bridge = of_i == j || of_j == i;
                (is_bridge || [of_i, of_j] == [i, j]).then_some(([i as u32, j as u32], is_bridge))
            })
        });
        Ok(Self::new(pairs))
    }

    pub fn edges(&self) -> Vec<Edge> {
        self.merge(&self.core, &self.bridges)
    }

    /// The model with all edges, from J and h of the core.
    pub fn model(
        &self,
        samples: &Samples,
        (couplings, mut fields): (Vec<f64>, Vec<f64>),
        control: &Control,
    ) -> Result<Model> {
        let coupling = |edge| {
            let (cells, precision) = (cells(samples, edge), self.shrunk.get(&edge).unwrap_or(&0.0));
            coupling_of(cells) / (1.0 + precision * cells.map(f64::recip).iter().sum::<f64>())
        };
        let added = add_edges(samples, &self.bridges, coupling, 0.0, &mut fields, control)?;
        Model::new(self.edges(), self.merge(&couplings, &added), fields)
    }

    /// The errors of all parameters, from those of the core.
    pub fn errors(&self, samples: &Samples, core: StandardErrors) -> StandardErrors {
        let StandardErrors { couplings, mut fields } = core;
        let of_bridges = Vec::from_iter(self.bridges.iter().map(|&edge| {
            let error = cells(samples, edge).map(f64::recip).iter().sum::<f64>().sqrt() / 4.0;
            edge.iter().for_each(|&v| fields[v as usize] = error.hypot(fields[v as usize]));
            error
        }));
        StandardErrors { couplings: self.merge(&couplings, &of_bridges), fields }
    }

    fn merge<T: Copy>(&self, of_core: &[T], of_bridges: &[T]) -> Vec<T> {
        let mut parts = [of_core.iter(), of_bridges.iter()];
        self.is_bridge.iter().flat_map(|&part| parts[usize::from(part)].next()).copied().collect()
    }
}

fn cells(samples: &Samples, edge: Edge) -> [f64; 4] {
    towards_independence(PairTable::of(samples, edge).0.map(|count| count as f64 * samples.unit()))
}
