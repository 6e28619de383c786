//! Tries every set on the edges that local search has left.
//!
//! By the chain rule, I(X; Y | S) ≥ I(X; Y) - I(X; S), also for empirical distributions. So S can
//! separate a pair only if it is informative enough about either end, and it suffices to check
//! a vertex cover. With gaps each pair has its own rows, and nothing can be pruned.

use std::hint::black_box;
use std::iter::successors;
use std::time::Instant;

use rand::seq::{IndexedRandom, index};
use statrs::function::factorial::binomial;

use super::informative::{TARGETS, Targets};
use super::separation::{ConditionalTest, Verdict, open_edges, variables_of};
use super::subsets::next_subset;
use crate::count::{Cut, GTest, joint_counts};
use crate::data::Samples;
use crate::graph::Adjacency;
use crate::prelude::*;
use crate::rng;
use crate::tuning::count::{PREFIXES_PER_ROUND, TESTS_PER_PANEL, TIMED_TESTS};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Exhaustive {
    /// A search that would take longer is refused.
    pub max_seconds: f64,
    /// Without pruning the edges are the same, only slower to find.
    pub prune: bool,
}

impl Exhaustive {
    pub(super) fn run(
        mut self,
        samples: &Samples,
        cut: Cut,
        verdicts: &mut [Verdict],
        max_size: usize,
        control: &Control,
    ) -> Result<()> {
        self.prune &= samples.seen().is_none();
        let search = SetEnumeration { samples, test: &GTest::new(samples), cut, control };
        let max_size = max_size.min(variables_of(samples).saturating_sub(2));
        let seconds = search.estimate_seconds(&open_edges(verdicts), max_size, self.prune)?;
        require!(
            seconds <= self.max_seconds,
            "the exhaustive search would take about {}, which is over the time_budget of {}; \
             raise time_budget, lower max_set_size, or use search='local'",
            duration(seconds),
            duration(self.max_seconds)
        );
        for size in 1..=max_size {
            let mut edges = open_edges(verdicts);
            match self.prune {
                true => search.try_informative_sets(&mut edges, size)?,
                false => search.try_all_sets(&mut edges, size)?,
            }
        }
        Ok(())
    }
}

fn duration(seconds: f64) -> String {
    let units = [(86_400.0, "days"), (3_600.0, "hours"), (60.0, "minutes")];
    let (length, unit) = units.into_iter().find(|u| seconds >= u.0).unwrap_or((1.0, "seconds"));
    format!("{:.1} {unit}", seconds / length)
}

struct SetEnumeration<'a> {
    samples: &'a Samples,
    test: &'a GTest,
    cut: Cut,
    control: &'a Control,
}

impl SetEnumeration<'_> {
    fn tester(&self) -> ConditionalTest<'_> {
        ConditionalTest::new(self.samples, self.test, self.cut)
    }

    /// The least G between one end and a set that separates the pair, less a margin for rounding.
    fn needed(&self, verdict: &Verdict) -> f64 {
        let margin = 1e-12 * self.samples.total() as f64 + 1e-6;
        verdict.pair.statistic - self.cut.critical(&verdict.pair) - margin
    }

    fn try_all_sets(&self, edges: &mut [&mut Verdict], size: usize) -> Result<()> {
        self.control.begin("trying all sets", edges.len() as u64);
        edges.par_iter_mut().with_max_len(1).try_for_each(|verdict| {
            let all = 0..variables_of(self.samples) as u32;
            let others: Vec<u32> = all.filter(|v| !verdict.pair.edge.contains(v)).collect();
            self.tester().try_all(verdict, &others, size, self.control)?;
            self.control.advance(1)
        })
    }

    fn try_informative_sets(&self, edges: &mut [&mut Verdict], size: usize) -> Result<()> {
        let n = variables_of(self.samples);
        let cover = vertex_cover(n, edges)?;
        let prefixes = binomial(n as u64, size as u64 - 1) as u64;
        self.control.begin("trying all sets", cover.len().div_ceil(TARGETS) as u64 * prefixes);
        for group in cover.chunks(TARGETS) {
            let variables: Vec<u32> = group.iter().map(|(variable, _)| *variable).collect();
            let least =
                |ids: &[usize]| ids.iter().map(|&e| self.needed(edges[e])).fold(f64::MAX, f64::min);
            let needed: Vec<f64> = group.iter().map(|(_, ids)| least(ids)).collect();
            let targets =
                Targets::new(self.samples, self.test, (&variables, &needed), size, self.control)?;

            let next = |prefix: &Vec<usize>| {
                let mut next = prefix.clone();
                next_subset(&mut next, n).then_some(next)
            };
            let mut prefixes = successors(Some(Vec::from_iter(0..size - 1)), next).peekable();
            // Verdicts change only between rounds, so they do not depend on the threads' timing.
            while prefixes.peek().is_some() {
                let round = Vec::from_iter(prefixes.by_ref().take(PREFIXES_PER_ROUND));
                let try_prefix =
                    |prefix: &Vec<usize>| self.try_prefix(&targets, group, edges, prefix);
                let weakened: Vec<_> = round.par_iter().map(try_prefix).collect::<Result<_>>()?;
                for (id, verdict) in weakened.into_iter().flatten() {
                    if edges[id].is_edge() && verdict.weakest < edges[id].weakest {
                        *edges[id] = verdict;
                    }
                }
            }
        }
        Ok(())
    }

    /// The verdicts that the sets with this prefix have weakened, with their positions.
    fn try_prefix(
        &self,
        targets: &Targets,
        group: &[(u32, Vec<usize>)],
        edges: &[&mut Verdict],
        prefix: &[usize],
    ) -> Result<Vec<(usize, Verdict)>> {
        let mut tester = self.tester();
        let mut weakened = Vec::new();
        targets.extend(prefix, self.control, |last, target, informativeness| {
            let set = prefix.iter().chain([&last]).map(|&variable| variable as u32);
            for &id in &group[target].1 {
                let known = &*edges[id];
                if known.is_edge()
                    && informativeness >= self.needed(known)
                    && !set.clone().any(|variable| known.pair.edge.contains(&variable))
                    && self.control.check().is_ok()
                {
                    let mut verdict = known.clone();
                    tester.try_set(&mut verdict, set.clone());
                    if verdict.weakest < known.weakest {
                        weakened.push((id, verdict));
                    }
                }
            }
        })?;
        self.control.advance(1).map(|()| weakened)
    }

    /// Times a sample of tests, and sees how many of them pruning would save.
    fn estimate_seconds(&self, edges: &[&mut Verdict], size: usize, prune: bool) -> Result<f64> {
        if edges.is_empty() || size == 0 {
            return Ok(0.0);
        }
        let n = variables_of(self.samples);
        let (mut rng, mut tester) = (rng::stream(0, 0), self.tester());
        let mut cells = vec![0; 2 << size];
        let (mut times, mut informative) = (Vec::new(), 0);
        for _ in 0..TIMED_TESTS {
            self.control.check()?;
            let verdict = edges.choose(&mut rng).expect("there are edges");
            let mut set: Vec<u32> =
                index::sample(&mut rng, n, size).iter().map(|v| v as u32).collect();
            let start = Instant::now();
            black_box(tester.statistic(&verdict.pair, set.iter().copied()));
            times.push(start.elapsed());
            set.push(verdict.pair.edge[0]);
            joint_counts(self.samples, &set, &mut cells);
            let statistic = self.test.statistic_of_strata(cells.as_chunks().0.iter().copied());
            informative += usize::from(statistic >= self.needed(verdict));
        }
        let per_test = times.select_nth_unstable(TIMED_TESTS / 2).1.as_secs_f64();
        let panels = vertex_cover(n, edges)?.len().div_ceil(TARGETS) as f64;
        let tests_per_set = match prune {
            true => {
                TESTS_PER_PANEL * panels + (edges.len() * informative) as f64 / TIMED_TESTS as f64
            }
            false => edges.len() as f64,
        };
        let sets: f64 = (1..=size).map(|size| binomial(n as u64, size as u64)).sum();
        Ok(sets * tests_per_set * per_test / rayon::current_num_threads() as f64)
    }
}

/// A small set of variables that touches every edge, each with the positions of its edges.
fn vertex_cover(n: usize, edges: &[&mut Verdict]) -> Result<Vec<(u32, Vec<usize>)>> {
    let edges = Vec::from_iter(edges.iter().map(|verdict| verdict.pair.edge));
    let graph = Adjacency::new(n, &edges)?;
    // The variables left out form an independent set, picked lowest degree first.
    let mut order: Vec<usize> = (0..n).collect();
    order.sort_by_key(|&variable| graph.degree(variable));
    let mut is_chosen = vec![false; n];
    for variable in order {
        if !is_chosen[variable] {
            graph.neighbours(variable).iter().for_each(|&other| is_chosen[other as usize] = true);
        }
    }
    let mut assigned = vec![Vec::new(); n];
    for (id, [i, j]) in edges.into_iter().enumerate() {
        assigned[if is_chosen[i as usize] { i } else { j } as usize].push(id);
    }
    Ok((0..).zip(assigned).filter(|(_, ids)| !ids.is_empty()).collect())
}
