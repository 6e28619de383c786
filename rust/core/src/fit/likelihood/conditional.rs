//! The data's means, where each row has fields of its own.
//!
//! Every row then has its own log Z, which is too dear to anneal. So the pseudo-likelihood's effects
//! stay, and its couplings too unless the fields alone cannot give the data's means:
//!
//! ```text
//! repeat:
//!     run chains at typical rows' fields: from the rows themselves, from above and from below
//!     stop if the means are the data's, within the rows' own modes and between modes
//!     if other modes have too much mass:  step against them, and cut off the way back
//!     descend within the rows' own modes: on the fields at first, and then on the couplings too
//! ```

use std::f64::consts::SQRT_2;

use ndarray::{Array1, Array2, Axis};
use statrs::function::erf::erf_inv;

use super::cuts::Cuts;
use super::descent::Descent;
use super::rivals::Probes;
use super::starts::typical_rows;
use super::target::{Mismatch, TargetMoments};
use super::{Measured, Method, Outcome};
use crate::data::Covariates;
use crate::fit::pseudo::SlopePrior;
use crate::graph::Edge;
use crate::model::infer::beliefs_from_above;
use crate::model::{Effects, Model, ShiftedModel};
use crate::prelude::*;
use crate::regress::Design;
use crate::simd::add_scaled;
use crate::tuning::fit::{conditional as tuning, descent::CHAINS};

/// Whether no fields could give these slopes a second mode, or make the means sensitive: even if all
/// were positive and somewhat steeper, belief propagation would not order, and no variable is all but
/// determined by its neighbours.
pub fn is_warm(
    edges: &[Edge],
    slopes: &[f64],
    variables: usize,
    control: &Control,
) -> Result<bool> {
    let mut squares = vec![0.0; variables];
    for (edge, slope) in zip(edges, slopes) {
        edge.iter().for_each(|&end| squares[end as usize] += (slope / 4.0).powi(2));
    }
    if squares.iter().any(|&sum| sum > tuning::WARM_SQUARES) {
        return Ok(false);
    }
    let couplings = slopes.iter().map(|slope| tuning::WARM * slope.abs() / 4.0).collect();
    let beliefs =
        beliefs_from_above(&Model::new(edges.to_vec(), couplings, vec![0.0; variables])?, control)?;
    Ok(beliefs.marginals.nodes.iter().all(|&belief| belief < tuning::UNORDERED))
}

/// `effects` are those of the design's covariates, and then the loadings of its factors. Variables
/// outside the rising `columns` have no edges, and keep their intercepts.
pub fn match_means(
    (design, signs): (&Design, &[f64]),
    (edges, proposal): (&[Edge], &[f64]),
    (columns, effects): (&[u32], &Effects),
    priors: (f64, &[SlopePrior]),
    control: &Control,
) -> Result<Outcome> {
    let (samples, k) = (design.samples(), edges.len());
    let target = TargetMoments::new((samples, signs), columns, edges, priors, control)?;
    let rows = typical_rows(samples, columns, CHAINS, control)?;
    let starts = samples.values().select_rows(&rows, control)?.select_columns(columns)?;
    let places = Vec::from_iter(columns.iter().map(|&v| v as usize));
    let [slopes, levels] =
        [&effects.slopes, &effects.levels].map(|all| all.select(Axis(0), &places));
    let (effects, causes) = (Effects { slopes, levels }, causes(design, &rows, control)?);
    let start =
        Vec::from_iter(proposal[..k].iter().copied().chain(places.iter().map(|v| proposal[k + v])));
    let model = target.model(&start)?;
    let probes =
        Probes::new(&target, ShiftedModel::new(&model, &effects, &causes)?, starts, control)?;
    let mut outcome = search(&target, probes, start, control)?;
    let found = outcome.parameters.split_off(k);
    outcome.parameters.extend(&proposal[k..]);
    zip(places, found).for_each(|(v, own)| outcome.parameters[k + v] = own);
    Ok(outcome)
}

fn search(
    target: &TargetMoments,
    mut probes: Probes,
    mut parameters: Vec<f64>,
    control: &Control,
) -> Result<Outcome> {
    control.begin("matching means", 0);
    let (mut cuts, mut best) = (Cuts::default(), None::<(f64, Measured)>);
    let (mut share, mut earlier) = (1.0, f64::INFINITY);
    for step in 0..tuning::MOST_STEPS {
        control.advance(1)?;
        let (mut at, mut rivals) = probes.measure(parameters.clone())?;
        if rivals.spacing > 1 && !rivals.is_heavy(target) {
            probes.spread(&parameters, &rivals)?;
            (at, rivals) = probes.measure(parameters.clone())?;
        }
        let (between, mut excess) = (rivals.error(target), vec![0.0; parameters.len()]);
        // Light rivals are left as they are, and the homes make up for them.
        if between <= tuning::LIGHT {
            add_scaled(&mut excess, rivals.beyond_chance(), &rivals.excess(target));
            add_scaled(&mut at.moments, 1.0, &excess);
        }
        let within = error_of_means(target, &at);
        let error = within.max(between / tuning::LIGHT);
        if error <= tuning::allowed(step) {
            let method = if step == 0 { Method::Proposal } else { Method::Sampled };
            return Ok(target.outcome(at, method, step, true));
        }
        if best.as_ref().is_none_or(|best| error < best.0) {
            best = Some((error, at));
        }
        let is_cut =
            between > tuning::LIGHT && rivals.cut(target, &probes, &mut parameters, &mut cuts);
        // The noise of a descent would upset the shares that a step has just set.
        if is_cut || within > 1.0 {
            let mut descent = Descent::from_chains(target, probes.homes()?, excess, control);
            descent.moves_couplings = step >= tuning::FIELD_STEPS;
            // Chains that are slow to follow make a descent overshoot.
            if within > std::mem::replace(&mut earlier, within) {
                share = f64::max(share / 2.0, tuning::LEAST_SHARE);
            }
            descent.share *= share * tuning::share(rivals.spacing);
            parameters = descent.run(parameters, tuning::sweeps(step), &cuts)?;
        }
    }
    Ok(target.outcome(
        best.expect("there were steps").1,
        Method::Sampled,
        tuning::MOST_STEPS,
        false,
    ))
}

/// In the activity or in the typical mean, where one is the tolerance.
fn error_of_means(target: &TargetMoments, at: &Measured) -> f64 {
    let error = |f: usize| (at.moments[f] - target.moments[f]) / target.allowance(f, tuning::MEANS);
    let typical = Mismatch::of((target.edges.len()..at.moments.len()).map(error));
    typical.root_mean_square.max(target.activity_error(at))
}

/// The covariates of some rows, and then independent normal factors. The first ranks as the rows'
/// scores do, and the others fill the space evenly, by multiples of the roots of primes.
fn causes(design: &Design, rows: &[usize], control: &Control) -> Result<Covariates> {
    let none = || Covariates::new(Array2::zeros((rows.len(), 0)), Vec::new(), 0);
    let measured = design.samples().covariates().map_or_else(none, |all| all.select_rows(rows))?;
    let (mut values, table) = (measured.values().clone(), design.rows(control)?);
    let mut roots = (2u32..).filter(|&p| (2..p).all(|by| p % by != 0)).map(|p| f64::from(p).sqrt());
    let mut first = Vec::new();
    for factor in 0..table.factors.count() {
        let ranks = match factor {
            0 => ranks(rows.iter().map(|&row| table.sums_of(0)[row].into()).collect()),
            _ => ranks(
                zip(&first, std::iter::repeat(roots.next().expect("there is no last")))
                    .map(|(rank, root)| f64::fract(rank * root))
                    .collect(),
            ),
        };
        let normal = |rank: &f64| SQRT_2 * erf_inv((2.0 * rank + 1.0) / rows.len() as f64 - 1.0);
        values
            .push_column(Array1::from_iter(ranks.iter().map(normal)).view())
            .expect("it has the same rows");
        first = if factor == 0 { ranks } else { first };
    }
    Covariates::new(values, measured.levels().to_vec(), measured.level_count())
}

fn ranks(values: Vec<f64>) -> Vec<f64> {
    let (mut order, mut ranks) = (Vec::from_iter(0..values.len()), values.clone());
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    zip(0.., order).for_each(|(rank, place)| ranks[place] = f64::from(rank));
    ranks
}
