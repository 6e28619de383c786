//! The check over all pairs: which variables does a regression's residual still correlate with?

use super::planes::{PlaneScan, ScanPlan};
use super::refits::Neighbourhood;
use super::shortlist::Shortlist;
use crate::cluster::{Executor, Task, gather, tasks_in_flight};
use crate::count::PANEL;
use crate::data::Samples;
use crate::prelude::*;
use crate::regress::{Design, Evaluator, Formula, Logistic};
use crate::tuning::structure::sparse::{COARSE_SCAN, LARGE_SCAN, NOMINATIONS, least_tolerance};

/// For each neighbourhood's variable, its strongest partners among the active ones whose z is
/// about `floor` or more. Each neighbourhood comes with the partners to leave out, rising.
pub fn nominations(
    design: &Design,
    active: &[bool],
    mut targets: Vec<(Neighbourhood, Vec<u32>)>,
    floor: f64,
    control: &Executor,
) -> Result<Vec<(u32, Vec<u32>)>> {
    // The end that its neighbours explain less has more to say about a pair.
    targets.sort_by(|a, b| a.0.explained.total_cmp(&b.0.explained));
    let target = |(own, known): (Neighbourhood, _)| {
        (own.formula, floor * floor * least_tolerance(own.explained), known)
    };
    let targets: Vec<_> = targets.into_iter().map(target).collect();
    let mut is_left = active.to_vec();
    targets.iter().for_each(|(formula, ..)| is_left[formula.target as usize] = false);
    let others = (0..active.len() as u32).filter(|&v| is_left[v as usize]);
    let order: Vec<u32> =
        targets.iter().map(|(formula, ..)| formula.target).chain(others).collect();
    let products = (targets.len() * order.len()) as f64
        * design.samples().size().max(design.samples().rows() as f64);
    let is_coarse = design.samples().is_adjusted() && floor > COARSE_SCAN;
    let plan = ScanPlan { order, is_large: products > LARGE_SCAN || is_coarse };
    let task = |first, targets| CheckResiduals { plan: plan.clone(), first, targets };
    let lists = if let Some(cluster) = design.cluster(control).filter(|_| targets.len() > PANEL) {
        let len = targets.len().div_ceil(2 * tasks_in_flight(cluster)).next_multiple_of(PANEL);
        let tasks = targets.chunks(len).enumerate().map(|(k, part)| task(k * len, part.to_vec()));
        gather(cluster, design.samples(), "checking all pairs", tasks, control)?
    } else {
        task(0, targets).run_on(design, control)?
    };
    Ok(zip(plan.order, lists).collect())
}

/// The targets from position `first` of the plan's order on.
#[derive(Serialize, Deserialize)]
pub(crate) struct CheckResiduals {
    plan: ScanPlan,
    first: usize,
    /// Each with the least z² to nominate, and the partners to leave out.
    targets: Vec<(Formula, f64, Vec<u32>)>,
}

impl Task for CheckResiduals {
    const NAME: &str = "check residuals";
    type Answer = Vec<Vec<u32>>;

    fn run(self, samples: &Samples, control: &Control) -> Result<Self::Answer> {
        self.run_on(&Design::new(samples), control)
    }
}

impl CheckResiduals {
    fn run_on(self, design: &Design, control: &Control) -> Result<Vec<Vec<u32>>> {
        let (Self { plan, first, targets }, samples) = (self, design.samples());
        let alone = design.unexplained(control)?;
        let precision = |v: usize| {
            1.0 / (samples.ones()[v] as f64 * (1.0 - samples.share(v)) * alone(v as u32))
        };
        let precisions: Vec<f64> = plan.order.iter().map(|&v| precision(v as usize)).collect();
        let room = |formula: &Formula| NOMINATIONS + formula.features.len();
        let targets = targets
            .into_iter()
            .map(|(own, floor, known)| (Shortlist::new(room(&own), floor, known), own));
        let (mut lists, formulas): (Vec<_>, Vec<_>) = targets.unzip();
        control.begin("checking all pairs", formulas.len() as u64);
        if design.is_sparse() {
            design.rows(control)?;
            let own = formulas.par_iter().zip(&mut lists);
            let evaluator = || Evaluator::<Logistic>::new(design, control);
            own.try_for_each_init(evaluator, |evaluator, (formula, list)| {
                let (gradients, curvature) = evaluator.all_gradients(formula)?;
                let scale = samples.occupied() as f64 / curvature;
                for (&v, precision) in zip(&plan.order, &precisions) {
                    let strength = scale * gradients[v as usize].powi(2) * precision;
                    if strength >= list.floor() {
                        list.offer(strength / samples.effect_on(&[formula.target, v]), v);
                    }
                }
                control.advance(1)
            })?;
        } else {
            design.prepare(formulas.iter(), control)?;
            let scan = PlaneScan::new(design, &plan, &precisions, control)?;
            // Several panels share each band of partners, while every thread still gets many parts.
            let panels = formulas.len() / (16 * PANEL * rayon::current_num_threads());
            let len = PANEL * panels.clamp(1, 8);
            let parts = formulas.par_chunks(len).zip(lists.par_chunks_mut(len)).enumerate();
            let run = |(k, (own, lists))| scan.run(first + k * len, own, lists, control);
            parts.with_max_len(1).try_for_each(run)?;
        }
        Ok(lists.into_iter().map(|list| list.finish().collect()).collect())
    }
}
