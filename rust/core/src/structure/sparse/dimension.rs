//! How many hidden factors there are: the number that describes the table most briefly, together
//! with its graph (Rissanen, 1978).
//!
//! Eigenvalues alone cannot tell, since a graph near its critical point has larger ones than a
//! factor. They only say where to start, and which factors could not pay for their loadings.

use super::factors::principal_components;
use super::scope::Scope;
use super::search::GraphSearch;
use crate::cluster::Executor;
use crate::data::Samples;
use crate::prelude::*;
use crate::regress::Design;
use crate::tuning::structure::factors::*;

/// A search with that many factors, unless it is none.
pub fn briefest<'a>(
    scope: &'a Scope,
    samples: &Samples,
    control: &Executor,
) -> Result<Option<GraphSearch<'a>>> {
    let (n, effect) = (scope.active.iter().filter(|&&own| own).count(), samples.typical_effect());
    let Some((first, most)) = range(scope, samples, (n, samples.size() / effect), control)? else {
        return Ok(None);
    };
    let try_with = |factors: usize| {
        let mut search = scope.clear_graph(samples, factors, control)?;
        let (loss, edges) = (search.loss(control)? / effect, search.edges().count());
        let length = loss + code_length(edges as f64, scope.pairs, [n, factors]);
        let are_cliques = factors > 0 && are_cliques(&search, &scope.active, n, control)?;
        Result::<_>::Ok((if are_cliques { f64::INFINITY } else { length }, search))
    };
    let (mut count, mut best) = (first, try_with(first)?);
    for others in [Vec::from_iter((0..first).rev()), Vec::from_iter(first + 1..=most)] {
        for factors in others {
            let found = try_with(factors)?;
            if found.0 >= best.0 && best.0.is_finite() {
                break;
            }
            (count, best) = (factors, found);
        }
        if count != first {
            break;
        }
    }
    Ok((count > 0).then_some(best.1))
}

/// Whether the couplings that the factors stand for lie on so few pairs that edges would state them
/// as briefly. A subscale of a questionnaire is both, and counts as edges.
fn are_cliques(search: &GraphSearch, active: &[bool], n: usize, control: &Control) -> Result<bool> {
    let (samples, slopes) = (search.design.samples(), search.factor_slopes());
    let weights = &samples.factors().expect("it has some").weights;
    let mut variables = Vec::from_iter((0..active.len()).filter(|&v| active[v]));
    variables.sort_by_key(|&v| samples.ones()[v]);
    let variance = |v: usize| samples.share(v) * (1.0 - samples.share(v));
    let mut squares = Vec::new();
    for &i in variables.iter().step_by(n.div_ceil(LOCAL_VARIABLES)) {
        let slope = |j: usize| zip(slopes.row(i), weights.row(j)).map(|(a, b)| a * b).sum::<f64>();
        let others = variables.iter().filter(|&&j| j != i);
        squares.extend(others.map(|&j| slope(j).powi(2) * variance(i) * variance(j)));
        control.check()?;
    }
    let pairs = (n * (n - 1) / 2) as f64;
    let share = code_length(0.0, pairs, [n, weights.ncols()]) / COUPLING_COST / pairs;
    let (total, count) = (squares.iter().sum::<f64>(), (share * squares.len() as f64) as usize);
    let count = count.min(squares.len() - 1);
    let largest = squares.select_nth_unstable_by(count, |a, b| b.total_cmp(a)).0;
    Ok(largest.iter().sum::<f64>() >= LOCAL * total)
}

/// The number to try first, and the most, unless that is none. So many variables are active, and
/// the table counts for so many rows.
fn range(
    scope: &Scope,
    samples: &Samples,
    (n, rows): (usize, f64),
    control: &Control,
) -> Result<Option<(usize, usize)>> {
    let most = most_factors(n);
    if most == 0 {
        return Ok(None);
    }
    if samples.seen().is_some() {
        return Ok(Some((0, most)));
    }
    let (design, count) = (Design::new(samples).unmerged(), SPECTRUM.min(most + 1));
    let mut values =
        principal_components(&design, &scope.active, (count, SPECTRUM_ROUNDS), control)?.1;
    values.sort_by(|a, b| b.total_cmp(a));
    let alone = design.unexplained(control)?;
    let all: f64 =
        (0..scope.active.len()).filter(|&v| scope.active[v]).map(|v| alone(v as u32)).sum();
    let is_too_weak = |k: &usize| {
        let mean = (all - values[..=*k].iter().sum::<f64>()).max(1e-9) / (n - k - 1) as f64;
        most_gain(values[*k] / mean, rows) < code_length(0.0, scope.pairs, [n, 1])
    };
    let most = (0..count).find(is_too_weak).unwrap_or(most).min(most);
    let first = (1..count.min(most + 1)).rfind(|&k| values[k - 1] > SPECTRAL_GAP * values[k]);
    Ok((most > 0).then_some((first.unwrap_or(0), most)))
}
