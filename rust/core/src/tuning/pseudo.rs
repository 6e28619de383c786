//! The joint pseudo-likelihood.

/// Where `PseudoLikelihood` stops, in standard errors of a parameter: far below notice.
pub const TOLERANCE: f64 = 1e-4;
/// Real tables take under a hundred steps, and those with one-hot groups under a thousand.
pub const MAX_STEPS: usize = 2000;
/// While the ridge is being chosen, a tenth of a standard error changes it by under a hundredth.
pub const ROUGH_TOLERANCE: f64 = 0.1;
/// After so many steps the curvatures are near enough to their final values to centre on.
pub const FIRST_STEPS: usize = 6;
/// One such fit may take one in so many of all steps.
pub const ROUGH_SHARE: usize = 8;
/// MacKay's iteration usually settles in three or four rounds.
pub const MAX_RIDGES: usize = 12;
/// It counts one coupling of this size beside the fitted ones, so that the ridge stays finite on
/// independent variables.
pub const PRIOR_COUPLING: f64 = 0.1;
/// Keeps parameters finite under separation when no ridge is asked for.
pub const LEAST_RIDGE: f64 = 1e-4;
/// The pull of each intercept towards its variable's own log odds, to the same end.
pub const ANCHOR: f64 = 1e-4;
/// A floor of a tenth of a row keeps steps short where a variable is all but determined.
pub const LEAST_CURVATURE: f64 = 0.1;
/// Standard errors take degree³ operations for each variable: seconds on a complete graph this wide.
const MAX_DEGREE_FOR_ERRORS: f64 = 400.0;

/// Whether those of variables with these degrees take no longer.
pub fn affords_errors(degrees: impl Iterator<Item = usize>) -> bool {
    degrees.map(|degree| (degree as f64).powi(3)).sum::<f64>() <= MAX_DEGREE_FOR_ERRORS.powi(4)
}
