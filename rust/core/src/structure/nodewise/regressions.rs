//! Separate regressions of every variable on all others, and their merging into one model.

use crate::Model;
use crate::cluster::Executor;
use crate::data::{BitMatrix, Samples, count_ones};
use crate::fit::Adjustment;
use crate::graph::Edge;
use crate::prelude::*;
use crate::regress::{Coding, Design, Evaluator, Loss, Order, Regression};
use crate::structure::sparse::imputation_model;
use crate::tuning::regress::COVARIATE_RIDGE;

/// Each variable's own view of the model, in the original spins.
pub struct Nodewise {
    /// The nonzero J by `[target, feature]`, with the two directions of an edge side by side.
    pub couplings: Vec<(Edge, f64)>,
    pub fields: Vec<f64>,
    means: Vec<f64>,
    converged: bool,
    adjustment: Option<Adjustment>,
}

/// What the regressions leave out.
#[derive(Debug, Clone, Copy, Default)]
pub struct Exclusions {
    /// The variables whose rarer value is in at most so many rows.
    pub most_rare: u64,
    /// Where only rows with so many +1 were kept: for each variable, those that needed its own.
    pub min_sum: Option<usize>,
}

/// The merged regressions, the data's P(+1) of each variable, and whether all solvers converged.
pub struct NodewiseFit {
    pub model: Model,
    pub means: Vec<f64>,
    pub converged: bool,
    pub adjustment: Option<Adjustment>,
}

impl Nodewise {
    /// `regress` gets a regression, and `scale` of each variable's share of +1. It leaves the
    /// solution in the formula, and says whether it converged. Missing cells are drawn first.
    pub fn fit<L: Loss>(
        samples: &Samples,
        (scale, exclusions): (impl Fn(f64) -> f64 + Sync, Exclusions),
        control: &Executor,
        regress: impl Fn(&mut Evaluator<L>, &mut Regression, &[f64]) -> Result<bool> + Sync,
    ) -> Result<Self> {
        let coding = Coding::new(samples, control)?;
        let em = imputation_model(samples, control)?;
        let (mut used, n) =
            (em.map_or_else(|| coding.samples.clone(), |em| em.completed), samples.variables());
        if let Some(least) = exclusions.min_sum {
            used = with_free_rows(used, coding.signs(), least)?;
        }
        let is_rare = |v: usize| {
            // Under real weights, each stored row is one.
            let rows = || count_ones(coding.samples.values().words(v).iter().copied());
            let ones = if samples.unit() == 1.0 { coding.samples.ones()[v] } else { rows() };
            ones <= exclusions.most_rare
        };
        let scale_of = |v: usize, share: f64| {
            if is_rare(v) || share * (1.0 - share) == 0.0 { 0.0 } else { scale(share) }
        };
        let scales: Vec<f64> = (0..n).map(|v| scale_of(v, used.share(v))).collect();
        let targets: Vec<u32> = (0..n as u32).filter(|&v| scales[v as usize] > 0.0).collect();
        let design = Design::new(&used);
        design.rows(control)?;
        control.begin("regressing", targets.len() as u64);
        let solve = |&target: &u32| {
            let mut own = Regression::new(design.formula(target, &[]));
            let within = exclusions.min_sum.map(|_| {
                Vec::from_iter(
                    shares_within(&used, target).enumerate().map(|(v, p)| scale_of(v, p)),
                )
            });
            let scales = within.as_ref().unwrap_or(&scales);
            let converged = scales[target as usize] == 0.0
                || regress(&mut Evaluator::new(&design, control), &mut own, scales)?;
            let mut formula = own.formula().clone();
            if !formula.levels.is_empty() {
                // The levels are those of the last evaluation, which came before the last step.
                let mut last = Regression::new(formula);
                Evaluator::<L>::new(&design, control).evaluate(&mut last, Order::Gradient)?;
                formula = last.formula().clone();
                design.centre_levels(&mut formula, control)?;
            }
            control.advance(1).map(|()| (formula, converged))
        };
        let (formulas, converged): (Vec<_>, Vec<bool>) =
            targets.par_iter().with_max_len(1).map(solve).collect::<Result<_>>()?;
        let alone = |v: usize| samples.log_odds(v) / 2.0;
        let (mut couplings, mut fields) = (Vec::new(), Vec::from_iter((0..n).map(alone)));
        for formula in &formulas {
            let (target, slopes) = (formula.target, formula.slopes().map(|(_, slope)| slope));
            let field = formula.coefficients[0] / 2.0 + slopes.sum::<f64>() / 4.0;
            fields[target as usize] = coding.sign(&[target]) * field;
            let turn =
                |(other, slope)| ([target, other], coding.sign(&[target, other]) * slope / 4.0);
            couplings.extend(formula.slopes().map(turn));
        }
        couplings.sort_by_key(|&([i, j], _): &(Edge, f64)| [i.min(j), i.max(j), i]);
        let (means, converged) = (coding.means(&used), !converged.contains(&false));
        let adjustment = match used.is_adjusted() {
            true => Some(Adjustment::new((&coding, &design), formulas, COVARIATE_RIDGE, control)?),
            false => Adjustment::without_effect(&coding),
        };
        Ok(Self { couplings, fields, means, converged, adjustment })
    }

    /// With these couplings in place of the regressions' own.
    pub fn merged(self, (edges, couplings): (Vec<Edge>, Vec<f64>)) -> Result<NodewiseFit> {
        let Self { fields, means, converged, adjustment, .. } = self;
        Ok(NodewiseFit {
            model: Model::new(edges, couplings, fields)?,
            means,
            converged,
            adjustment,
        })
    }

    /// Averages each edge's two couplings, and keeps it if `keep(nonzero ends, average)`.
    pub fn average(&self, keep: impl Fn(usize, f64) -> bool) -> (Vec<Edge>, Vec<f64>) {
        let edges = self.couplings.chunk_by(|([i, j], _), (other, _)| [*j, *i] == *other);
        let average = |ends: &[(Edge, f64)]| {
            let coupling = ends.iter().map(|&(_, coupling)| coupling / 2.0).sum();
            keep(ends.len(), coupling).then_some((ends[0].0, coupling))
        };
        edges.filter_map(average).unzip()
    }
}

/// Gives each variable the rows whose other +1 reach the `least` sum without it. In those, selection
/// on the sum leaves its conditional law as it was.
fn with_free_rows(table: Samples, signs: &[f64], least: usize) -> Result<Samples> {
    let mut original = table.values().clone();
    (0..signs.len()).filter(|&v| signs[v] < 0.0).for_each(|v| original.invert(v));
    let mut given =
        table.given().cloned().map_or_else(|| BitMatrix::ones(table.rows(), signs.len()), Ok)?;
    for word in 0..table.rows().div_ceil(64) {
        let sums = original.row_sums(word);
        let reaching =
            |sum: usize| sums.iter().rfold(0, |bits, &own| bits << 1 | u64::from(own >= sum));
        let [enough, spare] = [least, least + 1].map(reaching);
        for v in 0..signs.len() {
            given.words_mut(v)[word] &= spare | (enough & !original.words(v)[word]);
        }
    }
    Ok(table.with_given(Some(given.into())))
}

/// Each variable's share of +1 in the rows of one's regression.
fn shares_within(table: &Samples, target: u32) -> impl Iterator<Item = f64> {
    let rows = table.given().expect("it has its rows").words(target as usize);
    let total = table.weigh(rows).max(1) as f64;
    (0..table.variables()).map(move |v| {
        let both = Vec::from_iter(zip(rows, table.values().words(v)).map(|(a, b)| a & b));
        table.weigh(&both) as f64 / total
    })
}
