//! The node-wise lasso of R's IsingFit (van Borkulo and others, 2014): on glmnet's default path of
//! penalties, each variable takes the least extended BIC (Chen and Chen, 2008).
//!
//! Most of the path need not be solved. The loss falls along it, so between two solved levels the
//! criterion is at least the later one's deviance plus the price of the features that both have.
//! A path is solved in strides, and then bisected wherever that bound is below the best. Last, the
//! levels that could be the best are solved exactly.

use super::regressions::{Exclusions, Nodewise, NodewiseFit};
use crate::cluster::Executor;
use crate::data::Samples;
use crate::prelude::*;
use crate::regress::newton::Optimum;
use crate::regress::{Evaluator, Lasso, Logistic, Regression, Ridge, WorkingSet};
use crate::simd::add_scaled;
use crate::tuning::regress::NEGLIGIBLE_SLOPE;
use crate::tuning::structure::lasso::*;

/// glmnet's path has at most so many levels. It ends once a level explains this little more of the
/// null deviance, or this much of it.
const LEVELS: usize = 100;
const LEAST_GAIN: f64 = 1e-5;
const MOST_EXPLAINED: f64 = 0.999;

/// `gamma` weighs the part of the criterion that grows with the number of variables.
/// An edge needs one of its ends to select it, or `both`. Rows may have been selected for having
/// `min_sum` values of +1.
pub fn nodewise_lasso(
    samples: &Samples,
    gamma: f64,
    both: bool,
    min_sum: Option<usize>,
    control: &Executor,
) -> Result<NodewiseFit> {
    let deviation = |share: f64| (share * (1.0 - share)).sqrt();
    // glmnet refuses a class of one row.
    let columns = (deviation, Exclusions { most_rare: 1, min_sum });
    let mut fit = Nodewise::fit(samples, columns, control, |evaluator, regression, scales| {
        select(evaluator, regression, scales, gamma)
    })?;
    let (edges, couplings) = fit.average(|ends, _| !both || ends == 2);
    // IsingFit keeps each regression's intercept in 0/1 coding, whatever the averaging did.
    fit.couplings.iter().for_each(|&([target, _], own)| fit.fields[target as usize] -= own);
    for (edge, coupling) in edges.iter().zip(&couplings) {
        edge.iter().for_each(|&end| fit.fields[end as usize] += coupling);
    }
    fit.merged((edges, couplings))
}

fn select(
    evaluator: &mut Evaluator<Logistic>,
    regression: &mut Regression,
    scales: &[f64],
    gamma: f64,
) -> Result<bool> {
    let penalty = Lasso { level: 0.0, scales, ridge: Ridge::new(0.0) };
    let inflation = evaluator.design.inflation();
    let (mut set, null) = WorkingSet::start(evaluator, regression, penalty, FINAL_TOLERANCE)?;
    let others = scales.iter().filter(|&&scale| scale > 0.0).count().max(2) as f64 - 1.0;
    let mut path = Path::new(set.regression, set.penalty.level, others, (gamma, inflation));
    path.record(0, null, None);
    while let Some(step) = path.next_stride() {
        set.penalty.level = path.level(step);
        let solve = if set.is_quiet() { WorkingSet::solve_unchecked } else { WorkingSet::solve };
        let optimum = solve(&mut set, PATH_TOLERANCE)?;
        path.record(step, optimum, Some(set.regression));
    }
    loop {
        if let Some((step, start)) = path.next_middle() {
            // The working set has all that entered on either side.
            set.penalty.level = path.level(step);
            set.move_to(&start);
            path.record(step, set.solve_unchecked(PATH_TOLERANCE)?, Some(set.regression));
        } else if let Some(contender) = path.next_contender() {
            set.penalty.level = path.level(contender.step);
            set.move_to(&contender.coefficients);
            path.record(contender.step, set.solve(FINAL_TOLERANCE)?, None);
        } else {
            return Ok(set.finish(&path.best().coefficients));
        }
    }
}

/// The solution at one level of a path.
struct PathPoint {
    step: usize,
    deviance: f64,
    criterion: f64,
    /// The price of the features that an exact solve would surely keep; `None` if this is one.
    sure_price: Option<f64>,
    coefficients: Vec<f64>,
}

struct Path {
    highest: f64,
    /// The lowest level, as a share of the highest.
    lowest: f64,
    /// What the criterion charges for each feature.
    price: f64,
    /// Below this level, a variable enters with less than its price to offer.
    noise: f64,
    dense: usize,
    /// By step.
    points: Vec<PathPoint>,
}

impl Path {
    fn new(null: &Regression, highest: f64, others: f64, (gamma, inflation): (f64, f64)) -> Self {
        let ([minus, plus], dense) = (null.derivatives.totals, null.formula().dense());
        let price = inflation * ((minus + plus).ln() + 2.0 * gamma * others.ln()) + TIE;
        let lowest = if minus + plus < others { 1e-2 } else { 1e-4 };
        let noise = (price * minus * plus / (minus + plus)).sqrt();
        Self { highest, lowest, price, noise, dense, points: Vec::new() }
    }

    fn level(&self, step: usize) -> f64 {
        self.highest * self.lowest.powf(step as f64 / (LEVELS - 1) as f64)
    }

    /// The price of the features that two solutions both use.
    fn common_price(&self, first: &[f64], second: &[f64]) -> f64 {
        let used = |(a, b): &(&f64, &f64)| a.abs().min(b.abs()) > NEGLIGIBLE_SLOPE;
        self.price * zip(first, second).skip(self.dense).filter(used).count() as f64
    }

    /// A `rough` solve comes with its regression, which shows the slopes that may really be zero.
    fn record(&mut self, step: usize, optimum: Optimum, rough: Option<&Regression>) {
        let (deviance, coefficients) = (2.0 * optimum.loss, optimum.coefficients);
        let criterion = deviance + self.common_price(&coefficients, &coefficients);
        let sure_price = rough.map(|regression| {
            let curvatures = regression.derivatives.hessian.iter().step_by(coefficients.len() + 1);
            let costs =
                zip(&coefficients, curvatures).map(|(slope, own)| slope * slope * own.max(1.0));
            let doubtful =
                costs.skip(self.dense).filter(|&cost| cost > 0.0 && cost < DOUBTFUL_COST);
            criterion - deviance - self.price * doubtful.count() as f64
        });
        self.points.retain(|point| point.step != step);
        let place = self.points.partition_point(|point| point.step < step);
        self.points
            .insert(place, PathPoint { step, deviance, criterion, sure_price, coefficients });
    }

    fn best(&self) -> &PathPoint {
        let best = self.points.iter().min_by(|a, b| a.criterion.total_cmp(&b.criterion));
        best.expect("it has a start")
    }

    /// The next step down, unless the path has ended.
    fn next_stride(&self) -> Option<usize> {
        let (null, last, best) =
            (self.points[0].deviance, self.points.last()?, self.best().criterion);
        let (unexplained, mut gain, mut previous) = (last.deviance / null, f64::INFINITY, 0.0);
        if let [.., before, _] = &self.points[..] {
            previous = (last.step - before.step) as f64;
            gain = (before.deviance - last.deviance) / null / previous;
        }
        let room = f64::min(gain / LEAST_GAIN, unexplained / (1.0 - MOST_EXPLAINED));
        let is_noise = self.level(last.step) < self.noise;
        // No deviance is below zero, and few features leave a path again.
        let is_hopeless = last.criterion - last.deviance > best + self.price
            || (is_noise && last.criterion > best + HOPELESS_PRICES * self.price);
        let has_ended = (last.step >= 4 && room < 1.0) || last.step == LEVELS - 1;
        if has_ended || is_hopeless || self.highest == 0.0 {
            return None;
        }
        // The path must end where glmnet's does, and neither measure falls faster than level².
        let safe = room.ln() / (2.0 * (self.highest / self.level(1)).ln()) - previous / 2.0;
        let stride =
            (safe.ceil() as usize).clamp(1, if is_noise { STRIDE_IN_NOISE } else { STRIDE });
        Some((last.step + stride).min(LEVELS - 1))
    }

    /// The middle of the most promising stretch and a start for it, if any could hold a better level.
    fn next_middle(&self) -> Option<(usize, Vec<f64>)> {
        let stretches = zip(&self.points, &self.points[1..]).filter(|(a, b)| b.step > a.step + 1);
        let bounds = stretches.map(|(a, b)| {
            (b.deviance + self.common_price(&a.coefficients, &b.coefficients), (a, b))
        });
        let (above, below) = self.most_promising(bounds)?;
        let step = above.step.midpoint(below.step);
        let [high, level, low] = [above.step, step, below.step].map(|step| self.level(step));
        let mut start = vec![0.0; above.coefficients.len().max(below.coefficients.len())];
        add_scaled(&mut start, (level - low) / (high - low), &above.coefficients);
        add_scaled(&mut start, (high - level) / (high - low), &below.coefficients);
        Some((step, start))
    }

    /// A point that could be the best, but is not solved exactly yet.
    fn next_contender(&self) -> Option<&PathPoint> {
        let best = self.best().step;
        let bound = |(k, point): (usize, &PathPoint)| {
            // A later level with no more features is better, however close the two seem.
            let is_beaten =
                |next: &PathPoint| Some(next.criterion - next.deviance - TIE) <= point.sure_price;
            let is_open = point.step == best || !self.points.get(k + 1).is_some_and(is_beaten);
            is_open.then_some((point.deviance - DEVIANCE_ERROR + point.sure_price?, k))
        };
        self.most_promising(self.points.iter().enumerate().filter_map(bound))
            .map(|k| &self.points[k])
    }

    fn most_promising<T>(&self, bounds: impl Iterator<Item = (f64, T)>) -> Option<T> {
        let (bound, item) = bounds.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (bound < self.best().criterion).then_some(item)
    }
}
