//! Empirical Bayes: how many edges there are of each sign and strength, and in each class of pairs,
//! learned from the tests (Efron, "Large-scale inference", 2010).

use std::f64::consts::SQRT_2;

use statrs::function::erf::erfc_inv;

use super::classes::{Class, LEVELS};
use crate::prelude::*;
use crate::regress::Association;
use crate::simd::dot;
use crate::tuning::structure::prior::*;
use crate::tuning::structure::sparse::LEAST_RATIO_Z;

/// The groups of tests in one task.
const CHUNK: usize = 512;

/// A pair's test, as a normal estimate of its slope.
#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence {
    pub z: f64,
    pub error: f64,
    pub class: usize,
    /// Whether the prior counts its slope with the other sign, and whether it decided that itself.
    pub is_reversed: bool,
    pub sets_sign: bool,
}

impl Evidence {
    /// The same pair with another test, whose variance has this `inflation`. The standard error is
    /// that under which the slope would give its z, or near zero the `plain` one.
    pub fn with(self, test: Association, plain: impl FnOnce() -> f64, inflation: f64) -> Self {
        let error =
            if test.z.abs() < LEAST_RATIO_Z { plain() } else { (test.slope / test.z).abs() };
        Self { z: test.z / inflation.sqrt(), error: error.max(1e-9) * inflation.sqrt(), ..self }
    }

    fn sign(&self) -> f64 {
        if self.is_reversed { -1.0 } else { 1.0 }
    }
}

/// What a pair's slope is, if it is an edge.
#[derive(Debug, Clone, Copy, Default)]
pub struct Effect {
    pub mean: f64,
    pub variance: f64,
}

/// Turns a pair's test into the log odds that it is an edge.
#[derive(Debug, Clone, Default)]
pub struct Prior {
    /// For each class, the z below which its tests were not learned from.
    floors: [f64; LEVELS],
    /// Falling, from positive to negative. With none, every pair past the floor is an edge.
    slopes: Vec<f64>,
    /// The expected edges at each slope.
    edges: Vec<f64>,
    /// For each class, the pairs that are no edges, if it had as many edges as all together.
    non_edges: [f64; LEVELS],
}

/// A test's likelihoods under the slopes that could explain it.
struct Likelihoods {
    class: usize,
    /// The first of those slopes.
    first: usize,
    /// For each: the likelihood, and how many edges one that is seen stands for.
    at_slopes: Vec<[f32; 2]>,
    /// The likelihood at zero, on the same scale, and its log.
    null: f64,
    log_null: f64,
}

impl Prior {
    pub fn cut(floor: f64) -> Self {
        Self { floors: [floor; LEVELS], ..Self::default() }
    }

    /// From all tests of the complete classes and the others past `floor`, by
    /// expectation-maximisation.
    pub fn learn(
        tests: impl Iterator<Item = Evidence>,
        floor: f64,
        classes: &[Class; LEVELS],
        control: &Control,
    ) -> Result<Self> {
        let pairs: f64 = classes.iter().map(|class| class.pairs).sum();
        let mut floors = classes.map(|class| if class.is_complete() { 0.0 } else { floor });
        let mut tests = Vec::from_iter(tests.filter(|test| test.z.abs() >= floors[test.class]));
        let slopes = grid(&tests, &floors);
        // Left free, the prior would explain the upper tail of the noise by a few weak edges.
        if !has_weak_edges(&tests, floor, classes) {
            floors = [cautious_z(pairs).max(floor); LEVELS];
            tests.retain(|test| test.z.abs() >= floors[0]);
        }
        let clear = tests.iter().filter(|test| test.z.abs() >= floor).count();
        let edges = vec![clear as f64 / (4 * slopes.len()) as f64; slopes.len()];
        let mut prior = Self { floors, slopes, edges, non_edges: [pairs; LEVELS] };
        prior.share_out(classes.map(|class| class.edges), classes);
        prior.maximise((tests, floor), classes, EM_ITERATIONS, control)?;
        Ok(prior)
    }

    /// Moves on to tests that are much like those it was learned from.
    pub fn refine(
        &mut self,
        (tests, floor): (&[Evidence], f64),
        classes: &[Class; LEVELS],
        control: &Control,
    ) -> Result<()> {
        let tests = tests.iter().filter(|test| test.z.abs() >= self.floors[test.class]);
        self.maximise((tests.copied().collect(), floor), classes, REFINING_ITERATIONS, control)
    }

    fn maximise(
        &mut self,
        (tests, floor): (Vec<Evidence>, f64),
        classes: &[Class; LEVELS],
        iterations: usize,
        control: &Control,
    ) -> Result<()> {
        let likelihoods = |&(test, count): &(Evidence, f64)| (self.likelihoods(&test), count);
        let all: Vec<_> =
            grouped(tests, floor).par_iter().with_min_len(CHUNK).map(likelihoods).collect();
        let logs = Vec::from_iter(self.slopes.iter().map(|slope| slope.abs().ln()));
        for _ in 0..iterations {
            control.check()?;
            let parts: Vec<_> =
                all.par_chunks(CHUNK).map(|chunk| self.expected_edges(chunk)).collect();
            for (slope, edges) in self.edges.iter_mut().enumerate() {
                *edges = parts.iter().map(|part| part.0[slope]).sum();
            }
            self.smooth(&logs);
            let by_class = std::array::from_fn(|k| parts.iter().map(|part| part.1[k]).sum());
            self.share_out(by_class, classes);
        }
        Ok(())
    }

    /// `log_factor` is what the degrees of the pair's ends add.
    pub fn log_odds(&self, test: Evidence, log_factor: f64) -> f64 {
        if self.slopes.is_empty() {
            let passes = test.z.abs() >= self.floors[0];
            return if passes { test.z * test.z / 2.0 } else { f64::NEG_INFINITY };
        }
        let of = |test: Evidence| {
            let likelihoods = self.likelihoods(&test);
            let mixture: f64 = self.weights(&likelihoods).sum();
            (mixture / self.non_edges[test.class]).ln() - likelihoods.log_null + log_factor
        };
        // However dense its class, a pair that shows nothing at all is no edge.
        let prior = (self.edges.iter().sum::<f64>() / self.non_edges[test.class]).ln() + log_factor;
        let most = MOST_ODDS_AT_ZERO.ln();
        let excess = if prior > most { of(Evidence { z: 0.0, ..test }) - most } else { 0.0 };
        of(test) - excess.max(0.0)
    }

    pub fn effect(&self, test: Evidence) -> Effect {
        let (likelihoods, estimate) = (self.likelihoods(&test), test.sign() * test.z * test.error);
        let mut sums = [1e-300, 0.0, 0.0];
        for (weight, slope) in zip(self.weights(&likelihoods), &self.slopes[likelihoods.first..]) {
            let spread = (GRID_SPREAD * slope).powi(2);
            let trust = spread / (spread + test.error * test.error);
            let (mean, variance) = (slope + trust * (estimate - slope), spread * (1.0 - trust));
            zip(&mut sums, [1.0, mean, mean * mean + variance]).for_each(|(s, x)| *s += weight * x);
        }
        let mean = sums[1] / sums[0];
        Effect { mean: test.sign() * mean, variance: (sums[2] / sums[0] - mean * mean).max(0.0) }
    }

    /// From the expected edges of each class.
    fn share_out(&mut self, edges: [f64; LEVELS], classes: &[Class; LEVELS]) {
        let used = classes.iter().filter(|class| class.pairs > 0.0).count() as f64;
        let total = edges.iter().sum::<f64>() + used * INITIAL_EDGES;
        for (non_edges, (edges, class)) in zip(&mut self.non_edges, zip(edges, classes)) {
            let rest = (class.pairs - edges).max(0.0) + INITIAL_NON_EDGES;
            *non_edges = rest * total / (edges + INITIAL_EDGES);
        }
    }

    /// Moves the edges towards a log-normal law of their sizes, the further the fewer they are. Two
    /// edges of either sign, and a spread of their `logs`, are counted beside them.
    fn smooth(&mut self, logs: &[f64]) {
        let total = self.edges.iter().sum::<f64>() + 1e-300;
        let centre = dot(&self.edges, logs) / total;
        let squares: f64 =
            zip(&self.edges, logs).map(|(edges, log)| edges * (log - centre).powi(2)).sum();
        let (variance, half) = ((squares + LOG_SQUARES) / (total + 2.0), logs.len() / 2);
        let positive = (self.edges[..half].iter().sum::<f64>() + 1.0) / (total + 2.0);
        let density = |log: &f64| (-(log - centre).powi(2) / (2.0 * variance)).exp();
        let sizes = Vec::from_iter(logs[..half].iter().map(density));
        let negatives = sizes.iter().rev().map(|size| size * (1.0 - positive));
        let law = Vec::from_iter(sizes.iter().map(|size| size * positive).chain(negatives));
        let (kept, scale) = (total / (total + SMOOTH_EDGES), total / law.iter().sum::<f64>());
        zip(&mut self.edges, law)
            .for_each(|(own, law)| *own += (1.0 - kept) * (scale * law - *own));
    }

    fn likelihoods(&self, test: &Evidence) -> Likelihoods {
        let (z, error, class) = (test.sign() * test.z, test.error, test.class);
        let floor = self.floors[class];
        let standardise = |slope: &f64| {
            let signal = slope / error;
            (signal, (1.0 + (GRID_SPREAD * signal).powi(2)).sqrt())
        };
        let residual = |slope: &f64| {
            let (signal, spread) = standardise(slope);
            (z - signal) / spread
        };
        // The grid is cut where the likelihood is negligible, but one slope always stays. Far slopes
        // of the other sign are no further off than one over their spread, and must not come back.
        let is_past = |slope: &f64, side: f64| {
            side * residual(slope) > NEGLIGIBLE_Z || (side * z > NEGLIGIBLE_Z && slope * z < 0.0)
        };
        let first = self.slopes.partition_point(|slope| is_past(slope, -1.0));
        let first = first.min(self.slopes.len() - 1);
        let end = self.slopes.partition_point(|slope| !is_past(slope, 1.0));
        let slopes = &self.slopes[first..end.max(first + 1)];
        let standardised = Vec::from_iter(slopes.iter().map(standardise));
        let square = |&(signal, spread): &(f64, f64)| ((z - signal) / spread).powi(2);
        let closest = standardised.iter().map(square).fold(f64::MAX, f64::min);
        let at_slope = |own @ &(signal, spread): &(f64, f64)| {
            let likelihood = (((closest - square(own)) / 2.0) as f32).exp() / spread as f32;
            let is_sure = floor == 0.0 || signal.abs() > floor + NEGLIGIBLE_Z;
            let seen = if is_sure { 1.0 } else { upper_tail((floor - signal.abs()) / spread) };
            [likelihood, (1.0 / seen).min(1.0 + MOST_UNSEEN) as f32]
        };
        let (at_slopes, log_null) =
            (standardised.iter().map(at_slope).collect(), (closest - z * z) / 2.0);
        Likelihoods { class, first, at_slopes, log_null, null: log_null.exp() }
    }

    /// Each slope's likelihood times its expected edges, less the pair's own share of those:
    /// otherwise the largest z in pure noise would vouch for itself.
    fn weights<'a>(&'a self, test: &'a Likelihoods) -> impl Iterator<Item = f64> + 'a {
        let slopes = zip(&self.edges[test.first..], &test.at_slopes);
        let mixture: f64 = slopes.clone().map(|(edges, at)| edges * f64::from(at[0])).sum();
        let share = 1.0 / (mixture + self.non_edges[test.class] * test.null + 1e-300);
        let initial = INITIAL_EDGES / self.slopes.len() as f64;
        slopes.map(move |(edges, at)| {
            let [likelihood, stands_for] = at.map(f64::from);
            (edges * (1.0 - share * likelihood * stands_for).max(0.0) + initial) * likelihood
        })
    }

    /// By slope and by class, from tests that each come with their number.
    fn expected_edges(&self, tests: &[(Likelihoods, f64)]) -> (Vec<f64>, [f64; LEVELS]) {
        let (mut by_slope, mut by_class) = (vec![0.0; self.slopes.len()], [0.0; LEVELS]);
        let mut weights = Vec::new();
        for (test, count) in tests {
            weights.clear();
            weights.extend(self.weights(test));
            let share =
                count / (weights.iter().sum::<f64>() + self.non_edges[test.class] * test.null);
            zip(&mut weights, &test.at_slopes)
                .for_each(|(own, at)| *own *= share * f64::from(at[1]));
            zip(&mut by_slope[test.first..], &weights).for_each(|(sum, edges)| *sum += edges);
            by_class[test.class] += weights.iter().sum::<f64>();
        }
        (by_slope, by_class)
    }
}

/// The slopes that the tests can tell from zero.
fn grid(tests: &[Evidence], floors: &[f64; LEVELS]) -> Vec<f64> {
    let mut least = tests.iter().fold(1.0, |least, test| test.error.min(least)) * LEAST_SIGNAL;
    let complete = tests.iter().filter(|test| floors[test.class] == 0.0);
    let mut errors = Vec::from_iter(complete.map(|test| test.error));
    if let Some(middle) = errors.len().checked_sub(1).map(|last| last / 2) {
        least =
            least.min(*errors.select_nth_unstable_by(middle, f64::total_cmp).1 * LEAST_COMPLETE);
    }
    let sizes = std::iter::successors(Some(LARGEST_SLOPE), |slope| Some(slope / GRID_STEP));
    let sizes = Vec::from_iter(sizes.take_while(|&slope| slope > least));
    sizes.iter().copied().chain(sizes.iter().rev().map(|size| -size)).collect()
}

/// Tests that are nearly alike as one, with their number. Those that set their own sign say nothing
/// of signs, so they are shared out as the other clear ones are.
fn grouped(tests: Vec<Evidence>, floor: f64) -> Vec<(Evidence, f64)> {
    let clear = || tests.iter().filter(|test| !test.sets_sign && test.z.abs() >= floor);
    let positive = clear().filter(|test| test.sign() * test.z > 0.0).count();
    let positive = (positive + 1) as f64 / (clear().count() + 2) as f64;
    let mut keyed = Vec::with_capacity(tests.len());
    for test in tests {
        let mut add = |z: f64, count: f64| {
            let steps = [z, test.error.ln()].map(|own| (own / GROUP_WIDTH).round() as i64);
            keyed.push(((test.class, steps), [count, count * z, count * test.error]));
        };
        if test.sets_sign {
            add(test.z.abs(), positive);
            add(-test.z.abs(), 1.0 - positive);
        } else {
            add(test.sign() * test.z, 1.0);
        }
    }
    keyed.sort_unstable_by_key(|own| own.0);
    let merge = |group: &[((usize, _), [f64; 3])]| {
        let [count, z, error] = [0, 1, 2].map(|k| group.iter().map(|own| own.1[k]).sum::<f64>());
        let class = group[0].0.0;
        (Evidence { z: z / count, error: error / count, class, ..Evidence::default() }, count)
    };
    keyed.chunk_by(|a, b| a.0 == b.0).map(merge).collect()
}

/// The z that noise exceeds in any of this many pairs with a chance of [`FAMILY_WISE`].
pub fn cautious_z(pairs: f64) -> f64 {
    two_sided_quantile(FAMILY_WISE / pairs)
}

/// Whether more pairs lie around the end of the noise than chance would put there, or in a complete
/// class anywhere short of that.
fn has_weak_edges(tests: &[Evidence], floor: f64, classes: &[Class; LEVELS]) -> bool {
    let pairs: f64 = classes.iter().map(|class| class.pairs).sum();
    let end = cautious_z(pairs) + 1.0;
    let is_excess = |found: usize, expected: f64| {
        found as f64 > (expected + 3.0 * expected.sqrt() + 1.0).max(LEAST_EXCESS * expected)
    };
    let border = two_sided_quantile(NOISE_PAIRS / pairs).max(floor)..end;
    let found = tests.iter().filter(|test| border.contains(&test.z.abs())).count();
    let complete = tests.iter().filter(|test| classes[test.class].is_complete());
    let weak = Vec::from_iter(complete.map(|test| test.z.abs()).filter(|&z| z < end));
    let passes = |&least: &f64| {
        let found = weak.iter().filter(|&&z| z > least).count();
        is_excess(found, 2.0 * upper_tail(least) * weak.len() as f64)
    };
    is_excess(found, 2.0 * upper_tail(border.start) * pairs) || WEAK_BORDERS.iter().any(passes)
}

fn upper_tail(z: f64) -> f64 {
    libm::erfc(z / SQRT_2) / 2.0
}

/// The z that a standard normal exceeds in size with this chance.
pub fn two_sided_quantile(chance: f64) -> f64 {
    SQRT_2 * erfc_inv(chance.min(1.0))
}
