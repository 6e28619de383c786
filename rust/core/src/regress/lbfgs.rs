//! Limited-memory BFGS for smooth convex functions that know their Hessian's diagonal (Liu and
//! Nocedal, 1989).

use std::collections::VecDeque;
use std::mem::{replace, swap};

use super::newton::safe_length;
use crate::prelude::*;
use crate::simd::{add_scaled, dot, vectorized};
use crate::tuning::regress::*;

/// How a minimisation ended.
#[derive(Debug, Clone, Copy)]
pub struct Stop {
    pub steps: usize,
    pub converged: bool,
    /// By how much the function fell.
    pub gain: f64,
}

/// A function's value and derivatives at a position.
#[derive(Debug, Clone)]
pub struct Point {
    pub position: Vec<f64>,
    pub value: f64,
    pub gradient: Vec<f64>,
    /// The Hessian's diagonal, which must be positive.
    pub diagonal: Vec<f64>,
    /// The relative error of the value.
    pub rounding: f64,
}

impl Point {
    /// Not yet evaluated.
    pub fn new(position: Vec<f64>) -> Self {
        let [gradient, diagonal] = [(); 2].map(|()| vec![0.0; position.len()]);
        Self { position, value: 0.0, gradient, diagonal, rounding: DOUBLE_ROUNDING }
    }

    /// Whether every coordinate is within `tolerance` standard errors of its own optimum, or as
    /// close as rounding lets it come.
    fn is_settled(&self, tolerance: f64) -> bool {
        let noise = DAMPING * self.rounding;
        zip(&self.gradient, &self.diagonal)
            .all(|(g, d)| g * g <= (tolerance * tolerance).max(noise * noise * d) * d)
    }
}

/// Takes the Hessian's diagonal, and divides a vector by a guess at the whole Hessian.
pub type Guess<'a> = &'a (dyn Fn(&[f64], &mut [f64]) + Sync);

/// A step, the change in gradient along it, and their product.
type Memory = (Vec<f64>, Vec<f64>, f64);

/// Moves `point` to the minimum. `evaluate` fills in all but a point's position. A `guess` at the
/// whole Hessian takes the place of its diagonal in the choice of directions.
pub fn minimise(
    point: &mut Point,
    mut evaluate: impl FnMut(&mut Point) -> Result<()>,
    guess: Option<Guess>,
    tolerance: f64,
    max_steps: usize,
) -> Result<Stop> {
    evaluate(point)?;
    let mut trial = point.clone();
    let mut history: VecDeque<Memory> = VecDeque::new();
    let (mut steps, mut earlier, first) = (0, point.value, point.value);
    while steps < max_steps && !point.is_settled(tolerance) {
        let mut step = vectorized!(direction(point, guess, &history));
        let (slope, noise) = (dot(&step, &point.gradient), point.rounding * point.value.abs());
        let mut length = safe_length(&step, LONGEST_STEP);
        loop {
            trial.position.copy_from_slice(&point.position);
            add_scaled(&mut trial.position, length, &step);
            evaluate(&mut trial)?;
            let rise = trial.value - point.value;
            if rise <= SUFFICIENT_DECREASE * length * slope + noise || length < SHORTEST_STEP {
                break;
            }
            // The minimum of the parabola through both values.
            length *= (length * slope / (2.0 * (length * slope - rise))).clamp(0.1, 0.5);
        }
        if length < SHORTEST_STEP {
            // Rounding hides any further progress.
            break;
        }
        step.iter_mut().for_each(|step| *step *= length);
        let change: Vec<f64> = zip(&trial.gradient, &point.gradient).map(|(a, b)| a - b).collect();
        let product = dot(&step, &change);
        if product > 0.0 {
            history.truncate(HISTORY - 1);
            history.push_front((step, change, product));
        }
        swap(point, &mut trial);
        steps += 1;
        if steps % STALLED_STEPS == 0 && replace(&mut earlier, point.value) - point.value <= noise {
            return Ok(Stop { steps, converged: true, gain: first - point.value });
        }
    }
    Ok(Stop { steps, converged: point.is_settled(tolerance), gain: first - point.value })
}

/// The two-loop recursion, from the guess or the diagonal, scaled to fit the latest step.
#[inline(always)]
fn direction(point: &Point, guess: Option<Guess>, history: &VecDeque<Memory>) -> Vec<f64> {
    let mut direction: Vec<f64> = point.gradient.iter().map(|g| -g).collect();
    let mut shares = [0.0; HISTORY];
    for (share, (step, change, product)) in zip(&mut shares, history) {
        *share = dot(step, &direction) / product;
        add_scaled(&mut direction, -*share, change);
    }
    let scale = history.front().map_or(1.0, |(_, change, product)| {
        let by_diagonal = || zip(change, &point.diagonal).map(|(c, d)| c * c / d).sum();
        let by_guess = |guess: Guess| {
            let mut divided = change.clone();
            guess(&point.diagonal, &mut divided);
            dot(&divided, change)
        };
        product / guess.map_or_else(by_diagonal, by_guess)
    });
    match guess {
        Some(guess) => {
            guess(&point.diagonal, &mut direction);
            direction.iter_mut().for_each(|entry| *entry *= scale);
        }
        None => zip(&mut direction, &point.diagonal).for_each(|(entry, d)| *entry *= scale / d),
    }
    for (share, (step, change, product)) in zip(&shares, history).rev() {
        let correction = share - dot(change, &direction) / product;
        add_scaled(&mut direction, correction, step);
    }
    direction
}
