//! The current graph, the pairs under test, and the moves between graphs.

use std::collections::{HashMap, HashSet};

use super::marginal::MarginalTest;
use super::nominations::nominations;
use super::prior::{Prior, probability};
use super::refits::{Neighbourhood, refit};
use super::significance::{Draws, NodeTest};
use crate::cluster::Executor;
use crate::data::Samples;
use crate::fit::Em;
use crate::graph::Edge;
use crate::prelude::*;
use crate::regress::{Association, Design};
use crate::tuning::structure::sparse::*;

/// A pair that was worth testing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Posterior {
    pub edge: Edge,
    pub is_edge: bool,
    /// That the pair is an edge, given the rest of the graph.
    pub probability: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Status {
    #[default]
    Forgotten,
    Candidate,
    Edge,
    Required,
}

#[derive(Default)]
struct TestedPair {
    edge: Edge,
    status: Status,
    additions: u8,
    tests: [NodeTest; 2],
    /// Both tests pooled, and its log odds; `None` until that is done for the latest tests.
    association: Association,
    log_odds: Option<f64>,
}

impl TestedPair {
    /// Its test, shifted in favour of its present status.
    fn with_hysteresis(&self) -> Association {
        let shift = match self.status {
            Status::Edge if self.tests.iter().any(|test| test.proxy.is_some()) => HYSTERESIS / 2.0,
            Status::Edge => HYSTERESIS,
            _ => -HYSTERESIS,
        };
        let share = (1.0 + shift / (self.association.z.abs() + 1e-9)).max(0.0);
        Association { z: self.association.z * share, slope: self.association.slope * share }
    }
}

#[derive(Default)]
struct Node {
    fitted: Neighbourhood,
    /// Its pairs, of which this many at the front have a test from its current neighbourhood.
    pairs: Vec<u32>,
    tested: usize,
    scanned: bool,
}

pub struct GraphSearch<'a> {
    pub design: Design,
    /// The source of the design's table, where cells are missing.
    pub em: Option<Em>,
    active: &'a [bool],
    barred: &'a HashSet<Edge>,
    nodes: Vec<Node>,
    pairs: Vec<TestedPair>,
    positions: HashMap<Edge, u32>,
}

impl<'a> GraphSearch<'a> {
    pub fn new(
        (samples, em): (&Samples, Option<Em>),
        active: &'a [bool],
        barred: &'a HashSet<Edge>,
        required: &[Edge],
    ) -> Self {
        let design = Design::new(em.as_ref().map_or(samples, |em| &em.completed));
        let mut nodes = Vec::from_iter(active.iter().map(|_| Node::default()));
        zip(0.., &mut nodes).for_each(|(v, node)| node.fitted.formula = design.formula(v, &[]));
        let mut search = Self {
            design,
            em,
            active,
            barred,
            nodes,
            pairs: Vec::new(),
            positions: HashMap::new(),
        };
        for &edge in required {
            let pair = search.nominate(edge);
            search.set(pair, Status::Required);
        }
        search
    }

    /// Nominates these pairs, and adds those of the forest, which come in the same order.
    pub fn start(&mut self, pairs: &[MarginalTest], forest: &[Edge]) {
        let mut forest = forest.iter().peekable();
        for &(edge, association) in pairs {
            let pair = self.nominate(edge);
            self.pairs[pair].association = association;
            if forest.next_if_eq(&&edge).is_some() {
                self.set(pair, Status::Edge);
            }
        }
    }

    /// Adds and drops edges until none is clearly on the wrong side of even odds, or only a `share`
    /// of the most that were. Returns whether any was.
    pub fn climb(&mut self, prior: &Prior, share: f64, control: &Executor) -> Result<bool> {
        self.pairs.iter_mut().for_each(|pair| pair.log_odds = None);
        let mut most = 0;
        loop {
            self.test(control)?;
            self.pairs.par_iter_mut().with_min_len(256).for_each(|pair| {
                pair.log_odds =
                    pair.log_odds.or_else(|| Some(prior.log_odds(pair.with_hysteresis())));
            });
            let moves = self.moves(prior);
            most = most.max(moves.len());
            // A few moves are cheap to finish, and would otherwise have their ends scanned twice.
            let is_enough =
                2 * moves.len() > self.nodes.len() && moves.len() as f64 <= share * most as f64;
            if moves.is_empty() || is_enough {
                return Ok(most > 0);
            }
            self.step(&moves);
        }
    }

    /// Draws the missing cells anew from a model on the current graph, unless the last model had
    /// settled on all of its strong edges.
    pub fn redraw(&mut self, epoch: usize, control: &Control) -> Result<()> {
        let Some(em) = &mut self.em else { return Ok(()) };
        let edges =
            || self.pairs.iter().filter(|p| matches!(p.status, Status::Edge | Status::Required));
        let is_new = |pair: &TestedPair| {
            pair.association.z.abs() > strong(epoch) && em.slope(pair.edge) == 0.0
        };
        if em.is_settled && !edges().any(is_new) {
            return Ok(());
        }
        em.settle(&Vec::from_iter(edges().map(|pair| pair.edge)), EM_STEPS, control)?;
        self.design = Design::new(&em.completed);
        self.pairs.iter_mut().for_each(|pair| pair.additions = 0);
        self.nodes.iter_mut().for_each(|node| (node.tested, node.scanned) = (0, false));
        Ok(())
    }

    /// Whether every variable's latest regression converged.
    pub fn converged(&self) -> bool {
        !self.nodes.iter().any(|node| node.fitted.has_failed)
    }

    /// Nominates and tests what the residuals of the changed neighbourhoods still correlate with.
    pub fn scan(&mut self, floor: f64, control: &Executor) -> Result<()> {
        let mut barred = vec![Vec::new(); self.nodes.len()];
        for &[i, j] in self.barred {
            barred[i as usize].push(j);
            barred[j as usize].push(i);
        }
        let target = |((variable, node), mut known): ((u32, &Node), Vec<u32>)| {
            (!node.scanned && self.is_regressed(variable as usize)).then(|| {
                known.extend(self.partners(variable, &node.pairs).chain([variable]));
                known.sort_unstable();
                (node.fitted.clone(), known)
            })
        };
        let targets = zip(zip(0.., &self.nodes), barred).filter_map(target).collect();
        for (i, partners) in nominations(&self.design, self.active, targets, floor, control)? {
            self.nodes[i as usize].scanned = true;
            partners.into_iter().for_each(|j| _ = self.nominate([i.min(j), i.max(j)]));
        }
        self.test(control)
    }

    /// The tests of all pairs that are free to come and go.
    pub fn evidence(&self) -> impl Iterator<Item = Association> {
        let is_free = |pair: &&TestedPair| matches!(pair.status, Status::Candidate | Status::Edge);
        self.pairs.iter().filter(is_free).map(|pair| pair.association)
    }

    /// Of the active variables.
    pub fn degrees(&self) -> Vec<usize> {
        (0..self.nodes.len()).filter(|&v| self.active[v]).map(|v| self.degree(v)).collect()
    }

    /// For the pairs that have any chance. Those within the hysteresis fall on their likelier side.
    pub fn posteriors(&mut self, prior: &Prior) -> Vec<Posterior> {
        let pairs = self.pairs.par_iter_mut().with_min_len(256);
        pairs.for_each(|pair| pair.log_odds = Some(prior.log_odds(pair.association)));
        let posterior = |pair: &TestedPair| {
            let probability = match pair.status {
                Status::Required => 1.0,
                // One that was dropped again and again is a toss-up at best.
                Status::Candidate if pair.additions == MAX_ADDITIONS => {
                    probability(self.log_odds(pair, prior)).min(0.5)
                }
                _ => probability(self.log_odds(pair, prior)),
            };
            Posterior { edge: pair.edge, is_edge: probability > 0.5, probability }
        };
        self.pairs.iter().map(posterior).filter(|posterior| posterior.probability > 0.0).collect()
    }

    /// The other ends of some of a variable's pairs.
    fn partners(&self, own: u32, pairs: &[u32]) -> impl Iterator<Item = u32> {
        pairs.iter().map(move |&pair| self.pairs[pair as usize].edge.iter().fold(own, |a, b| a ^ b))
    }

    fn degree(&self, node: usize) -> usize {
        self.nodes[node].fitted.formula.features.len()
    }

    fn is_regressed(&self, node: usize) -> bool {
        self.active[node] && self.degree(node) <= MAX_REGRESSED
    }

    fn log_odds(&self, pair: &TestedPair, prior: &Prior) -> f64 {
        let other_edges =
            |end: u32| self.degree(end as usize) - usize::from(pair.status == Status::Edge);
        let factors = pair.edge.map(|end| prior.degrees.log_factor(other_edges(end)));
        pair.log_odds.unwrap_or(f64::NEG_INFINITY) + (factors[0] + factors[1])
    }

    fn nominate(&mut self, edge: Edge) -> usize {
        let position = *self.positions.entry(edge).or_insert_with(|| {
            self.pairs.push(TestedPair { edge, ..TestedPair::default() });
            self.pairs.len() as u32 - 1
        });
        if self.pairs[position as usize].status == Status::Forgotten {
            self.pairs[position as usize].status = Status::Candidate;
            edge.iter().for_each(|&end| self.nodes[end as usize].pairs.push(position));
        }
        position as usize
    }

    /// Makes a candidate an edge, or an edge a candidate.
    fn set(&mut self, pair: usize, status: Status) {
        let TestedPair { edge: [i, j], additions, association, .. } = self.pairs[pair];
        self.pairs[pair].status = status;
        self.pairs[pair].additions = additions + u8::from(status == Status::Edge);
        for (own, other) in [(i, j), (j, i)] {
            let node = &mut self.nodes[own as usize];
            (node.tested, node.scanned) = (0, false);
            // The next fit starts at the test's slope, with the mean log odds as they were.
            let formula = &mut node.fitted.formula;
            let mut slope = association.slope.clamp(-STEEPEST_START, STEEPEST_START);
            match status {
                Status::Candidate => slope = -formula.remove(other),
                _ => formula.add(other, slope),
            }
            node.fitted.change += slope * slope;
            formula.coefficients[0] -= slope * self.design.samples().share(other as usize);
        }
    }

    /// Brings all tests up to date.
    fn test(&mut self, control: &Executor) -> Result<()> {
        let (mut requests, mut tests) = (Vec::new(), Vec::new());
        for (variable, node) in zip(0u32.., &self.nodes) {
            let partners: Vec<u32> = self.partners(variable, &node.pairs[node.tested..]).collect();
            match (partners.len(), self.is_regressed(variable as usize)) {
                (0, _) => {}
                (_, true) => requests.push((node.fitted.clone(), partners)),
                (count, false) => tests.push((variable, vec![NodeTest::default(); count])),
            }
        }
        let Self { design, em, nodes, pairs, .. } = self;
        for (fitted, own_tests) in refit(design, requests, control)? {
            let own = fitted.formula.target;
            nodes[own as usize].fitted = fitted;
            tests.push((own, own_tests));
        }
        for (own, tests) in tests {
            let node = &nodes[own as usize];
            for (&pair, test) in zip(&node.pairs[node.tested..], tests) {
                let pair = &mut pairs[pair as usize];
                (pair.tests[usize::from(pair.edge[1] == own)], pair.log_odds) = (test, None);
            }
        }
        let mut stale = vec![false; nodes.len()];
        for pair in pairs.iter_mut().filter(|pair| pair.log_odds.is_none()) {
            pair.association = match em {
                Some(em) => {
                    NodeTest::pool_observed(pair.tests, Draws::of(em, pair.edge, pair.tests))
                }
                None => NodeTest::pool(pair.tests),
            };
            if pair.status == Status::Candidate && pair.association.z.abs() < FORGOTTEN {
                pair.status = Status::Forgotten;
                pair.edge.iter().for_each(|&end| stale[end as usize] = true);
            }
        }
        for (node, stale) in zip(nodes, stale) {
            if stale {
                node.pairs.retain(|&pair| pairs[pair as usize].status != Status::Forgotten);
            }
            node.tested = node.pairs.len();
        }
        Ok(())
    }

    /// The pairs on the wrong side: edges from the weakest, then candidates from the strongest.
    fn moves(&self, prior: &Prior) -> Vec<usize> {
        let wants_to_move = |pair: &TestedPair| match pair.status {
            Status::Edge => self.log_odds(pair, prior) <= 0.0,
            Status::Candidate => pair.additions < MAX_ADDITIONS && self.log_odds(pair, prior) > 0.0,
            _ => false,
        };
        let rank = |pair: usize| match &self.pairs[pair] {
            TestedPair { status: Status::Edge, association, .. } => -1.0 / association.z.abs(),
            TestedPair { association, .. } => 1.0 / association.z.abs(),
        };
        let mut moves: Vec<usize> =
            (0..self.pairs.len()).filter(|&pair| wants_to_move(&self.pairs[pair])).collect();
        moves.sort_by(|&a, &b| rank(a).total_cmp(&rank(b)));
        moves
    }

    /// Makes as many of these moves as the variables' quotas allow.
    fn step(&mut self, moves: &[usize]) {
        let mut quotas: Vec<usize> =
            (0..self.nodes.len()).map(|v| moves_per_round(self.degree(v))).collect();
        let mut dropped = HashSet::new();
        for &position in moves {
            let TestedPair { edge: [i, j], status, tests, additions, .. } = self.pairs[position];
            let lost_proxy = zip([i, j], tests)
                .any(|(end, test)| test.proxy.is_some_and(|proxy| dropped.contains(&[end, proxy])));
            if lost_proxy || quotas[i as usize].min(quotas[j as usize]) == 0 {
                continue;
            }
            for end in [i, j].map(|end| end as usize) {
                // A pair that comes back may have a twin, and must not come back beside it.
                quotas[end] =
                    if status == Status::Candidate && additions > 0 { 0 } else { quotas[end] - 1 };
            }
            if status == Status::Edge {
                dropped.extend([[i, j], [j, i]]);
            }
            let other = if status == Status::Edge { Status::Candidate } else { Status::Edge };
            self.set(position, other);
        }
    }
}
