//! How well a model predicts each variable from the rest of its row, which needs no log Z.

use crate::Model;
use crate::data::Samples;
use crate::prelude::*;
use crate::regress::{Design, Evaluator, Logistic, by_cell};
use crate::simd::dot;

/// Log odds within this share of their terms' sizes are even, but for rounding.
const TIE: f64 = 1e-14;

/// For each variable, over the rows where it is seen: the weight of the right guesses, and
/// -Σ log p(x_i | rest). An even guess is half right. A missing neighbour acts through its mean.
pub fn prediction_scores(
    model: &Model,
    samples: &Samples,
    control: &Control,
) -> Result<Vec<[f64; 2]>> {
    require!(model.variables() == samples.variables(), "the model is for other variables");
    control.begin("predicting variables", model.variables() as u64);
    let (design, n) = (Design::new(&with_gap_columns(samples)?), model.variables());
    let formula = |variable: usize| {
        let mut formula = design.formula(variable as u32, &[]);
        model.neighbours(variable).for_each(|(other, j)| formula.add(other as u32, 4.0 * j));
        let slopes: f64 = formula.slopes().map(|(_, slope)| slope).sum();
        formula.coefficients[0] = 2.0 * model.fields()[variable] - slopes / 2.0;
        for (other, j) in model.neighbours(variable).filter(|&(other, _)| samples.has_gaps(other)) {
            formula.add((n + other) as u32, 4.0 * j * samples.share(other));
        }
        formula
    };
    let formulas: Vec<_> = (0..model.variables()).map(formula).collect();
    design.prepare(formulas.iter(), control)?;
    let score = |formula| {
        let cells = Evaluator::<Logistic>::new(&design, control).observations(&formula)?;
        let tie = TIE * formula.coefficients.iter().map(|term| term.abs()).sum::<f64>();
        let (mut right, loss) =
            (0.0, dot(&cells.weights, &by_cell::<Logistic>(&cells.log_odds)[0]));
        let (minus, plus) = cells.weights.split_at(cells.log_odds.len());
        for (&log_odds, (minus, plus)) in zip(&cells.log_odds, zip(minus, plus)) {
            let guess = if log_odds.abs() > tie { f64::from(log_odds > 0.0) } else { 0.5 };
            right += guess * plus + (1.0 - guess) * minus;
        }
        control.advance(1).map(|()| [right, loss])
    };
    formulas.into_par_iter().map(score).collect()
}

/// The table with its gaps at -1, followed by a column for each variable that is set in its gaps.
fn with_gap_columns(samples: &Samples) -> Result<Samples> {
    let Some(seen) = samples.seen() else { return Ok(samples.clone()) };
    let mut gaps = seen.clone();
    (0..gaps.columns()).for_each(|column| gaps.invert(column));
    let both = samples.beside(&Samples::new(gaps, None)?)?;
    let counts = samples.weights().map(|weights| weights.counts().to_vec());
    let table = Samples::new(both.values().clone(), None)?.with_weights(counts)?;
    Ok(table.with_given(both.seen().cloned().map(Into::into)).with_unit(samples.unit()))
}
