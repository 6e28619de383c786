//! The likelihood by junction tree, and its maximum by L-BFGS.

use super::target::TargetMoments;
use super::{Measured, Method, Outcome, hessian};
use crate::model::exact::Plan;
use crate::prelude::*;
use crate::regress::lbfgs::{self, Point};
use crate::simd::add_scaled;
use crate::tuning::fit::likelihood as tuning;

pub fn measure(
    target: &TargetMoments,
    plan: &Plan,
    parameters: Vec<f64>,
    control: &Control,
) -> Result<Measured> {
    let model = target.model(&parameters)?;
    let laws = plan.factorize(&model, control)?;
    Ok(target.measured(parameters, laws.marginals(control)?, laws.log_partition()))
}

pub fn maximise(
    target: &TargetMoments,
    plan: &Plan,
    start: &[f64],
    control: &Control,
) -> Result<Outcome> {
    let measure_after = |step: &[f64]| {
        let mut parameters = step.to_vec();
        target.uncentre(&mut parameters);
        add_scaled(&mut parameters, 1.0, start);
        measure(target, plan, parameters, control)
    };
    let evaluate = |point: &mut Point| {
        let at = measure_after(&point.position)?;
        (point.value, point.gradient) = (at.loss, target.gradient(&at.parameters, at.moments));
        control.advance(1)
    };
    let mut point = Point::new(vec![0.0; start.len()]);
    point.diagonal.clone_from(&target.curvatures);
    let blocks = target.samples.values().blocks_per_column();
    let pays = tuning::hessian_pays(start.len(), blocks, plan.cost());
    let guess = pays.then(|| hessian::from_data(target, control)).transpose()?;
    control.begin("matching moments", 0);
    let (tolerance, max_steps) = tuning::finish(plan.cost());
    let guess = guess.map(|factor| move |_: &[f64], step: &mut [f64]| factor.solve(step));
    let guess = guess.as_ref().map(|guess| guess as lbfgs::Guess);
    let stop = lbfgs::minimise(&mut point, evaluate, guess, tolerance, max_steps)?;
    let mut outcome =
        target.outcome(measure_after(&point.position)?, Method::Exact, stop.steps, true);
    outcome.converged = stop.converged || outcome.mismatch.largest < tuning::CLOSE_ENOUGH;
    Ok(outcome)
}
