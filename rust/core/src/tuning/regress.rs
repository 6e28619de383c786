//! Regressions and their solvers.

// Layouts. Costs are in processor cycles, measured with AVX-512.

/// Past this, a joint type has more patterns than most tables have distinct rows.
pub const MAX_JOINT_FEATURES: usize = 8;

/// Counting a joint type takes 2^(features + 1) popcounts in each of so many passes over the blocks
/// of 512 rows. Columns take some cycles for each set bit of a feature, and more to set up.
pub fn joint_type_wins(features: usize, rows: usize, passes: f64, density: f64) -> bool {
    passes * (rows.div_ceil(512) << (features + 1)) as f64 <= 4.0 * density * rows as f64 + 300.0
}

/// A column's list takes two cycles for each of its `ones`, and its masks one for sixteen rows.
pub fn list_beats_mask(ones: usize, rows: usize) -> bool {
    2 * ones < rows / 16
}

/// A sixteenth of a pass over the row lists, against three products with a regression's own
/// columns, each given by its number of ones. The lists' rows, bits and columns take 18, 4 and 40.
pub fn row_lists_win(own: impl Iterator<Item = usize>, [rows, columns, ones]: [usize; 3]) -> bool {
    let product: usize = own.map(|ones| (2 * ones).min(rows / 16)).sum();
    (18 * rows + 4 * ones + 40 * columns) / 16 < 3 * product
}

/// Rows with so few set bits may well repeat, and visiting those bits is quicker than popcounts.
pub fn is_sparse(row_length: f64, variables: usize) -> bool {
    row_length <= f64::max(64.0, variables as f64 / 16.0)
}

/// A covariate's products with a column take a pass over its masks, and those of sixteen take about
/// as long on its list as so many passes.
pub const FEW_COVARIATES: usize = 4;

// Precision.

/// The relative error of a sum in double precision, with a margin.
pub const DOUBLE_ROUNDING: f64 = 1e-13;
/// The same for single precision in bands of rows.
pub const SINGLE_ROUNDING: f64 = 2e-7;
/// The rows of a band. Its error grows with their root, and the cost of emptying it falls.
pub const SINGLE_PRECISION_BAND: usize = 1 << 11;
/// So many times the rounding is added to a Hessian's diagonal, which keeps it positive definite
/// where features are collinear.
pub const DAMPING: f64 = 30.0;
/// Keeps an intercept finite where features separate the rows, and is otherwise beyond notice.
pub const INTERCEPT_RIDGE: f64 = 1e-6;

// Covariates.

/// On the log odds of a level, or of a covariate's standard deviation: a normal prior of width seven.
/// That holds one which separates the rows. A narrower one would leave the shared part of many small
/// levels to the edges.
pub const COVARIATE_RIDGE: f64 = 0.02;
/// A covariate with less than this share of its spread to itself is a mixture of others, rounded
/// to single precision at worst.
pub const ALIASED: f64 = 1e-6;
/// Least squares can explain all of a variable that a logistic curve leaves some of.
pub const LEAST_UNEXPLAINED: f64 = 0.05;
/// The last step of the levels is taken on trust, if that is off by less than this in squared
/// standard errors. Those whose rows are all alike gain under a unit of log odds in each step.
pub const LEVEL_TOLERANCE: f64 = 1e-9;
pub const MAX_LEVEL_STEPS: usize = 60;

// Steps.

/// No coefficient moves further in one step: odds that change 50-fold leave no model valid.
pub const LONGEST_STEP: f64 = 4.0;
/// Rounding hides whatever so small a share of a step gains.
pub const SHORTEST_STEP: f64 = 1e-12;
/// A secant whose curvature is off from the Hessian's by a larger factor shows mostly rounding.
pub const SECANT_RANGE: f64 = 4.0;
/// Within this move of a coefficient, a row's curvature changes by at most a factor of e.
pub const QUADRATIC_RANGE: f64 = 1.0;
/// Armijo's constant, at its textbook value.
pub const SUFFICIENT_DECREASE: f64 = 1e-4;
/// A step that leaves more than this share of the last one's gain calls for a new Hessian.
pub const QUICK_PROGRESS: f64 = 0.1;
/// Under separation each step gains about one unit of log odds, of which a ridge allows fifty.
pub const MAX_NEWTON_STEPS: usize = 200;
/// L-BFGS is as close as it can come once so many steps together gain no more than the rounding.
pub const STALLED_STEPS: usize = 200;
/// The steps that L-BFGS remembers. More cost memory for each edge, and save few passes.
pub const HISTORY: usize = 8;

// Lassos.

/// Coordinate descent ends at a sweep that gains this share of all its sweeps' gain. The next
/// Newton step makes up the rest.
pub const SWEEP_TOLERANCE: f64 = 1e-4;
pub const MAX_SWEEPS: usize = 300;
/// About as many sweeps as cost one direct solve on the support.
pub const SWEEPS_PER_SOLVE: usize = 10;
/// With no more variables than this, screening costs more than it saves.
pub const LEAST_WORKING_SET: usize = 20;
/// Nor does it pay once those outside are fewer than this share of those inside.
pub const LEAST_SCREENED: f64 = 0.5;
/// Variables whose gradient is this share of the penalty join the working set in advance.
pub const ENTRY_MARGIN: f64 = 0.9;
/// Those at this share are remembered, as the next penalty of a path may let them in.
pub const WATCH_MARGIN: f64 = 0.5;
/// A level that is this far above all that would enter needs no check of its own.
pub const QUIET_MARGIN: f64 = 0.8;
/// Smaller slopes are rounding, as between copies of a column.
pub const NEGLIGIBLE_SLOPE: f64 = 1e-8;

// The two ends of an edge.

/// Their scores see the same rows, so they are never taken to be less correlated than this.
pub const LEAST_SCORE_CORRELATION: f64 = 0.5;
/// Their covariance is rough, so least-squares weights are pulled this far towards equal ones.
pub const PULL_TO_EQUAL_SHARES: f64 = 0.02;
