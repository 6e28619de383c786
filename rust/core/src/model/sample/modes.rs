//! The search for a model's modes, as fixed points of the mean-field equations m = tanh(h + J m).
//!
//! Chains that cool from the uniform law follow the fields, and can miss a narrow mode that holds
//! all the mass. So some starts order under the couplings alone, in both directions, before the
//! fields are turned on. Others are the best modes so far, with one group of variables flipped.
//! Every independent law gives a lower bound on log Z (Jordan and others,
//! 1999), which ranks what is found.

use rand::RngExt;

use crate::Model;
use crate::prelude::*;
use crate::rng::{self, Stream};
use crate::simd::vectorized;
use crate::tuning::model::modes as tuning;

/// The starts that are relaxed side by side.
pub const STARTS: usize = 16;
type Means = Vec<[f32; STARTS]>;

/// An independent law at which the mean-field bound has a local maximum.
#[derive(Debug, Clone)]
pub struct Mode {
    pub fields: Vec<f64>,
    means: Vec<f64>,
    /// On log Z, from below.
    pub bound: f64,
    /// About how far the log of the mode's mass may lie above that.
    pub slack: f64,
    /// How many starts led to it. One that a single start found may have many like it.
    pub hits: usize,
}

impl Mode {
    fn new(model: &Model, start: &[f64]) -> Self {
        let field = |v| model.neighbours(v).fold(model.fields()[v], |h, (u, j)| h + j * start[u]);
        let limit = |field: f64| field.clamp(-tuning::MOST_FIELD, tuning::MOST_FIELD);
        let (mut fields, mut means) = (Vec::new(), Vec::new());
        let (mut bound, mut slack) = (0.0, 0.0);
        for (v, h) in model.fields().iter().enumerate() {
            let own = limit(field(v));
            let decay = (-2.0 * own.abs()).exp();
            let mean = ((1.0 - decay) / (1.0 + decay)).copysign(own);
            bound += own.abs() + decay.ln_1p() + (h - own) * mean;
            fields.push(own);
            means.push(mean);
        }
        for (edge, j) in zip(model.edges(), model.couplings()) {
            let [a, b] = edge.map(|end| means[end as usize]);
            // Twice the next term of the expansion (Thouless, Anderson and Palmer, 1977).
            (bound, slack) = (bound + j * a * b, slack + j * j * (1.0 - a * a) * (1.0 - b * b));
        }
        Self { fields, means, bound, slack, hits: 1 }
    }

    /// About the log of the mass of a mode with these means, to second order in the couplings.
    pub fn log_mass_around(model: &Model, means: &[f64]) -> f64 {
        let mode = Self::new(model, means);
        mode.bound + mode.slack / 2.0
    }

    /// Whether the two laws overlap, by their symmetrised divergence.
    fn overlaps(&self, other: &Self) -> bool {
        let terms = zip(zip(&self.means, &other.means), zip(&self.fields, &other.fields));
        terms.map(|((a, b), (f, g))| (a - b) * (f - g)).sum::<f64>() < tuning::DISTINCT
    }

    /// Counts a lower mode as part of this one.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.hits += other.hits;
        self.slack = self.slack.max(other.bound + other.slack - self.bound);
    }

    /// The log of the total weight of its law.
    pub fn log_total(&self) -> f64 {
        self.fields.iter().copied().map(log_total).sum()
    }
}

/// The distinct modes, by falling bound. `hint(k, v)` is the spin of variable v in the k-th of
/// some further starts.
pub fn search(
    model: &Model,
    hint: impl Fn(usize, usize) -> f32,
    seed: u64,
    control: &Control,
) -> Result<Vec<Mode>> {
    let (n, mut rng) = (model.variables(), rng::stream(seed, 0));
    // Faint starts grow along the strongest pattern of couplings, and firm ones freeze anywhere.
    let mut noise = |k| rng.random_range(-1.0..1.0) * if k % 2 == 0 { tuning::FAINT } else { 1.0 };
    let mut ordered: Means = (0..n).map(|_| std::array::from_fn(&mut noise)).collect();
    let start = |k, v| [-1.0, 1.0].get(k).copied().unwrap_or_else(|| hint(k - 2, v));
    let mut hinted: Means = (0..n).map(|v| std::array::from_fn(|k| start(k, v))).collect();
    let (first, second) = rayon::join(
        || relax(model, &mut ordered, tuning::ORDERING_SWEEPS, |_| 0.0, control),
        || relax(model, &mut hinted, tuning::SETTLING_SWEEPS, |_| 1.0, control),
    );
    first.and(second)?;
    let can_order = ordered.as_flattened().iter().any(|mean| mean.abs() > SAME_MEAN);
    let mirrored = ordered.iter().map(|means| means.map(|mean| -mean)).collect();
    let mut batches = [hinted, ordered, mirrored];
    batches[1..].par_iter_mut().try_for_each(|means| {
        relax(model, means, tuning::SETTLING_SWEEPS, tuning::field_share, control)
    })?;

    let mut found = distinct_ends(model, &batches, control)?;
    // Where the couplings alone order nothing, there is one mode.
    if can_order {
        let best = &found[..found.len().min(tuning::VARIED)];
        let vary = |batch| {
            let mut means = flip_groups(model, best, &mut rng::stream(seed, batch));
            relax(model, &mut means, tuning::SETTLING_SWEEPS, |_| 1.0, control).map(|()| means)
        };
        let varied: Vec<Means> = [1, 2].into_par_iter().map(vary).collect::<Result<_>>()?;
        found.extend(distinct_ends(model, &varied, control)?);
    }
    found.sort_by(|a, b| b.bound.total_cmp(&a.bound));
    // Separate regions choose their modes apart, so no start may have got them all right.
    let mut best = found[0].means.clone();
    for other in &found[1..] {
        control.check()?;
        merge(model, &mut best, &other.means);
    }
    if best != found[0].means {
        found.insert(0, Mode { hits: 0, ..Mode::new(model, &best) });
    }
    let mut modes: Vec<Mode> = Vec::new();
    for mode in found {
        match modes.iter_mut().find(|known| known.overlaps(&mode)) {
            Some(known) => known.absorb(&mode),
            None => modes.push(mode),
        }
    }
    Ok(modes)
}

/// The modes at which the starts have ended, by falling bound.
fn distinct_ends(model: &Model, batches: &[Means], control: &Control) -> Result<Vec<Mode>> {
    let lane = |k: usize| batches[k / STARTS].iter().map(move |means| means[k % STARTS]);
    let mut ends: Vec<(usize, usize)> = Vec::new();
    for k in 0..batches.len() * STARTS {
        control.check()?;
        let is_same = |end: usize| zip(lane(k), lane(end)).all(|(a, b)| (a - b).abs() < SAME_MEAN);
        match ends.iter_mut().find(|(end, _)| is_same(*end)) {
            Some((_, hits)) => *hits += 1,
            None => ends.push((k, 1)),
        }
    }
    let mode = |(k, hits)| {
        let start = Vec::from_iter(lane(k).map(f64::from));
        control.check().map(|()| Mode { hits, ..Mode::new(model, &start) })
    };
    let mut found: Vec<Mode> = ends.into_par_iter().map(mode).collect::<Result<_>>()?;
    found.sort_by(|a, b| b.bound.total_cmp(&a.bound));
    Ok(found)
}

/// Each start is one of the modes, with a random variable flipped and those whose couplings are most
/// like its own.
fn flip_groups(model: &Model, modes: &[Mode], rng: &mut Stream) -> Means {
    let n = model.variables();
    let norm = |v| model.neighbours(v).map(|(_, j)| j * j).sum::<f64>().sqrt().max(1e-100);
    let (norms, mut means) = (Vec::from_iter((0..n).map(norm)), vec![[0.0; STARTS]; n]);
    for k in 0..STARTS {
        let (centre, mut products) = (rng.random_range(0..n), vec![0.0; n]);
        for (between, first) in model.neighbours(centre) {
            model.neighbours(between).for_each(|(v, second)| products[v] += first * second);
        }
        let likeness = |v: usize| products[v].abs() / norms[v];
        let most = (0..n).filter(|&v| v != centre).map(likeness).fold(0.0, f64::max);
        let least = most * tuning::least_likeness(rng.random());
        for (v, (own, mean)) in zip(&mut means, &modes[k % modes.len()].means).enumerate() {
            let is_flipped = v == centre || likeness(v) > least;
            own[k] = if is_flipped { -mean.signum() } else { *mean } as f32;
        }
    }
    means
}

/// Means that are closer than this belong to one state of a region.
const SAME_MEAN: f32 = 0.1;

/// Sweeps the mean-field equations, with the fields times `share` of the sweep's number.
fn relax(
    model: &Model,
    means: &mut Means,
    sweeps: usize,
    share: impl Fn(usize) -> f64,
    control: &Control,
) -> Result<()> {
    for sweep in 0..sweeps {
        control.check()?;
        let share = share(sweep);
        let has_moved = vectorized!({
            let mut moves = [0f32; STARTS];
            for (v, field) in model.fields().iter().enumerate() {
                let mut sums = [(share * field) as f32; STARTS];
                for (other, coupling) in model.neighbours(v) {
                    let (coupling, other) = (coupling as f32, means[other]);
                    for k in 0..STARTS {
                        sums[k] += coupling * other[k];
                    }
                }
                let mut own = means[v];
                for k in 0..STARTS {
                    let new = tanh(sums[k]);
                    moves[k] += (new - own[k]) * (new - own[k]);
                    own[k] = new;
                }
                means[v] = own;
            }
            moves.iter().any(|&squares| squares > tuning::SETTLED)
        });
        if !has_moved && share == 1.0 {
            break;
        }
    }
    Ok(())
}

/// Lambert's continued fraction, good to 1e-4, in operations that round alike on every processor.
#[inline(always)]
fn tanh(x: f32) -> f32 {
    let x = x.clamp(-4.97, 4.97);
    let s = x * x;
    x * (135135.0 + s * (17325.0 + s * (378.0 + s)))
        / (135135.0 + s * (62370.0 + s * (3150.0 + s * 28.0)))
}

/// Takes over each connected region in which the means `other` differ from `best` and raise the
/// bound. For two states, that is the exponent.
pub fn merge(model: &Model, best: &mut [f64], other: &[f64]) {
    let differs = Vec::from_iter(zip(&*best, other).map(|(a, b)| (a - b).abs() > SAME_MEAN.into()));
    let entropy = |mean: f64| {
        let sides = [0.5 + 0.5 * mean, 0.5 - 0.5 * mean];
        sides.into_iter().filter(|&p| p > 0.0).map(|p| -p * p.ln()).sum::<f64>()
    };
    let (mut waiting, mut region) = (differs.clone(), Vec::new());
    for first in 0..best.len() {
        region.extend(std::mem::take(&mut waiting[first]).then_some(first));
        let (mut visited, mut gain) = (0, 0.0);
        while let Some(&v) = region.get(visited) {
            gain += model.fields()[v] * (other[v] - best[v]) + entropy(other[v]) - entropy(best[v]);
            for (next, j) in model.neighbours(v) {
                gain += j * match differs[next] {
                    true => (other[v] * other[next] - best[v] * best[next]) / 2.0,
                    false => (other[v] - best[v]) * best[next],
                };
                region.extend(std::mem::take(&mut waiting[next]).then_some(next));
            }
            visited += 1;
        }
        region.drain(..).filter(|_| gain > 0.0).for_each(|v| best[v] = other[v]);
    }
}

/// log(e^field + e^-field).
pub fn log_total(field: f64) -> f64 {
    field.abs() + (-2.0 * field.abs()).exp().ln_1p()
}
