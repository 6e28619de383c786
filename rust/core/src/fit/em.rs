//! Parameters on a graph from the cells that are seen, by stochastic EM (Celeux and Diebolt, 1985).
//!
//! Each step draws the missing cells from the current model, and refits it by pseudo-likelihood. A
//! variable is regressed only on the rows that have it, where drawn values would add nothing but
//! noise. That is valid whenever gaps depend only on what is seen (Rubin, 1976): the chance that a
//! cell is missing then does not depend on that cell, given the rest of its row.
//!
//! Drawn cells agree with the model that drew them, so a refit goes only the share of the way that
//! is the observed share of the information (Dempster, Laird and Rubin, 1977). Steps are
//! lengthened to make up for that.

use super::imputation::Imputation;
use super::pseudo::{self, PseudoFit, Ridge};
use crate::Model;
use crate::count::PairTable;
use crate::data::Samples;
use crate::graph::Edge;
use crate::prelude::*;
use crate::regress::Formula;
use crate::tuning::fit::em as tuning;

pub struct Em {
    pub imputation: Imputation,
    /// The model that made the latest draw, and the table with that draw.
    pub model: Model,
    pub completed: Samples,
    pub ridge: Ridge,
    /// What that model added to the log odds of each row, where fields differ by row.
    shifts: Vec<Formula>,
    steps: usize,
    /// Whether the latest step was no longer than the draws' noise explains.
    pub is_settled: bool,
}

impl Em {
    /// Draws from `start`, or from independence.
    pub fn new(samples: &Samples, start: Option<Model>, control: &Control) -> Result<Self> {
        let alone = (0..samples.variables()).map(|v| samples.log_odds(v) / 2.0);
        let model = start.map_or_else(|| Model::new(vec![], vec![], alone.collect()), Ok)?;
        let mut imputation = Imputation::new(samples, control)?;
        imputation.draw(&model, None, true, control)?;
        let (completed, ridge) =
            (imputation.completed()?.with_factors(samples.factors()), Ridge::Auto(None));
        Ok(Self {
            imputation,
            model,
            completed,
            ridge,
            shifts: Vec::new(),
            steps: 0,
            is_settled: false,
        })
    }

    /// Steps until the parameters on these edges have settled, or at most `most` times.
    pub fn settle(&mut self, edges: &[Edge], most: usize, control: &Control) -> Result<()> {
        for _ in 0..most {
            self.step(edges, tuning::EFFORT, control)?;
            if self.is_settled {
                break;
            }
        }
        Ok(())
    }

    /// Settles, and returns the tables of some further draws as one, which counts as a single table.
    pub fn complete(&mut self, edges: &[Edge], control: &Control) -> Result<Samples> {
        self.settle(edges, tuning::MOST_STEPS, control)?;
        let shares = edges.par_iter().filter_map(|&edge| self.observed_share(edge));
        let plan = tuning::Averaging::new(shares.reduce(|| 1.0, f64::min), self.completed.rows());
        let (is_settled, mut tables) = (self.is_settled, Vec::new());
        for table in 0..plan.tables {
            for _ in 0..if table == 0 { plan.burn_in } else { plan.spacing } {
                self.step(edges, plan.effort, control)?;
            }
            tables.push(self.completed.clone());
        }
        self.is_settled = is_settled;
        self.stack(tables, control)
    }

    /// The same for so many draws from another model.
    pub fn redraw(&mut self, model: &Model, count: usize, control: &Control) -> Result<Samples> {
        let mut draw = |_| {
            self.imputation.draw(model, None, false, control)?;
            self.imputation.completed()
        };
        let tables = (0..count).map(&mut draw).collect::<Result<_>>()?;
        self.stack(tables, control)
    }

    fn stack(&self, tables: Vec<Samples>, control: &Control) -> Result<Samples> {
        let unit = self.completed.unit() / tables.len() as f64;
        Ok(Samples::stack(tables, control)?.with_unit(unit).with_factors(self.completed.factors()))
    }

    /// The share of the information on a pair's odds ratio that lies in the rows that have both.
    /// It is far below their share of the rows where one's gaps depend on the other. There is none
    /// unless both vary in those rows.
    pub fn observed_share(&self, edge: Edge) -> Option<f64> {
        let [seen, all] =
            [self.imputation.rows(), &self.completed].map(|own| PairTable::of(own, edge).0);
        let variance = |cells: [u64; 4]| {
            cells.map(|c| (c as f64 * self.completed.unit() + tuning::PSEUDO_COUNT).recip())
        };
        let [a, b, c, d] = seen;
        let varies = [a + b, c + d, a + c, b + d].iter().all(|&margin| margin > 0);
        let of_rows = (a + b + c + d) as f64 / self.completed.total() as f64;
        let [all, seen] = [all, seen].map(|cells| variance(cells).iter().sum::<f64>());
        varies.then(|| of_rows.min(all / seen))
    }

    /// The slope of the log odds that the latest draw had between a pair.
    pub fn slope(&self, [i, j]: Edge) -> f64 {
        let edge = self.model.graph().find_edge(i as usize, j as usize);
        edge.map_or(0.0, |edge| 4.0 * self.model.couplings()[edge])
    }

    fn step(&mut self, edges: &[Edge], effort: (f64, usize), control: &Control) -> Result<()> {
        let (table, imputation) = (&self.completed, &self.imputation);
        let before = Vec::from_iter(edges.iter().map(|&edge| self.slope(edge)));
        // Each variable starts with the mean log odds that it had.
        let centred = |v: usize| {
            let pulls = self.model.neighbours(v).map(|(u, j)| j * (2.0 * table.share(u) - 1.0));
            2.0 * (self.model.fields()[v] + pulls.sum::<f64>())
        };
        let mut start =
            Vec::from_iter(before.iter().copied().chain((0..table.variables()).map(centred)));
        let design = self.ridge.design(table);
        let design = if edges.len() < table.variables() { design.unmerged() } else { design };
        let still_fit = self.shifts.iter().filter(|own| own.dense() == design.dense());
        start.extend(still_fit.flat_map(|own| &own.coefficients[1..]));
        let ridge = self.ridge.value(edges.len(), table.variables());
        let mut fit = pseudo::refit(&design, (edges, &[]), start, ridge, effort, control)?;
        let observed = |(&[i, j], curvature): (&Edge, &f64)| {
            let gaps = [[i, j], [j, i]].map(|ends| imputation.gap_share(ends));
            let lost = |own: u32, other: u32| {
                fit.curvatures[edges.len() + own as usize] * imputation.variances[other as usize]
            };
            let most = gaps[0].max(gaps[1]);
            (1.0 - ((gaps[0] * lost(i, j) + gaps[1] * lost(j, i)) / curvature).min(most), most)
        };
        let (shares, gaps): (Vec<f64>, Vec<f64>) =
            edges.par_iter().zip(&fit.curvatures).map(observed).unzip();
        let moves =
            (0..edges.len()).map(|e| (fit.slopes[e] - before[e]).powi(2) * fit.curvatures[e]);
        let moves = Vec::from_iter(moves);
        let is_new = edges.iter().any(|&edge| self.slope(edge) == 0.0);
        let of_shifts = tuning::SHIFT_NOISE * (table.variables() * (design.dense() - 1)) as f64;
        self.is_settled =
            tuning::is_settled(fit.stop.gain - of_shifts, &moves, gaps.iter().sum(), table.unit());
        lengthen(&mut fit, edges, (&before, &shares), table);
        if let Ridge::Auto(value) = &mut self.ridge {
            *value = Some(fit.reestimated_ridge(&shares));
        }
        let (couplings, fields) = fit.spin_parameters(edges);
        self.model = Model::new(edges.to_vec(), couplings, fields)?;
        self.steps += 1;
        let afresh = !self.is_settled && (is_new || self.steps <= tuning::FRESH_STEPS);
        self.shifts = fit.shifts;
        let shifts = table.is_adjusted().then_some((&design, &self.shifts[..]));
        self.imputation.draw(&self.model, shifts, afresh, control)?;
        self.completed = self.imputation.completed()?.with_factors(design.samples().factors());
        Ok(())
    }
}

/// Lengthens each slope's step by its observed share of the information, and keeps the mean log odds.
fn lengthen(
    fit: &mut PseudoFit,
    edges: &[Edge],
    (before, shares): (&[f64], &[f64]),
    table: &Samples,
) {
    for ((index, &edge), (before, &share)) in zip(edges.iter().enumerate(), zip(before, shares)) {
        let further = (tuning::lengthening(share) - 1.0) * (fit.slopes[index] - before);
        fit.move_slope((index, edge), further.clamp(-tuning::FURTHEST, tuning::FURTHEST), table);
    }
}
