use crate::tuning::regress::{LEAST_SCORE_CORRELATION, PULL_TO_EQUAL_SHARES};

/// How the regressions of an edge's two ends, which see the same rows, add up.
#[derive(Debug, Clone, Copy)]
pub struct Pooling {
    /// What each end knows about the slope: the variance of its efficient score.
    information: [f64; 2],
    covariance: f64,
}

impl Pooling {
    /// `variances` are the ends' mean conditional variances. The scores' covariance is the sum
    /// over the shared `rows` of the product of those variances, taken here as if unrelated.
    pub fn new(information: [f64; 2], variances: [f64; 2], rows: f64) -> Self {
        let information = information.map(|information| information.max(1e-12));
        let most = (information[0] * information[1]).sqrt();
        let covariance = rows * variances[0] * variances[1];
        Self { information, covariance: covariance.clamp(LEAST_SCORE_CORRELATION * most, most) }
    }

    /// Where covariates move both ends' variances, those are related. The scores then differ only
    /// by what each end's neighbours explain, and these are the shares that they leave.
    pub fn with_common_causes(self, left: [f64; 2]) -> Self {
        let least = (self.information[0] * self.information[1] * left[0] * left[1]).sqrt();
        Self { covariance: self.covariance.max(least), ..self }
    }

    /// Where only these `shares` of the ends' information are observed, and drawn cells raise their
    /// scores' variances to these shares. The noise of the draws is not common to the two ends.
    pub fn with_draws(self, shares: [f64; 2], variances: [f64; 2]) -> Self {
        let kept = [0, 1].map(|end| shares[end] / variances[end]);
        let information = [0, 1].map(|end| self.information[end] * shares[end] * kept[end]);
        let covariance = self.covariance * (shares[0] * shares[1]).sqrt() * kept[0] * kept[1];
        Self { information, covariance }
    }

    /// The variance of the slope that makes the two scores sum to zero.
    pub fn variance(&self) -> f64 {
        let total = self.information[0] + self.information[1];
        (total + 2.0 * self.covariance) / (total * total)
    }

    /// That of the blend with the [`weights`](Self::weights).
    pub fn least_variance(&self) -> f64 {
        let [a, b] = self.weights();
        (a * self.information[0].sqrt() + b * self.information[1].sqrt()).powi(-2)
    }

    /// The weights of the ends' z-scores in their most powerful blend, which has variance one.
    pub fn weights(&self) -> [f64; 2] {
        // Generalised least squares, pulled a little towards equal shares: the covariance is rough.
        let weight =
            |own: f64| ((own - self.covariance).max(0.0) + PULL_TO_EQUAL_SHARES * own) / own.sqrt();
        let [a, b] = self.information.map(weight);
        let correlation = self.covariance / (self.information[0] * self.information[1]).sqrt();
        let scale = (a * a + b * b + 2.0 * a * b * correlation).sqrt();
        [a / scale, b / scale]
    }
}
