use crate::Model;
use crate::data::{Basis, Samples};
use crate::prelude::*;

/// Samples turned so that +1 is each variable's rarer value, and the way back to a [`Model`]. They
/// have no mask of gaps if those are only empty rows, which lose their weight, or in constants.
/// Their covariates are standardised.
pub struct Coding {
    pub samples: Samples,
    pub basis: Option<Basis>,
    signs: Vec<f64>,
    /// The fields of the constant variables that had gaps, in the turned spins.
    constants: Vec<(usize, f64)>,
}

impl Coding {
    pub fn new(samples: &Samples, control: &Control) -> Result<Self> {
        let mostly_plus = |v: usize| 2 * samples.ones()[v] > samples.observed()[v];
        let variables = 0..samples.variables();
        let turned: Vec<u32> =
            variables.clone().filter(|&v| mostly_plus(v)).map(|v| v as u32).collect();
        let signs = variables.map(|v| if mostly_plus(v) { -1.0 } else { 1.0 }).collect();
        let samples = samples.clone().flipped(&turned)?;
        let occupied = samples.occupied();
        let constants = (0..samples.variables()).filter(|&v| samples.is_constant(v));
        let constants = constants.filter(|&v| samples.observed()[v] < occupied);
        let constants = constants.map(|v| (v, samples.log_odds(v) / 2.0)).collect();
        let samples = if samples.has_scattered_gaps() { samples } else { samples.unmasked()? };
        let (samples, basis) = samples.standardised(control)?;
        Ok(Self { samples, basis, signs, constants })
    }

    pub fn signs(&self) -> &[f64] {
        &self.signs
    }

    /// Each variable's P(+1) in the original spins, from a table of the turned ones.
    pub fn means(&self, table: &Samples) -> Vec<f64> {
        let mut means = Vec::from_iter((0..table.variables()).map(|v| table.share(v)));
        self.constants.iter().for_each(|&(v, field)| means[v] = 0.5 + 0.5 * field.tanh());
        zip(means, &self.signs).map(|(mean, sign)| 0.5 + sign * (mean - 0.5)).collect()
    }

    /// The factor, -1 or +1, that turning gave the product of these variables' spins.
    pub fn sign(&self, variables: &[u32]) -> f64 {
        variables.iter().map(|&variable| self.signs[variable as usize]).product()
    }

    /// The model of the original spins, from that of the turned ones.
    pub fn restore(&self, turned: &Model) -> Result<Model> {
        let mut fields = turned.fields().to_vec();
        self.constants.iter().for_each(|&(variable, field)| fields[variable] = field);
        let couplings =
            zip(turned.couplings(), turned.edges()).map(|(j, edge)| j * self.sign(edge));
        zip(&mut fields, &self.signs).for_each(|(field, sign)| *field *= sign);
        Model::new(turned.edges().to_vec(), couplings.collect(), fields)
    }
}
