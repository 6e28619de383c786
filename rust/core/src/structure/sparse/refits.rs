//! Refits many variables and tests their pairs, here or on a cluster.

use super::significance::{NodeTest, PENALTY, test_partners};
use crate::cluster::{Executor, Task, gather, tasks_in_flight};
use crate::data::Samples;
use crate::prelude::*;
use crate::regress::newton::{minimise, safe_length};
use crate::regress::{Design, Evaluator, Formula, Logistic, Order, Penalty, Regression};
use crate::tuning::structure::sparse::{
    FIT_TOLERANCE, LEAST_TASK, ONE_STEP, SMALL_CHANGE, SMALL_STEP,
};

/// A variable's regression on its neighbours.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Neighbourhood {
    pub formula: Formula,
    /// The share of the variable's variance that they explain, beyond any covariates and factors.
    pub explained: f64,
    pub loss: f64,
    /// The sum of squares of the slopes that came or went since it was fitted. It is
    /// infinite if the dense block has changed.
    pub change: f64,
    /// Whether its latest fit fell short of the tolerance.
    pub has_failed: bool,
}

/// A neighbourhood, and the partners whose pairs with its variable are to be tested.
type RefitRequest = (Neighbourhood, Vec<u32>);
type Refit = (Neighbourhood, Vec<NodeTest>);

pub fn refit(design: &Design, all: Vec<RefitRequest>, control: &Executor) -> Result<Vec<Refit>> {
    let Some(cluster) = design.cluster(control).filter(|_| all.len() > LEAST_TASK) else {
        return TestVariables(all).run_on(design, control);
    };
    let len = all.len().div_ceil(tasks_in_flight(cluster)).max(LEAST_TASK);
    let tasks = all.chunks(len).map(|part| TestVariables(part.to_vec()));
    gather(cluster, design.samples(), "testing pairs", tasks, control)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TestVariables(Vec<RefitRequest>);

impl Task for TestVariables {
    const NAME: &str = "test variables";
    type Answer = Vec<Refit>;

    fn run(self, samples: &Samples, control: &Control) -> Result<Self::Answer> {
        self.run_on(&Design::new(samples), control)
    }
}

impl TestVariables {
    fn run_on(self, design: &Design, control: &Control) -> Result<Vec<Refit>> {
        control.begin("testing pairs", self.0.len() as u64);
        design.prepare(self.0.iter().map(|(own, _)| &own.formula), control)?;
        let len = self.0.len().div_ceil(16 * rayon::current_num_threads()).max(1);
        let requests = self.0.into_par_iter().with_max_len(len);
        let alone = design.unexplained(control)?;
        let refit = |evaluator: &mut _, request: RefitRequest| {
            refit_one(evaluator, alone(request.0.formula.target), request)
        };
        requests.map_init(|| Evaluator::new(design, control), refit).collect()
    }
}

/// The dense block and the levels leave the share `alone` of the target's variance.
fn refit_one(
    evaluator: &mut Evaluator<Logistic>,
    alone: f64,
    request: RefitRequest,
) -> Result<Refit> {
    let (start, partners) = request;
    let (mut regression, mut has_failed) = (Regression::new(start.formula), false);
    let is_outside = |partner: &&u32| !regression.formula().features.contains(partner);
    regression.derivatives.tested = partners.iter().filter(is_outside).copied().collect();
    // After a small change, the start is most likely close enough to test at.
    let mut is_close = start.change <= SMALL_CHANGE;
    if !is_close && !partners.is_empty() && evaluator.design.samples().is_adjusted() {
        // So is the end of one step. Passes over all rows are too dear to confirm that first.
        let optimum =
            minimise(evaluator, &mut regression, (&PENALTY, Order::Gradient), |_| ONE_STEP)?;
        regression.coefficients_mut().copy_from_slice(&optimum.coefficients);
        is_close = true;
    }
    if is_close {
        evaluator.evaluate(&mut regression, Order::Scores)?;
        let mut step = regression.formula().coefficients.clone();
        let standard_errors = (2.0 * PENALTY.step(&regression, &mut step)).sqrt();
        is_close = safe_length(&step, SMALL_STEP / standard_errors.max(1.0)) == 1.0;
    }
    if !is_close {
        let problem = (&PENALTY, Order::Gradient);
        let optimum = minimise(evaluator, &mut regression, problem, |_| FIT_TOLERANCE)?;
        regression.coefficients_mut().copy_from_slice(&optimum.coefficients);
        has_failed = !optimum.converged;
        if partners.is_empty() {
            let (formula, explained) =
                (regression.formula().clone(), 1.0 - regression.unexplained(alone));
            let fitted =
                Neighbourhood { formula, explained, loss: optimum.loss, change: 0.0, has_failed };
            return evaluator.control.advance(1).map(|()| (fitted, Vec::new()));
        }
        evaluator.evaluate(&mut regression, Order::Scores)?;
    }
    let (left, loss) = (regression.unexplained(alone), regression.derivatives.loss);
    let of_causes = if evaluator.design.samples().is_adjusted() { left.min(1.0) } else { 0.0 };
    let (tests, formula) = test_partners(evaluator, &mut regression, (&partners, of_causes))?;
    let fitted = Neighbourhood { formula, explained: 1.0 - left, loss, change: 0.0, has_failed };
    evaluator.control.advance(1).map(|()| (fitted, tests))
}
