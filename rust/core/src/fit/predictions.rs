//! How well a model predicts each variable from the rest of its row, which needs no log Z.

use super::imputation::Imputation;
use crate::Model;
use crate::data::Samples;
use crate::prelude::*;
use crate::regress::{Coding, Design, Evaluator, Formula, Logistic, by_cell};
use crate::simd::{dot, total};

/// Log odds within this share of their terms' sizes are even, but for rounding.
const TIE: f64 = 1e-14;

/// For each variable, over the rows where it is seen: the weight of the right guesses, and
/// -Σ log p(x_i | rest). An even guess is half right. Missing neighbours are drawn from the model.
pub fn prediction_scores(
    model: &Model,
    samples: &Samples,
    control: &Control,
) -> Result<Vec<[f64; 2]>> {
    require!(model.variables() == samples.variables(), "the model is for other variables");
    let coding = Coding::new(samples)?;
    let model = &coding.turned(model)?;
    let mut table = coding.samples.clone();
    if table.seen().is_some() {
        let mut imputation = Imputation::new(&table, control)?;
        imputation.draw(model, true, control)?;
        table = imputation.completed()?;
    }
    control.begin("predicting variables", model.variables() as u64);
    let design = Design::new(&table);
    let formula = |variable: usize| {
        let mut formula = design.formula(variable as u32, &[]);
        model.neighbours(variable).for_each(|(other, j)| formula.add(other as u32, 4.0 * j));
        let slopes: f64 = formula.slopes().map(|(_, slope)| slope).sum();
        formula.coefficients[0] = 2.0 * model.fields()[variable] - slopes / 2.0;
        formula
    };
    let formulas: Vec<_> = (0..model.variables()).map(formula).collect();
    design.prepare(formulas.iter(), control)?;
    let score = |formula: Formula| {
        let cells = Evaluator::<Logistic>::new(&design, control).observations(&formula)?;
        let tie = TIE * formula.coefficients.iter().map(|term| term.abs()).sum::<f64>();
        let (mut right, loss) =
            (0.0, dot(&cells.weights, &by_cell::<Logistic>(&cells.log_odds)[0]));
        let (minus, plus) = cells.weights.split_at(cells.log_odds.len());
        for (&log_odds, (minus, plus)) in zip(&cells.log_odds, zip(minus, plus)) {
            let guess = if log_odds.abs() > tie { f64::from(log_odds > 0.0) } else { 0.5 };
            right += guess * plus + (1.0 - guess) * minus;
        }
        // The table's weights may have been scaled, and a constant's gaps filled.
        let scale = samples.observed()[formula.target as usize] as f64 / total(&cells.weights);
        control.advance(1).map(|()| [scale * right, scale * loss])
    };
    formulas.into_par_iter().map(score).collect()
}
