//! What every fit on a graph starts from: a complete table, and the part of the graph that needs a
//! solver.

use super::adjustment::Adjustment;
use super::em::Em;
use super::likelihood::{self, Goal, Outcome};
use super::pseudo::{self, PseudoFit, Ridge, on_slopes, spin_parameters};
use super::split::Split;
use crate::Model;
use crate::data::Samples;
use crate::graph::Adjacency;
use crate::prelude::*;
use crate::regress::{Coding, Formula};

pub struct Problem {
    pub coding: Coding,
    pub split: Split,
    /// In the turned spins, with several draws of any missing cells.
    pub table: Samples,
    pub em: Option<Em>,
    ridge: Ridge,
}

/// Parameters on a graph, and how they were reached.
#[derive(Debug, Clone)]
pub struct Fit {
    pub model: Model,
    /// The prior precision of J.
    pub ridge: f64,
    /// Absent where the likelihood played no part.
    pub likelihood: Option<Outcome>,
    /// The data's P(+1) of each variable, which includes the draws of its missing cells.
    pub means: Vec<f64>,
    /// The rows that it counts.
    pub rows: f64,
    /// Whether the steps of EM settled, if there were any.
    pub is_settled: bool,
    /// Where fields differ by row. Those of the model are then at the means of their causes.
    pub adjustment: Option<Adjustment>,
}

impl Problem {
    /// `em` may come from the search for the graph.
    pub fn new(
        coding: Coding,
        split: Split,
        (em, ridge): (Option<Em>, Ridge),
        control: &Control,
    ) -> Result<Self> {
        if coding.samples.seen().is_none() {
            return Ok(Self { table: coding.samples.clone(), coding, split, em: None, ridge });
        }
        let mut em = em.map_or_else(|| Em::new(&coding.samples, None, control), Ok)?;
        if let Ridge::Fixed(_) = ridge {
            em.ridge = ridge;
        }
        let table = em.complete(&split.edges(), control)?;
        let ridge = Ridge::Fixed(em.ridge.value(0, 1));
        Ok(Self { coding, split, table, em: Some(em), ridge })
    }

    /// On the core, from the regressions of all variables or from independence.
    pub fn pseudo_likelihood(
        &self,
        start: &[Formula],
        effort: (f64, usize),
        control: &Control,
    ) -> Result<PseudoFit> {
        pseudo::fit(
            &self.table,
            (&self.split.core, &self.split.priors),
            (self.ridge, start),
            effort,
            control,
        )
    }

    /// Takes parameters on the core to the maximum of the likelihood, or towards it.
    pub fn likelihood(
        &self,
        start: &[f64],
        ridge: f64,
        goal: Goal,
        control: &Control,
    ) -> Result<Fit> {
        let (table, core) = ((&self.table, self.coding.signs()), (&self.split.core[..], start));
        let priors = (ridge, &self.split.priors[..]);
        let outcome = likelihood::maximise(table, core, priors, goal, control)?;
        let fit = self.finish(&outcome.parameters, ridge, control)?;
        let has_core = !self.split.core.is_empty() || goal.proposal.is_none();
        Ok(Fit { likelihood: has_core.then_some(outcome), ..fit })
    }

    /// The model with all edges in the turned spins, from the slopes and intercepts of the core.
    pub fn turned_model(&self, parameters: &[f64], control: &Control) -> Result<Model> {
        let (slopes, intercepts) = parameters.split_at(self.split.core.len());
        let core = spin_parameters(&self.split.core, slopes, intercepts);
        self.split.model(&self.table, core, control)
    }

    pub fn finish(&self, parameters: &[f64], ridge: f64, control: &Control) -> Result<Fit> {
        let model = self.coding.restore(&self.turned_model(parameters, control)?)?;
        Ok(Fit { ridge, ..self.describe(model) })
    }

    /// Where fields differ by row, the pseudo-likelihood's optimum. It may be `corrected`: for what
    /// the fitting of many levels has added to its slopes, and until it has the data's means.
    pub fn finish_adjusted(
        &self,
        mut fit: PseudoFit,
        corrected: bool,
        control: &Control,
    ) -> Result<Fit> {
        let (core, n) = (&self.split.core, self.table.variables());
        // Drawn cells are no evidence of a covariate's effect.
        let design = self.ridge.design(self.em.as_ref().map_or(&self.table, |em| &em.completed));
        for (index, &edge) in core.iter().enumerate().filter(|_| corrected) {
            let by = fit.slopes[index] * (design.inflation().recip() - 1.0);
            fit.move_slope((index, edge), by, &self.table);
        }
        let mut has_effects = Vec::from_iter((0..n).map(|v| !self.table.is_constant(v)));
        for copy in self.split.copies.iter().map(|&copy| copy as usize) {
            (has_effects[copy], fit.intercepts[copy]) = (false, self.table.log_odds(copy));
        }
        let graph = Adjacency::new(n, core)?;
        let columns = Vec::from_iter((0..n as u32).filter(|&v| has_effects[v as usize]));
        let formulas = columns.iter().map(|&v| fit.formula(&graph, v as usize)).collect();
        let found = Adjustment::new(
            (&self.coding, &design),
            formulas,
            on_slopes(fit.ridge) / 2.0,
            control,
        )?;
        let (start, priors) = (fit.parameters(), (fit.ridge, &self.split.priors[..]));
        let matched = || {
            let (table, effects) =
                ((&design, self.coding.signs()), (&columns[..], &found.standard));
            likelihood::match_means(table, (core, &start), effects, priors, control)
        };
        let is_needed = corrected
            && !columns.is_empty()
            && (self.table.factors().is_some()
                || !likelihood::is_warm(core, &fit.slopes, n, control)?);
        let likelihood = is_needed.then(matched).transpose()?;
        let plain = self.finish(
            likelihood.as_ref().map_or(&start, |own| &own.parameters),
            fit.ridge,
            control,
        )?;
        Ok(Fit { adjustment: Some(found), likelihood, ..plain })
    }

    /// A model of the original spins, as a fit of this table.
    pub fn describe(&self, model: Model) -> Fit {
        let means = self.coding.means(&self.table);
        let is_settled = self.em.as_ref().is_none_or(|em| em.is_settled);
        let (rows, adjustment) = (self.table.size(), Adjustment::without_effect(&self.coding));
        Fit { model, ridge: 0.0, likelihood: None, means, rows, is_settled, adjustment }
    }
}
