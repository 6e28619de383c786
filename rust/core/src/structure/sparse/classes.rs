//! Classes of pairs, by the share of their neighbours that the two ends have in common.
//!
//! In a questionnaire with subscales, nearly every pair with common neighbours is an edge, and on a
//! lattice none is (Liben-Nowell and Kleinberg, 2007). Pairs with none are classed by their paths
//! of three edges. A class whose edges are far from what the
//! degrees explain gets prior odds of its own. All others are pooled in class zero.

use super::degrees::DegreePrior;
use crate::graph::{Adjacency, Edge};
use crate::prelude::*;
use crate::tuning::structure::prior::*;
use crate::tuning::structure::sparse::MAX_REGRESSED;

/// Level zero has no short path. Then come the other cosines, and the numbers of paths.
pub const LEVELS: usize = COSINES + PATHS;
const COSINES: usize = 5;
const PATHS: usize = 5;

#[derive(Debug, Clone, Copy, Default)]
pub struct Class {
    pub pairs: f64,
    pub edges: f64,
    /// The sum over its pairs of what their degrees multiply their odds by.
    mass: f64,
}

impl Class {
    /// Whether all its pairs are tested, however weak. They are then few, or few for each edge.
    pub fn is_complete(&self) -> bool {
        self.pairs <= FEW_PAIRS.max(PAIRS_PER_EDGE * self.edges)
    }

    fn add(self, other: Self) -> Self {
        let (pairs, edges) = (self.pairs + other.pairs, self.edges + other.edges);
        Self { pairs, edges, mass: self.mass + other.mass }
    }
}

pub struct Classes {
    graph: Adjacency,
    degrees: DegreePrior,
    /// Whether paths of three edges are few enough to count.
    counts_paths: bool,
    /// For each level, itself or zero.
    of_level: [usize; LEVELS],
    pub all: [Class; LEVELS],
    /// The log of each class's mean mass, over that of all pairs.
    log_masses: [f64; LEVELS],
}

impl Classes {
    /// Of a graph among the `active` variables, in which so many `pairs` are free to be edges.
    pub fn new(edges: &[Edge], active: &[bool], pairs: f64) -> Result<Self> {
        let graph = Adjacency::new(active.len(), edges)?;
        let nodes = Vec::from_iter((0..active.len()).filter(|&v| active[v]));
        let degrees = DegreePrior::learn(&Vec::from_iter(nodes.iter().map(|&v| graph.degree(v))));
        let factor = |v: usize| degrees.log_factor(graph.degree(v)).exp();
        let factors = Vec::from_iter((0..active.len()).map(factor));
        let walks = edges.iter().map(|e| graph.degree(e[0] as usize) * graph.degree(e[1] as usize));
        let counts_paths = walks.sum::<usize>() <= PATHS_PER_NODE * active.len();
        let (of_level, all, log_masses) = Default::default();
        let mut classes = Self { graph, degrees, counts_paths, of_level, all, log_masses };
        let by_node = classes.for_each_node(|i, near| {
            let mut levels = [Class::default(); LEVELS];
            for (j, level, is_edge) in near {
                let (edges, mass) = (f64::from(is_edge), factors[i] * factors[j as usize]);
                levels[level] = levels[level].add(Class { pairs: 1.0, edges, mass });
            }
            levels
        });
        let mean = nodes.iter().map(|&v| factors[v]).sum::<f64>() / nodes.len().max(1) as f64;
        let whole = Class { pairs, edges: edges.len() as f64, mass: pairs * mean * mean };
        classes.all[0] = whole;
        for level in 1..LEVELS {
            let own = by_node.iter().fold(Class::default(), |sum, levels| sum.add(levels[level]));
            let rest =
                classes.all[0].add(Class { pairs: -own.pairs, edges: -own.edges, mass: -own.mass });
            if own.pairs > 0.0 && rest.pairs >= 1.0 && rest.mass > 0.0 && stands_out(own, whole) {
                (classes.of_level[level], classes.all[level], classes.all[0]) = (level, own, rest);
            }
        }
        classes.log_masses = classes.all.map(|own| (own.mass / own.pairs / (mean * mean)).ln());
        Ok(classes)
    }

    pub fn of(&self, [i, j]: Edge) -> usize {
        if self.of_level == [0; LEVELS] {
            return 0;
        }
        let (i, j) = (i as usize, j as usize);
        let common = |a: usize| {
            let is_common = |&k: &usize| k != i && self.graph.find_edge(j, k).is_some();
            self.steps(a).filter(is_common).count()
        };
        let paths = || self.steps(i).filter(|&k| k != j && self.counts_paths).map(common).sum();
        self.of_level[self.level([i, j], common(i), paths).0]
    }

    /// What the other edges of a pair's ends add to the log odds of its class.
    pub fn log_factor(&self, class: usize, other_edges: [usize; 2]) -> f64 {
        let [a, b] = other_edges.map(|degree| self.degrees.log_factor(degree));
        (a + b) - self.log_masses[class]
    }

    /// The pairs of the complete classes.
    pub fn complete_pairs(&self) -> Vec<Edge> {
        let is_complete =
            |class: usize| self.all[class].pairs > 0.0 && self.all[class].is_complete();
        if is_complete(0) {
            return all_pairs(self.graph.nodes()).filter(|&e| is_complete(self.of(e))).collect();
        }
        if !(1..LEVELS).any(is_complete) {
            return Vec::new();
        }
        let of_node = self.for_each_node(|i, near| {
            let near = near.filter(|&(_, level, _)| is_complete(self.of_level[level]));
            Vec::from_iter(near.map(|(j, ..)| [i as u32, j]))
        });
        of_node.concat()
    }

    /// Gives `visit` each variable with the later ones that a short path leads to:
    /// each with its level, and whether it is a neighbour itself.
    fn for_each_node<T: Send>(
        &self,
        visit: impl Fn(usize, &mut dyn Iterator<Item = (u32, usize, bool)>) -> T + Sync,
    ) -> Vec<T> {
        let (graph, n) = (&self.graph, self.graph.nodes());
        let buffers = || (vec![[0; 2]; n], Vec::new());
        let nodes = (0..n).into_par_iter().with_min_len(NODES_PER_TASK);
        let each = |(counts, near): &mut (Vec<[usize; 2]>, Vec<u32>), i: usize| {
            let mut count = |last: usize, first: usize, length: usize| {
                let later = graph.neighbours(last).iter().filter(|&&j| j as usize > i);
                for &j in later.filter(|&&j| j as usize != first) {
                    near.extend((counts[j as usize] == [0; 2]).then_some(j));
                    counts[j as usize][length - 2] += 1;
                }
            };
            for k in self.steps(i) {
                count(k, k, 2);
                if self.counts_paths {
                    self.steps(k).filter(|&l| l != i).for_each(|l| count(l, k, 3));
                }
            }
            let describe = |j: u32| {
                let [common, paths] = std::mem::take(&mut counts[j as usize]);
                let (level, is_edge) = self.level([i, j as usize], common, || paths);
                (j, level, is_edge)
            };
            visit(i, &mut near.drain(..).map(describe))
        };
        nodes.map_init(buffers, each).collect()
    }

    /// By the cosine of the two neighbourhoods, less the pair itself, or else by the `paths` of three
    /// edges; and whether the pair is an edge.
    fn level(&self, [i, j]: [usize; 2], common: usize, paths: impl Fn() -> usize) -> (usize, bool) {
        let is_edge = self.graph.find_edge(i, j).is_some();
        let [a, b] = [i, j].map(|end| (self.graph.degree(end) - usize::from(is_edge)) as f64);
        let cosine = common as f64 / ((a * b).sqrt() + 1.0);
        let level = match (common, if common == 0 { paths() } else { 0 }) {
            (0, 0) => 0,
            (0, paths) => COSINES - 1 + paths.min(PATHS),
            _ => ((COSINES as f64 * cosine).ceil() as usize).min(COSINES - 1),
        };
        (level, is_edge)
    }

    /// The neighbours through which paths count. One through a hub says little, and they are many.
    fn steps(&self, node: usize) -> impl Iterator<Item = usize> {
        let neighbours = self.graph.neighbours(node).iter().map(|&k| k as usize);
        neighbours.filter(|&k| self.graph.degree(k) <= MAX_REGRESSED)
    }
}

pub fn all_pairs(nodes: usize) -> impl Iterator<Item = Edge> {
    (0..nodes as u32).flat_map(move |i| (i + 1..nodes as u32).map(move |j| [i, j]))
}

/// By the Poisson deviance of its edges, from its share of the whole mass.
fn stands_out(own: Class, whole: Class) -> bool {
    let expected = whole.edges * own.mass / whole.mass;
    let ratio = own.edges.max(1e-9) / expected;
    2.0 * (own.edges * ratio.ln() - own.edges + expected) > CLASS_DEVIANCE
}
