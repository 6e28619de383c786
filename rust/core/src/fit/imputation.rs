//! Draws of a table's missing cells from a model, given the cells that each row has.
//!
//! Every row is a Gibbs chain whose seen cells are fixed. Rows and columns are put in an order that
//! follows from their contents, so the draws are the same however the table was arranged, and for
//! weights as for repeated rows.

use std::iter::repeat_n;
use std::sync::Arc;

use crate::Model;
use crate::data::{BitMatrix, DistinctRows, Samples, count_ones};
use crate::model::sample::{Chains, set_beta};
use crate::prelude::*;
use crate::regress::{Design, Evaluator, Formula, Logistic};
use crate::rng::child_seed;
use crate::tuning::fit::imputation as tuning;

pub struct Imputation {
    /// The rows that have a cell, each several times and without weights. The gaps of constant
    /// variables count as seen.
    rows: Samples,
    seen: Arc<BitMatrix>,
    /// The place of each variable in the order of the draws, and the variable at each place.
    places: Vec<u32>,
    order: Vec<u32>,
    /// The seen cells and the latest draw, in that order.
    fixed: BitMatrix,
    drawn: BitMatrix,
    draws: u64,
    /// For each variable, the variance between two draws of a missing cell.
    pub variances: Vec<f64>,
    /// How many times each of the table's rows is there.
    pub copies: usize,
}

impl Imputation {
    /// The table must have gaps, and no variable
    /// may be constantly +1.
    pub fn new(samples: &Samples, control: &Control) -> Result<Self> {
        let order = canonical_order(samples);
        let mut places = vec![0; order.len()];
        zip(0.., &order).for_each(|(place, &variable)| places[variable as usize] = place);
        let ordered = samples.select_columns(&order)?;
        let distinct = DistinctRows::of(&ordered, control)?;
        let (occupied, total) =
            (ordered.occupied_rows(), samples.occupied() as f64 * samples.unit());
        let least = if samples.unit() == 1.0 { 1 } else { tuning::COPIES_OF_FRACTIONS };
        let copies = tuning::copies(total, samples.variables()).max(least);
        let scale = (copies as f64).min(tuning::most_rows(samples.rows()) / total) * samples.unit();
        // What rounding takes from one pattern goes to the next, which is much like it.
        let mut owed = 0.5;
        let repeat = |(count, row): (u64, usize)| {
            let count = count * (occupied[row / 64] >> (row % 64) & 1);
            let due = count as f64 * scale + owed;
            owed = due.fract();
            repeat_n(row, due as usize)
        };
        let picked =
            Vec::from_iter(zip(distinct.weights(samples), distinct.first_rows).flat_map(repeat));
        let drawn = ordered.values().select_rows(&picked, control)?;
        let mut fixed = ordered.seen().expect("it has gaps").select_rows(&picked, control)?;
        for place in (0..order.len()).filter(|&place| ordered.is_constant(place)) {
            fixed.words_mut(place).fill(0);
            fixed.invert(place);
        }
        let seen = fixed.select_columns(&places)?;
        let rows = Samples::new(drawn.select_columns(&places)?, Some(seen.clone()))?
            .with_effect_of(samples)
            .with_covariates(
                samples.covariates().map(|own| own.select_rows(&picked)).transpose()?,
            )?;
        let (seen, variances) = (Arc::new(seen), vec![0.0; order.len()]);
        Ok(Self { rows, seen, places, order, fixed, drawn, draws: 0, variances, copies })
    }

    /// With their gaps.
    pub fn rows(&self) -> &Samples {
        &self.rows
    }

    /// The rows with the latest draw in their gaps.
    pub fn completed(&self) -> Result<Samples> {
        let table = Samples::new(self.drawn.select_columns(&self.places)?, None)?;
        let table = table
            .with_given(Some(self.seen.clone()))
            .with_effect_of(&self.rows)
            .with_covariates_of(&self.rows);
        Ok(table.with_unit(1.0 / self.copies as f64))
    }

    /// Among the rows that have `target`, the share that lack `other`.
    pub fn gap_share(&self, [target, other]: [u32; 2]) -> f64 {
        let [own, others] = [target, other].map(|v| self.seen.words(v as usize));
        let lacking = count_ones(zip(own, others).map(|(own, other)| own & !other));
        lacking as f64 / self.rows.observed()[target as usize].max(1) as f64
    }

    /// Goes on from the latest draw, or anneals `afresh` from independence. Cells that an earlier
    /// model drew could otherwise hold one another in place against the cells that are seen.
    /// Where fields differ by row, there are `shifts` of the log odds on the latest draw's design.
    pub fn draw(
        &mut self,
        model: &Model,
        shifts: Option<(&Design, &[Formula])>,
        afresh: bool,
        control: &Control,
    ) -> Result<()> {
        let edges = model.edges().iter().map(|edge| edge.map(|end| self.places[end as usize]));
        let fields = self.order.iter().map(|&v| model.fields()[v as usize]).collect();
        let model = Model::new(edges.collect(), model.couplings().to_vec(), fields)?;
        self.draws += 1;
        let mut chains = Chains::new(&model, self.drawn.rows(), child_seed(0, self.draws))?;
        chains.set_spins(&self.drawn);
        chains.fix(&self.fixed);
        if let Some((design, shifts)) = shifts {
            let of_place = |place: usize| &shifts[self.order[place] as usize];
            chains.shift(|place| {
                Evaluator::<Logistic>::new(design, control).log_odds(of_place(place))
            })?;
        }
        if afresh {
            let alone =
                Vec::from_iter(self.order.iter().map(|&v| self.rows.log_odds(v as _) / 2.0));
            for beta in tuning::ANNEALING {
                set_beta(&mut chains, &model, &alone, beta);
                chains.sweep(1, control)?;
            }
            chains.set_parameters(model.couplings(), model.fields());
        }
        chains.sweep(tuning::SWEEPS - 1, control)?;
        let before = chains.spins()?;
        chains.sweep(1, control)?;
        self.drawn = chains.spins()?;
        for (place, &v) in self.order.iter().enumerate() {
            let words = zip(before.words(place), self.drawn.words(place));
            let gaps = self.rows.total() - self.rows.observed()[v as usize];
            let changes = count_ones(words.map(|(a, b)| a ^ b));
            self.variances[v as usize] = changes as f64 / (2 * gaps).max(1) as f64;
        }
        Ok(())
    }
}

/// By each variable's counts, and among equals by the company that its values keep.
fn canonical_order(samples: &Samples) -> Vec<u32> {
    let counts = |v: usize| (samples.ones()[v], samples.observed()[v]);
    let mut order = Vec::from_iter(0..samples.variables());
    order.sort_by_key(|&v| counts(v));
    let witnesses = order.chunk_by(|&a, &b| counts(a) == counts(b)).filter(|own| own.len() == 1);
    let witnesses = Vec::from_iter(witnesses.rev().take(tuning::WITNESSES).map(|own| own[0]));
    for equals in order.chunk_by_mut(|&a, &b| counts(a) == counts(b)) {
        equals.sort_by_cached_key(|&v| {
            let table = |&w: &usize| crate::count::PairTable::of(samples, [w as u32, v as u32]).0;
            Vec::from_iter(witnesses.iter().map(table))
        });
    }
    order.into_iter().map(|v| v as u32).collect()
}
