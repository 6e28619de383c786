use std::sync::Arc;

use super::basis::Basis;
use super::covariates::Covariates;
use super::design_effect::DesignEffect;
use super::factors::Factors;
use super::matrix::{BitMatrix, count_ones};
use super::weights::Weights;
use crate::prelude::*;

/// A table of spins, with optional gaps, row weights and covariates. Clones share the bits.
///
/// Weights are whole counts of a [`unit`](Self::unit), which is one unless they are real numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct Samples {
    values: Arc<BitMatrix>,
    seen: Option<Arc<BitMatrix>>,
    weights: Option<Arc<Weights>>,
    /// In a completed table, the cells that were not drawn.
    given: Option<Arc<BitMatrix>>,
    unit: f64,
    effect: Option<Arc<DesignEffect>>,
    covariates: Option<Arc<Covariates>>,
    factors: Option<Arc<Factors>>,
    ones: Vec<u64>,
    observed: Vec<u64>,
}

impl Samples {
    /// `values` is set where a spin is +1, and `seen` where a cell is not missing.
    pub fn new(mut values: BitMatrix, seen: Option<BitMatrix>) -> Result<Self> {
        require!(u32::try_from(values.columns()).is_ok(), "too many variables");
        if let Some(seen) = &seen {
            let same_shape = (seen.rows(), seen.columns()) == (values.rows(), values.columns());
            require!(same_shape, "the mask of missing cells has another shape than the values");
            for column in 0..values.columns() {
                // Writing would copy a mapped table, which is already clear in its gaps.
                if zip(values.words(column), seen.words(column)).any(|(v, s)| v & !s != 0) {
                    zip(values.words_mut(column), seen.words(column)).for_each(|(v, s)| *v &= s);
                }
            }
        }
        Ok(Self::assemble(Arc::new(values), seen.map(Arc::new), None))
    }

    /// The same bits with other row weights; `None` counts each row once.
    pub fn with_weights(&self, counts: Option<Vec<u64>>) -> Result<Self> {
        let len = counts.as_ref().map_or(self.rows(), Vec::len);
        require!(len == self.rows(), "there are {len} sample weights for {} rows", self.rows());
        let counts = counts.filter(|counts| counts.iter().any(|&count| count != 1));
        let weights = counts.map(Weights::new).transpose()?.map(Arc::new);
        let weighted = Self::assemble(self.values.clone(), self.seen.clone(), weights);
        Ok(Self { covariates: self.covariates.clone(), ..weighted }.with_effect_of(self))
    }

    /// With a count of one standing for so many rows.
    pub fn with_unit(self, unit: f64) -> Self {
        Self { unit, ..self }
    }

    /// With rows that depend on each other so, or not at all. Copies and selections keep that.
    pub fn with_effect(self, effect: Option<DesignEffect>) -> Result<Self> {
        effect.iter().try_for_each(|effect| effect.check(self.variables()))?;
        Ok(Self { effect: effect.map(Arc::new), ..self })
    }

    /// With the design effect of another table of the same variables.
    pub fn with_effect_of(self, other: &Self) -> Self {
        Self { effect: other.effect.clone(), ..self }
    }

    /// With these causes of its rows, or none. Copies and selections keep them.
    pub fn with_covariates(self, covariates: Option<Covariates>) -> Result<Self> {
        let fits = covariates.as_ref().is_none_or(|own| own.rows() == self.rows());
        require!(fits, "there must be covariates for each row");
        Ok(Self { covariates: covariates.map(Arc::new), ..self })
    }

    /// With the covariates of another table of the same rows.
    pub fn with_covariates_of(self, other: &Self) -> Self {
        Self { covariates: other.covariates.clone(), ..self }
    }

    /// With the scores of these hidden factors. Copies and selections have none.
    pub fn with_factors(self, factors: Option<&Factors>) -> Self {
        Self { factors: factors.cloned().map(Arc::new), ..self }
    }

    /// With only the `given` cells of each variable as targets of its regression: in a completed
    /// table, those that were not drawn. Copies and selections have no such cells.
    pub fn with_given(self, given: Option<Arc<BitMatrix>>) -> Self {
        Self { given, ..self }
    }

    /// With the gaps as -1, and no weight on the rows that had no cell.
    pub fn unmasked(self) -> Result<Self> {
        if self.seen.is_none() {
            return Ok(self);
        }
        let occupied = self.occupied_rows();
        let count = |row: usize| self.weight(row) * (occupied[row / 64] >> (row % 64) & 1);
        let counts = Vec::from_iter((0..self.rows()).map(count));
        let unit = self.unit;
        Ok(Self { seen: None, ..self }.with_weights(Some(counts))?.with_unit(unit))
    }

    /// A copy of the given variables, in that order.
    pub fn select_columns(&self, variables: &[u32]) -> Result<Self> {
        self.check_variables(variables)?;
        let seen = self.seen().map(|seen| seen.select_columns(variables)).transpose()?;
        let values = self.values.select_columns(variables)?;
        let selected = Self::assemble(Arc::new(values), seen.map(Arc::new), self.weights.clone());
        let selected = selected.with_covariates_of(self);
        selected.with_unit(self.unit).with_effect(self.effect().map(|own| own.select(variables)))
    }

    /// The same table with the spins of the given variables negated. Bits that no clone shares
    /// are changed in place.
    pub fn flipped(mut self, variables: &[u32]) -> Result<Self> {
        self.check_variables(variables)?;
        for variable in variables.iter().map(|&variable| variable as usize) {
            let values = Arc::make_mut(&mut self.values);
            values.invert(variable);
            if let Some(seen) = &self.seen {
                zip(values.words_mut(variable), seen.words(variable)).for_each(|(v, s)| *v &= s);
            }
            self.ones[variable] = self.observed[variable] - self.ones[variable];
        }
        Ok(self)
    }

    /// Whether both tables are clones of one, which is quick to tell.
    pub fn is_clone_of(&self, other: &Self) -> bool {
        let weights = |samples: &Self| samples.weights.as_ref().map(Arc::as_ptr);
        Arc::ptr_eq(&self.values, &other.values)
            && (weights(self), self.unit, &self.effect)
                == (weights(other), other.unit, &other.effect)
    }

    fn assemble(
        values: Arc<BitMatrix>,
        seen: Option<Arc<BitMatrix>>,
        weights: Option<Arc<Weights>>,
    ) -> Self {
        let (given, effect, covariates, factors, ones, observed) = Default::default();
        let mut samples = Self {
            values,
            seen,
            weights,
            given,
            unit: 1.0,
            effect,
            covariates,
            factors,
            ones,
            observed,
        };
        let column_sums = |bits: &BitMatrix| -> Vec<u64> {
            (0..bits.columns()).into_par_iter().map(|v| samples.weigh(bits.words(v))).collect()
        };
        let complete = || vec![samples.total(); samples.variables()];
        (samples.ones, samples.observed) =
            (column_sums(samples.values()), samples.seen().map_or_else(complete, column_sums));
        samples
    }

    /// How many times a row counts.
    pub fn weight(&self, row: usize) -> u64 {
        self.weights().map_or(1, |weights| weights.counts()[row])
    }

    /// The total weight of the rows whose bit is set.
    pub fn weigh(&self, rows: &[u64]) -> u64 {
        self.weights().map_or_else(|| count_ones(rows.iter().copied()), |w| w.weigh(rows))
    }

    pub fn check_variables(&self, variables: &[u32]) -> Result<()> {
        let n = self.variables();
        for &variable in variables {
            require!((variable as usize) < n, "variable {variable} is out of range for {n}");
        }
        Ok(())
    }

    /// The number of stored rows, whatever their weights.
    pub fn rows(&self) -> usize {
        self.values.rows()
    }

    pub fn variables(&self) -> usize {
        self.values.columns()
    }

    /// The number of rows, counted with their weights.
    pub fn total(&self) -> u64 {
        self.weights().map_or(self.rows() as u64, Weights::total)
    }

    /// The rows that a count of one stands for.
    pub fn unit(&self) -> f64 {
        self.unit
    }

    /// The rows that all counts stand for.
    pub fn size(&self) -> f64 {
        self.total() as f64 * self.unit
    }

    pub fn effect(&self) -> Option<&DesignEffect> {
        self.effect.as_deref()
    }

    /// The design effect of a statistic of these variables: one on independent rows.
    #[inline]
    pub fn effect_on(&self, variables: &[u32]) -> f64 {
        self.effect().map_or(1.0, |effect| effect.of(variables))
    }

    /// The mean design effect of the pairs that vary.
    pub fn typical_effect(&self) -> f64 {
        let varying = (0..self.variables() as u32).filter(|&v| !self.is_constant(v as usize));
        self.effect().map_or(1.0, |effect| effect.of_typical_pair(&Vec::from_iter(varying)))
    }

    pub fn covariates(&self) -> Option<&Covariates> {
        self.covariates.as_deref()
    }

    pub fn factors(&self) -> Option<&Factors> {
        self.factors.as_deref()
    }

    /// Whether its fields differ from row to row.
    pub fn is_adjusted(&self) -> bool {
        self.covariates.is_some() || self.factors.is_some()
    }

    /// How many rows each row stands for; none if its bit in `among` is clear.
    pub fn row_weights(&self, among: Option<&[u64]>) -> Vec<f64> {
        let counts = |row: usize| among.map_or(1, |bits| bits[row / 64] >> (row % 64) & 1);
        (0..self.rows()).map(|row| (counts(row) * self.weight(row)) as f64 * self.unit).collect()
    }

    /// What standardised covariates, if there are any, leave of a variable by least squares. It is
    /// zero in the rows that do not count.
    pub fn residuals(&self, variable: usize) -> Option<Vec<f64>> {
        let covariates = self.covariates()?;
        let weights = self.row_weights(self.seen().map(|seen| seen.words(variable)));
        let mut values =
            Vec::from_iter((0..self.rows()).map(|row| f64::from(self.values.get(row, variable))));
        covariates.regress_out(&mut values, &weights);
        zip(&mut values, weights).for_each(|(value, weight)| *value *= f64::from(weight > 0.0));
        Some(values)
    }

    /// With its covariates in a [`Basis`] of the rows that have a cell.
    pub fn standardised(self, control: &Control) -> Result<(Self, Option<Basis>)> {
        let Some(covariates) = self.covariates() else { return Ok((self, None)) };
        let weights = self.row_weights(self.seen().map(|_| self.occupied_rows()).as_deref());
        let (basis, standard) = Basis::of(covariates, &weights, control)?;
        Ok((self.with_covariates(standard)?, Some(basis)))
    }

    /// Set where a cell of a completed table was not drawn.
    pub fn given(&self) -> Option<&BitMatrix> {
        self.given.as_deref()
    }

    /// Set where a spin is +1; clear where it is -1 or missing.
    pub fn values(&self) -> &BitMatrix {
        &self.values
    }

    /// Set where a cell is not missing; `None` for a complete table.
    pub fn seen(&self) -> Option<&BitMatrix> {
        self.seen.as_deref()
    }

    pub fn weights(&self) -> Option<&Weights> {
        self.weights.as_deref()
    }

    /// For each variable, the weight of the rows where it is +1.
    pub fn ones(&self) -> &[u64] {
        &self.ones
    }

    /// For each variable, the weight of the rows where it is not missing.
    pub fn observed(&self) -> &[u64] {
        &self.observed
    }

    /// Whether a variable takes at most one value.
    pub fn is_constant(&self, variable: usize) -> bool {
        self.ones[variable] == 0 || self.ones[variable] == self.observed[variable]
    }

    /// The share of a variable's seen cells that are +1; zero if it has none.
    pub fn share(&self, variable: usize) -> f64 {
        self.ones()[variable] as f64 / self.observed()[variable].max(1) as f64
    }

    /// In how many cells two random rows differ, of those that both have.
    pub fn mean_distance(&self) -> f64 {
        let total = self.total() as f64;
        let counts = zip(&self.ones, &self.observed).map(|(&ones, &seen)| [ones, seen - ones]);
        counts.map(|[plus, minus]| 2.0 * (plus as f64 / total) * (minus as f64 / total)).sum()
    }

    /// A variable's log odds on its own. A value that never occurs counts as half a row.
    pub fn log_odds(&self, variable: usize) -> f64 {
        let (plus, seen) = (self.ones()[variable] as f64, self.observed()[variable] as f64);
        (plus.max(0.5 / self.unit) / (seen - plus).max(0.5 / self.unit)).ln()
    }

    /// Whether a variable that varies is missing from a row that is not empty.
    pub fn has_scattered_gaps(&self) -> bool {
        let occupied = self.occupied();
        (0..self.variables()).any(|v| !self.is_constant(v) && self.observed()[v] < occupied)
    }

    pub fn has_gaps(&self, variable: usize) -> bool {
        self.seen().is_some() && self.observed()[variable] < self.total()
    }

    /// The weight of the rows that have at least one cell.
    pub fn occupied(&self) -> u64 {
        if self.seen.is_some() { self.weigh(&self.occupied_rows()) } else { self.total() }
    }

    /// Those rows as bits, in a table that has gaps.
    pub fn occupied_rows(&self) -> Vec<u64> {
        let seen = self.seen().expect("it has gaps");
        let mut any = vec![0; seen.blocks_per_column() * crate::simd::Block::WORDS];
        for column in 0..seen.columns() {
            zip(&mut any, seen.words(column)).for_each(|(any, word)| *any |= word);
        }
        any
    }
}
