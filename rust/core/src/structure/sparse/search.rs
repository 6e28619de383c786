//! The current graph, the pairs under test, and the moves between graphs.

use std::collections::HashSet;

use rustc_hash::FxHashMap;

use super::classes::{Classes, all_pairs};
use super::marginal::MarginalTest;
use super::nominations::nominations;
use super::pairs::{Node, Status, TestedPair, collinearity, inflation};
use super::posterior::Posterior;
use super::prior::{Evidence, Prior};
use super::refits::refit;
use super::significance::{Draws, NodeTest};
use crate::cluster::Executor;
use crate::data::Samples;
use crate::fit::Em;
use crate::graph::Edge;
use crate::prelude::*;
use crate::regress::{Association, Design, Formula};
use crate::tuning::structure::sparse::*;

pub struct GraphSearch<'a> {
    pub design: Design,
    /// The source of the design's table, where cells are missing.
    pub em: Option<Em>,
    pub active: &'a [bool],
    barred: &'a HashSet<Edge>,
    pub nodes: Vec<Node>,
    pairs: Vec<TestedPair>,
    positions: FxHashMap<Edge, u32>,
    pub classes: Classes,
    reversed: Vec<bool>,
}

impl<'a> GraphSearch<'a> {
    pub fn new(
        (samples, em): (&Samples, Option<Em>),
        active: &'a [bool],
        barred: &'a HashSet<Edge>,
        required: &[Edge],
    ) -> Result<Self> {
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
            positions: FxHashMap::default(),
            classes: Classes::new(&[], active, 1.0)?,
            reversed: vec![false; active.len()],
        };
        if search.design.samples().is_adjusted() {
            search.nodes.iter_mut().for_each(|node| node.fitted.change = f64::INFINITY);
        }
        for &edge in required {
            let pair = search.nominate(edge);
            search.set(pair, Status::Required);
        }
        Ok(search)
    }

    /// Has the prior count these variables in reverse.
    pub fn reverse(&mut self, reversed: Vec<bool>) {
        for TestedPair { edge: [i, j], evidence, .. } in &mut self.pairs {
            evidence.is_reversed = reversed[*i as usize] != reversed[*j as usize];
        }
        self.reversed = reversed;
    }

    /// The pairs that are no edges and whose z exceeds `cut`, strongest first.
    pub fn dependent_pairs(&mut self, cut: f64, control: &Executor) -> Result<Vec<MarginalTest>> {
        self.scan(cut - 2.0 * SCAN_SLACK, control)?;
        let pairs = self
            .pairs
            .iter()
            .filter(|pair| pair.status == Status::Candidate && pair.evidence.z.abs() > cut);
        let test = |Evidence { z, error, .. }| Association { z, slope: z * error };
        let mut tests = Vec::from_iter(pairs.map(|pair| (pair.edge, test(pair.evidence))));
        tests.sort_by(|a, b| b.1.z.abs().total_cmp(&a.1.z.abs()));
        self.nodes.iter_mut().for_each(|node| node.scanned = false);
        Ok(tests)
    }

    /// Nominates these pairs, and adds those of the forest, which come in the same order.
    pub fn start(&mut self, pairs: &[MarginalTest], forest: &[Edge]) {
        let mut forest = forest.iter().peekable();
        for &(edge, association) in pairs {
            let pair = self.nominate(edge);
            self.pairs[pair].evidence = self.pairs[pair].evidence.with(association, || 1.0, 1.0);
            if forest.next_if_eq(&&edge).is_some() {
                self.pairs[pair].evidence.sets_sign = true;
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
            self.weigh(prior, TestedPair::with_hysteresis);
            let moves = self.moves();
            let edges = self.pairs.iter().filter(|pair| pair.is_edge()).count();
            let is_weak = |&pair: &usize| self.pairs[pair].evidence.z.abs() < WEAK_MOVE;
            if moves.len() <= negligible_moves(edges, self.nodes.len()) && moves.iter().all(is_weak)
            {
                return Ok(most > 0);
            }
            most = most.max(moves.len());
            // A few moves are cheap to finish, and would otherwise have their ends scanned twice.
            let is_enough =
                2 * moves.len() > self.nodes.len() && moves.len() as f64 <= share * most as f64;
            if is_enough {
                return Ok(true);
            }
            self.step(&moves);
        }
    }

    /// Draws the missing cells anew from a model on the current graph, unless the last model had
    /// settled on all of its strong edges.
    pub fn redraw(&mut self, epoch: usize, control: &Control) -> Result<()> {
        let Some(em) = &mut self.em else { return Ok(()) };
        let edges = || self.pairs.iter().filter(|pair| pair.is_edge());
        let is_new =
            |pair: &TestedPair| pair.evidence.z.abs() > strong(epoch) && em.slope(pair.edge) == 0.0;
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
        if self.design.samples().is_adjusted() {
            // A residual that is not free of the dense block would correlate with everything.
            self.test(control)?;
        }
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

    /// Classes so many free `pairs` by the current graph, and tests all those of complete classes.
    pub fn classify(&mut self, pairs: f64, control: &Executor) -> Result<()> {
        self.classes = Classes::new(&Vec::from_iter(self.edges()), self.active, pairs)?;
        let classes = &self.classes;
        self.pairs.par_iter_mut().with_min_len(PAIRS_PER_TASK).for_each(|pair| {
            (pair.evidence.class, pair.is_kept) = (classes.of(pair.edge), false);
        });
        self.keep(self.classes.complete_pairs().into_iter(), control)
    }

    /// Tests these pairs from now on, however weak they are.
    pub fn keep(&mut self, pairs: impl Iterator<Item = Edge>, control: &Executor) -> Result<()> {
        for edge in pairs {
            if edge.iter().all(|&end| self.active[end as usize]) && !self.barred.contains(&edge) {
                let pair = self.nominate(edge);
                self.pairs[pair].is_kept = true;
            }
        }
        self.test(control)
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.nodes.iter().map(|node| &node.fitted.formula)
    }

    pub fn edges(&self) -> impl Iterator<Item = Edge> {
        self.pairs.iter().filter(|pair| pair.is_edge()).map(|pair| pair.edge)
    }

    /// The tests of all pairs that are free to come and go.
    pub fn evidence(&self) -> impl Iterator<Item = Evidence> {
        self.pairs.iter().filter(|pair| pair.is_free()).map(|pair| pair.evidence)
    }

    /// The pairs under test that are no edges, each with its z.
    pub fn non_edges(&self) -> impl Iterator<Item = (Edge, f64)> {
        let candidates = self.pairs.iter().filter(|pair| pair.status == Status::Candidate);
        candidates.map(|pair| (pair.edge, pair.evidence.z))
    }

    /// For the pairs under test, or all. Those within the hysteresis fall on their likelier side.
    pub fn posteriors(
        &mut self,
        prior: &Prior,
        of_all: bool,
        control: &Executor,
    ) -> Result<Vec<Posterior>> {
        if of_all {
            self.keep(all_pairs(self.nodes.len()), control)?;
        }
        self.pairs.iter_mut().for_each(|pair| pair.log_odds = None);
        self.weigh(prior, |pair| pair.evidence);
        let posterior = |pair: &TestedPair| {
            let log_odds = pair.log_odds.unwrap_or(f64::INFINITY);
            let log_odds = match pair.status {
                // One that was dropped again and again is a toss-up at best.
                Status::Candidate if pair.additions == MAX_ADDITIONS => log_odds.min(0.0),
                _ => log_odds.min(log_odds / overconfidence(collinearity(&self.nodes, pair.edge))),
            };
            let inflation = inflation(&self.design, &self.nodes, pair.edge);
            let log_factor = pair.log_odds.map(|_| pair.log_factor(&self.nodes, &self.classes));
            Posterior::new(pair.edge, (pair.evidence, inflation), (log_odds, log_factor), prior)
        };
        let pairs = self.pairs.par_iter().with_min_len(PAIRS_PER_TASK);
        Ok(pairs.filter(|pair| pair.status != Status::Forgotten).map(posterior).collect())
    }

    /// Each variable's log odds where its neighbours are at their means, and then the rest of each
    /// one's dense block.
    pub fn centred_intercepts(&self) -> impl Iterator<Item = f64> {
        let dense = self.formulas().map(|own| &own.coefficients[1..own.dense()]);
        let intercepts = self.formulas().map(|formula| {
            let share = |v: u32| self.design.samples().share(v as usize);
            formula.slopes().fold(formula.coefficients[0], |sum, (v, slope)| sum + slope * share(v))
        });
        intercepts.chain(dense.flatten().copied())
    }

    /// Gives each free pair with a new test its log odds, from the `evidence` of that.
    fn weigh(&mut self, prior: &Prior, evidence: impl Fn(&TestedPair) -> Evidence + Sync) {
        let Self { pairs, nodes, classes, .. } = self;
        let pairs = pairs.par_iter_mut().with_min_len(PAIRS_PER_TASK);
        pairs.filter(|pair| pair.is_free() && pair.log_odds.is_none()).for_each(|pair| {
            pair.log_odds = Some(prior.log_odds(evidence(pair), pair.log_factor(nodes, classes)));
        });
    }

    /// The other ends of some of a variable's pairs.
    fn partners(&self, own: u32, pairs: &[u32]) -> impl Iterator<Item = u32> {
        pairs.iter().map(move |&pair| self.pairs[pair as usize].edge.iter().fold(own, |a, b| a ^ b))
    }

    fn degree(&self, node: usize) -> usize {
        self.nodes[node].fitted.formula.features.len()
    }

    pub fn is_regressed(&self, node: usize) -> bool {
        self.active[node] && self.degree(node) <= MAX_REGRESSED
    }

    fn nominate(&mut self, edge: Edge) -> usize {
        let position = *self.positions.entry(edge).or_insert_with(|| {
            let is_reversed = self.reversed[edge[0] as usize] != self.reversed[edge[1] as usize];
            let evidence = Evidence { is_reversed, ..Evidence::default() };
            self.pairs.push(TestedPair { edge, evidence, ..TestedPair::default() });
            self.pairs.len() as u32 - 1
        });
        if self.pairs[position as usize].status == Status::Forgotten {
            self.pairs[position as usize].status = Status::Candidate;
            self.pairs[position as usize].evidence.class = self.classes.of(edge);
            edge.iter().for_each(|&end| self.nodes[end as usize].pairs.push(position));
        }
        position as usize
    }

    /// Makes a candidate an edge, or an edge a candidate.
    fn set(&mut self, pair: usize, status: Status) {
        let TestedPair { edge: [i, j], additions, evidence, .. } = self.pairs[pair];
        self.pairs[pair].status = status;
        self.pairs[pair].additions = additions + u8::from(status == Status::Edge);
        for (own, other) in [(i, j), (j, i)] {
            let node = &mut self.nodes[own as usize];
            (node.tested, node.scanned) = (0, false);
            // The next fit starts at the test's slope, with the mean log odds as they were.
            let formula = &mut node.fitted.formula;
            let mut slope = (evidence.z * evidence.error).clamp(-STEEPEST_START, STEEPEST_START);
            match status {
                Status::Candidate => slope = -formula.remove(other),
                _ => formula.add(other, slope),
            }
            node.fitted.change += slope * slope;
            formula.coefficients[0] -= slope * self.design.samples().share(other as usize);
        }
    }

    /// Brings all tests up to date.
    pub fn test(&mut self, control: &Executor) -> Result<()> {
        let (mut requests, mut tests) = (Vec::new(), Vec::new());
        for (variable, node) in zip(0u32.., &self.nodes) {
            let partners: Vec<u32> = self.partners(variable, &node.pairs[node.tested..]).collect();
            match (partners.len(), self.is_regressed(variable as usize)) {
                (0, is_regressed) if !is_regressed || node.fitted.change == 0.0 => {}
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
        let (mut retested, mut is_retested) = (Vec::new(), vec![false; pairs.len()]);
        for (own, tests) in tests {
            let node = &nodes[own as usize];
            for (&position, test) in zip(&node.pairs[node.tested..], tests) {
                let pair = &mut pairs[position as usize];
                pair.tests[usize::from(pair.edge[1] == own)] = test;
                if !std::mem::replace(&mut is_retested[position as usize], true) {
                    retested.push(position);
                }
            }
        }
        let mut stale = vec![false; nodes.len()];
        for position in retested {
            let pair = &mut pairs[position as usize];
            let association = match em {
                Some(em) => {
                    NodeTest::pool_observed(pair.tests, Draws::of(em, pair.edge, pair.tests))
                }
                None => NodeTest::pool(pair.tests),
            };
            let (plain, inflation) =
                (|| NodeTest::error(pair.tests), inflation(design, nodes, pair.edge));
            (pair.evidence, pair.log_odds) =
                (pair.evidence.with(association, plain, inflation), None);
            if pair.status == Status::Candidate
                && !pair.is_kept
                && pair.evidence.z.abs() < FORGOTTEN
            {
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
    fn moves(&self) -> Vec<usize> {
        let wants_to_move = |pair: &TestedPair| match (pair.status, pair.log_odds) {
            (Status::Edge, Some(log_odds)) => log_odds <= 0.0,
            (Status::Candidate, Some(log_odds)) => pair.additions < MAX_ADDITIONS && log_odds > 0.0,
            _ => false,
        };
        let rank = |pair: usize| match &self.pairs[pair] {
            TestedPair { status: Status::Edge, evidence, .. } => -1.0 / evidence.z.abs(),
            TestedPair { evidence, .. } => 1.0 / evidence.z.abs(),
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
