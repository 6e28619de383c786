//! What one variable's regression on its neighbours says about its edges and its other pairs.

use crate::fit::Em;
use crate::graph::Edge;
use crate::prelude::*;
use crate::regress::newton::minimise;
use crate::regress::{
    Association, Cholesky, Evaluator, Formula, Logistic, Order, Penalty, Pooling, Regression, Ridge,
};
use crate::simd::{add_scaled, dot};
use crate::tuning::structure::sparse::*;

pub const PENALTY: Ridge = Ridge::new(RIDGE);

/// What one end says about a pair. The default says nothing.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct NodeTest {
    pub association: Association,
    /// Without the edge: the variance of its efficient score, the target's mean conditional
    /// variance, and the rows in use.
    information: f64,
    variance: f64,
    rows: f64,
    /// Where fields differ by row, the share of the rest of its variance that its neighbours leave.
    left: f64,
    /// For an edge, the neighbour that is most able to stand in for it.
    pub proxy: Option<u32>,
}

/// What the drawn cells of a completed table do to the tests of a pair.
#[derive(Debug, Clone, Copy)]
pub struct Draws {
    /// For each end: the share of its rows in which the other was drawn, and a draw's variance.
    pub gaps: [(f64, f64); 2],
    /// What is left of the observed share, where one end's gaps depend on the other.
    pub selection: f64,
    /// Of the model that drew them.
    pub slope: f64,
    /// One over the copies of each row.
    pub unit: f64,
}

impl Draws {
    pub fn of(em: &Em, [i, j]: Edge, tests: [NodeTest; 2]) -> Self {
        let of_end = |[own, other]: Edge| {
            (em.imputation.gap_share([own, other]), em.imputation.variances[other as usize])
        };
        let gaps = [[i, j], [j, i]].map(of_end);
        let is_notable = tests.iter().any(|test| test.association.z.abs() > LEAST_Z);
        let share = is_notable.then(|| em.observed_share([i, j])).flatten();
        let ratio = share.map(|share| share / ((1.0 - gaps[0].0) * (1.0 - gaps[1].0)));
        let selection = ratio.filter(|&ratio| ratio < SELECTIVE).unwrap_or(1.0);
        Self { gaps, selection, slope: em.slope([i, j]), unit: em.completed.unit() }
    }
}

impl NodeTest {
    pub fn pool([a, b]: [Self; 2]) -> Association {
        Self::blend(Self::pooling([a, b], a.rows.min(b.rows)), [a.association, b.association])
    }

    /// The standard error of the pair's slope, if that is near zero.
    pub fn error([a, b]: [Self; 2]) -> f64 {
        Self::pooling([a, b], a.rows.min(b.rows)).least_variance().sqrt()
    }

    /// The test of the cells that were seen. Drawn ones only repeat the slope that drew them, so
    /// their share of the information (Louis, 1982) is taken out of the estimate again.
    pub fn pool_observed(tests: [Self; 2], draws: Draws) -> Association {
        let most_gaps = draws.gaps[0].0.max(draws.gaps[1].0).max(f64::MIN_POSITIVE);
        let shares = [0, 1].map(|end| {
            let (Self { information, variance, rows, .. }, (gaps, noise)) =
                (tests[end], draws.gaps[end]);
            let share = 1.0 - gaps * (rows * variance * noise / information).min(1.0);
            (share * (1.0 - (1.0 - draws.selection) * gaps / most_gaps)).max(LEAST_OBSERVED)
        });
        let variances = shares.map(|share| share + (1.0 - share) * draws.unit);
        let observed = [0, 1].map(|end| {
            let (Association { z, slope }, share) = (tests[end].association, shares[end]);
            let precision =
                if z != 0.0 && slope != 0.0 { z / slope } else { tests[end].information.sqrt() };
            let own = slope - (1.0 - share) * draws.slope;
            Association { z: own * precision / variances[end].sqrt(), slope: own / share }
        });
        let pooling = Self::pooling(tests, (tests[0].rows * tests[1].rows).sqrt());
        Self::blend(pooling.with_draws(shares, variances), observed)
    }

    fn pooling([a, b]: [Self; 2], shared_rows: f64) -> Pooling {
        Pooling::new([a.information, b.information], [a.variance, b.variance], shared_rows)
            .with_common_causes([a.left, b.left])
    }

    fn blend(pooling: Pooling, [a, b]: [Association; 2]) -> Association {
        let weights = pooling.weights();
        let shares = [(weights[0] * a.z).abs() + 1e-100, (weights[1] * b.z).abs()];
        let size =
            (shares[0] * a.slope.abs() + shares[1] * b.slope.abs()) / (shares[0] + shares[1]);
        let z = weights[0] * a.z + weights[1] * b.z;
        Association { z, slope: size.copysign(z) }
    }
}

/// Takes a regression that was last evaluated near its optimum, with the scores of the partners
/// that are no neighbours. Also returns its formula at the optimum.
pub fn test_partners(
    evaluator: &mut Evaluator<Logistic>,
    regression: &mut Regression,
    (partners, left): (&[u32], f64),
) -> Result<(Vec<NodeTest>, Formula)> {
    let mut scores = std::mem::take(&mut regression.derivatives.scores);
    let (fit, formula) = (NodeFit::new(regression), regression.formula());
    let between = &regression.derivatives.between;
    let mut scores = zip(scores.chunks_exact_mut(formula.coefficients.len() + 2), between);
    // Past about 10¹² rows, single precision adds to the variance of a score.
    let noise = (1.0 + regression.rounding().powi(2) * fit.rows).sqrt();
    let test = |&partner: &u32| {
        evaluator.control.check()?;
        let mut test = match formula.features.iter().position(|&feature| feature == partner) {
            Some(place) => fit.edge_test(evaluator, formula.dense() + place)?,
            None => fit.score_test(scores.next().expect("it was tested")),
        };
        test.association.z /= noise;
        Ok(NodeTest { left, ..test })
    };
    let tests = partners.iter().map(test).collect::<Result<_>>()?;
    Ok((tests, Formula { coefficients: fit.coefficients, ..formula.clone() }))
}

struct NodeFit<'a> {
    regression: &'a Regression,
    factor: Cholesky,
    /// The Newton step that is left, which the tests allow for, and where it leads.
    step: Vec<f64>,
    coefficients: Vec<f64>,
    objective: f64,
    rows: f64,
}

impl<'a> NodeFit<'a> {
    fn new(regression: &'a Regression) -> Self {
        let (found, formula) = (&regression.derivatives, regression.formula());
        let (factor, descent) = (PENALTY.factor(regression), PENALTY.descent(regression));
        let (mut step, mut coefficients) = (descent.clone(), formula.coefficients.clone());
        factor.solve(&mut step);
        add_scaled(&mut coefficients, 1.0, &step);
        let objective = found.loss + PENALTY.value(formula) - dot(&step, &descent) / 2.0;
        Self { regression, factor, step, coefficients, objective, rows: found.totals.iter().sum() }
    }

    /// The likelihood-ratio test of a coefficient: from three derivatives, or else from a refit.
    fn edge_test(&self, evaluator: &mut Evaluator<Logistic>, k: usize) -> Result<NodeTest> {
        let (found, formula) = (&self.regression.derivatives, self.regression.formula());
        let (slope, covariances) = (self.coefficients[k], self.factor.inverse_row(k));
        let information = 1.0 / covariances[k];
        let spread = |k: usize| weighted_variance(found.curvatures[k], found.curvatures[0]);
        let others = zip(formula.dense().., &formula.features).filter(|&(other, _)| other != k);
        let likenesses =
            others.map(|(l, &v)| (covariances[l].powi(2) * information * spread(l), v));
        let proxy = likenesses.filter(|&(likeness, _)| likeness > COLLINEAR * COLLINEAR);
        let proxy = proxy.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, variable)| variable);

        let by_group = |sums: &[f64]| [sums[k], sums[0] - sums[k]];
        let (ratio, mut curvatures) =
            two_group_removal(slope, by_group(&found.curvatures), by_group(&found.thirds));
        let mut statistic = slope * slope * information * ratio;
        let is_regular = slope.abs() <= GENTLE_SLOPE && information >= LEAST_TOLERANCE * spread(k);
        // Among very many rows, the difference of two objectives is lost to their rounding.
        let is_resolved = self.regression.rounding() * self.objective < 1.0;
        if !is_regular && is_resolved && statistic <= BEYOND_DOUBT {
            let mut reduced = self.regression.clone();
            let start = reduced.coefficients_mut();
            start.copy_from_slice(&self.coefficients);
            add_scaled(start, -slope * information, &covariances);
            start[k] = 0.0;
            let problem = (&Ridge { pinned: Some(k), ..PENALTY }, Order::Curvatures);
            let tolerance =
                |objective: f64| REDUCED_FIT_TOLERANCE * (objective - self.objective).max(1.0);
            let without = minimise(evaluator, &mut reduced, problem, tolerance)?;
            statistic = 2.0 * (without.objective - self.objective);
            curvatures = by_group(&reduced.derivatives.curvatures);
        }
        let association = Association::of_statistic(statistic, slope);
        let (curvature, rows) = (curvatures[0] + curvatures[1], self.rows);
        let information = information * weighted_variance(curvatures[0], curvature) / spread(k);
        Ok(NodeTest {
            association,
            information,
            variance: curvature / rows,
            rows,
            left: 0.0,
            proxy,
        })
    }

    /// The test of a variable that is no neighbour, from its scores.
    ///
    /// The score of a rare variable is far from normal. So it is read as the excess in a 2 x 2
    /// table of the same variance and skew, whose likelihood ratio is close to that of a refit.
    fn score_test(&self, (ones, between): (&mut [f64], &f64)) -> NodeTest {
        let curvature = self.regression.derivatives.curvatures[0];
        let (square, rows) = (ones[2], self.rows);
        let (share, chance) = (square / curvature, mean_chance(square, ones[1]));
        let score = -(ones[0] + dot(&ones[2..], &self.step));
        let information = square - between - self.factor.whiten(&mut ones[2..]);
        let by_target = |share: f64| [share * (1.0 - chance), share * chance];
        let margins: [f64; 4] = bytemuck::must_cast([1.0 - share, share].map(by_target));
        if !(information > 1e-9 * square && margins.iter().all(|&margin| margin > 1e-300)) {
            return NodeTest::default();
        }
        let shrinking =
            if score > 0.0 { margins[1].min(margins[2]) } else { margins[0].min(margins[3]) };
        let total = (information / (margins[0] * margins[3])).max(score.abs() / shrinking);
        let excess = [score, -score, -score, score];
        let cells = [0, 1, 2, 3].map(|cell| (total * margins[cell] + excess[cell]).max(0.0));
        let association = Association::of_table(cells, RIDGE);
        NodeTest {
            association,
            information,
            variance: curvature / rows,
            rows,
            left: 0.0,
            proxy: None,
        }
    }
}

/// A feature's sum of squares about its mean, from the curvature of its rows and of all rows.
fn weighted_variance(own: f64, all: f64) -> f64 {
    own * (1.0 - own / all) + RIDGE
}

/// The chance p of +1 in some rows, weighted by curvature. The third derivative is 1 - 2p of that.
fn mean_chance(curvature: f64, third: f64) -> f64 {
    (0.5 - 0.5 * third / curvature).clamp(1e-6, 1.0 - 1e-6)
}

/// What it does to remove a slope, if the rows with its feature are all alike and so are the others.
/// Takes the two groups' sums of second and third derivatives. Returns the ratio of the
/// likelihood-ratio statistic to Wald's, and the new curvatures.
fn two_group_removal(slope: f64, curvatures: [f64; 2], thirds: [f64; 2]) -> (f64, [f64; 2]) {
    let share = curvatures[0] / (curvatures[0] + curvatures[1]);
    let shifts = [-slope * (1.0 - share), slope * share];
    let [own, other] = [0, 1].map(|group| {
        let (curvature, shift) = (curvatures[group].max(1e-12), shifts[group]);
        let (chance, rise) = (mean_chance(curvature, thirds[group]), shift.exp_m1());
        let loss = ((chance * rise).ln_1p() - chance * shift) / (chance * (1.0 - chance));
        [loss, shift * shift / 2.0, (1.0 + rise) / (1.0 + chance * rise).powi(2)]
            .map(|x| curvature * x)
    });
    ((own[0] + other[0]) / (own[1] + other[1] + 1e-300), [own[2], other[2]])
}
