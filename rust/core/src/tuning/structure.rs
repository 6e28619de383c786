//! The learners that regress.

/// The search of `SparseIsing`.
pub mod sparse {
    /// The ridge on slopes of the log odds in every test: a standard normal prior on J.
    pub const RIDGE: f64 = 1.0 / 16.0;
    /// The most correlated partners of each variable, with which the search starts.
    pub const FIRST_PARTNERS: usize = 12;
    /// How many pairs of each variable may pass a scan by chance. That keeps the tests linear in n.
    pub const CHANCE_PASSES: f64 = 5.0;
    /// Pairs this far past the floor of a scan are not lost to its rounding.
    pub const SCAN_SLACK: f64 = 0.4;
    /// Below this z, the prior could not tell weak edges from noise even in a small table.
    pub const LEAST_Z: f64 = 2.4;
    /// A pair whose z falls below this is no longer tested, until a scan nominates it again.
    pub const FORGOTTEN: f64 = 1.5;
    /// Up to so many variables, every pair gets a probability.
    pub const FEW_VARIABLES: usize = 200;
    /// Below this z, a likelihood ratio is too small to tell the standard error.
    pub const LEAST_RATIO_Z: f64 = 1.0;
    /// Rounds of scanning and learning the prior. Most tables settle in five.
    pub const MAX_EPOCHS: usize = 12;
    /// A pair that has been added this often is not added again, so the search ends.
    pub const MAX_ADDITIONS: u8 = 3;
    /// A variable with more neighbours is not regressed on them, which would take degree³
    /// operations. The other end of each pair decides.
    pub const MAX_REGRESSED: usize = 200;
    /// Two neighbours whose slopes' estimates are more correlated can stand in for each other, so
    /// one round does not drop both.
    pub const COLLINEAR: f64 = 0.25;

    /// A pair moves only if it would with a z this much nearer to where it is. Toss-ups hardly
    /// change other tests, but would keep pushing each other across the line, at two refits a move.
    /// An edge with a proxy gets half of it, since both must not be dropped at the end.
    pub const HYSTERESIS: f64 = 0.4;
    /// The first priors soon change, so under them the search goes on only until this share of
    /// its moves is left.
    pub const ROUGH_EPOCHS: usize = 2;
    pub const ROUGH_CLIMB: f64 = 0.3;

    /// Among dozens of neighbours, a weak edge changes no other test. So in a dense graph, the last
    /// few moves below this z are left to the final probabilities.
    pub const WEAK_MOVE: f64 = 3.5;

    pub fn negligible_moves(edges: usize, variables: usize) -> usize {
        if edges > 12 * variables { edges / 40 } else { 0 }
    }

    /// Each test assumes that nothing else changes, so a variable takes part in only a few moves.
    pub fn moves_per_round(degree: usize) -> usize {
        2 + degree / 2
    }

    /// With less variance, or less than four times this share of it unexplained, a variable's
    /// discriminant overshoots its slopes.
    pub const LEAST_DISCRIMINANT: f64 = 0.06;
    /// A new slope starts no steeper than this: past it, curvature is too flat to lead back.
    pub const STEEPEST_START: f64 = 3.0;
    /// The nats that a fit may leave to its last, unchecked step. The tests allow for the rest.
    pub const FIT_TOLERANCE: f64 = 0.1;
    /// And those that it may leave to a step which the tests then check.
    pub const ONE_STEP: f64 = 10.0;
    /// Slopes whose squares sum to less than this came or went without moving the others much.
    pub const SMALL_CHANGE: f64 = 0.5;
    /// Tests allow for a remaining step to first order. That leaves out of all z together at most
    /// half its longest move times its length in standard errors, and this bounds that product.
    pub const SMALL_STEP: f64 = 0.3;
    /// The share of a likelihood ratio that a refit may leave to its last step.
    pub const REDUCED_FIT_TOLERANCE: f64 = 0.02;
    /// Three derivatives give the z of an edge's likelihood ratio to within about 0.2, if its slope
    /// is at most this steep and the other features leave this share of its variance.
    pub const GENTLE_SLOPE: f64 = 2.0;
    pub const LEAST_TOLERANCE: f64 = 0.1;
    /// Other edges are refitted, unless that approximate ratio is past this: z = 6.
    pub const BEYOND_DOUBT: f64 = 36.0;

    /// Draws of missing cells that ignore an edge lend pairs two steps apart a small share of its
    /// z-score. Below this z, that is lost in their noise. It rises, since on dense tables each draw
    /// swaps some edges for others that are as good.
    pub fn strong(epoch: usize) -> f64 {
        4.0 * 1.6f64.powi(epoch.max(1) as i32)
    }

    /// The most steps of EM between two scans. Further ones would only refine a wrong graph.
    pub const EM_STEPS: usize = 4;
    /// A pair whose rows hold less than this share of the information that their number promises
    /// has gaps that depend on its values. Rare cells alone can halve it.
    pub const SELECTIVE: f64 = 0.4;
    /// The least share of a pair's information that counts as observed, which keeps its slope finite.
    pub const LEAST_OBSERVED: f64 = 1e-3;

    /// A scan divides by a partner's whole variance, and its test only by the share that the
    /// target's neighbours leave open. That is about as small as the share they leave of the target.
    pub fn least_tolerance(explained: f64) -> f64 {
        (1.5 * (1.0 - explained)).min(1.0)
    }

    /// Where both ends of a pair are all but determined, as on a cold lattice, a test rests on a few
    /// coincidences and on which variables stand in for missing neighbours. The product of their
    /// explained shares to this power measures that: 0.7 at 96% each, and under 0.02 at 60%.
    pub const COLLINEARITY_POWER: i32 = 4;

    /// The tail of such tests is as heavy as that of a wider normal law.
    pub fn null_variance(collinearity: f64) -> f64 {
        1.0 + 0.75 * collinearity
    }

    /// And an edge's log odds are so many times too high, since they take the rest of the graph as
    /// given. Both are calibrated on cold lattices, spin glasses and regular graphs.
    pub fn overconfidence(collinearity: f64) -> f64 {
        1.0 + 4.0 * collinearity
    }

    /// The new partners that one scan may nominate for a variable, on top of its degree.
    pub const NOMINATIONS: usize = 16;
    /// Residuals are rounded to so many bit planes: four keep 99% of a normal variable's variance.
    pub const PLANES: usize = 4;
    /// A scan of more bit products than this per plane would outlast the rest of the fit. It looks
    /// at each pair from one end only, and with two planes, which keep 88%.
    pub const LARGE_SCAN: f64 = 2e10;
    pub const PLANES_IF_LARGE: usize = 2;
    /// So does one for pairs past this z, where residuals are by row and dear to round. It is only
    /// for a start, and later scans find what it misses.
    pub const COARSE_SCAN: f64 = 3.6;
    /// Lloyd's method has all but settled after so many rounds, with only two levels to place.
    pub const LLOYD_ROUNDS: usize = 3;
    /// The columns that stay in the second-level cache while several panels pass over them.
    pub const SCAN_BAND: usize = 384;
    /// Fewer pairs are weighed sooner than they are handed to another thread.
    pub const PAIRS_PER_TASK: usize = 256;
    /// Fewer variables are tested sooner than they are sent to a cluster.
    pub const LEAST_TASK: usize = 256;
}

/// The prior that `SparseIsing` learns.
pub mod prior {
    /// The chance of any false edge before a prior is learned, as `CMIT` has by default.
    pub const FAMILY_WISE: f64 = 0.01;
    /// The ratio between neighbouring slopes of the grid, and each one's relative spread: half the
    /// gap, so that together they cover all slopes.
    pub const GRID_STEP: f64 = 1.2;
    pub const GRID_SPREAD: f64 = 0.1;
    /// The grid runs from J = 4 down to this many of the least standard error. Weaker edges look
    /// like noise.
    pub const LARGEST_SLOPE: f64 = 16.0;
    pub const LEAST_SIGNAL: f64 = 2.0;
    /// Where all pairs of a class are tested, their number shows edges down to this share of their
    /// median error.
    pub const LEAST_COMPLETE: f64 = 0.4;
    /// The edges expected before any are seen: Jeffreys's half.
    pub const INITIAL_EDGES: f64 = 0.5;
    /// A pair that is seen stands for at most this many edges like it that fell short of the floor.
    /// More would let a few tests of noise vouch for a mass of weak edges.
    pub const MOST_UNSEEN: f64 = 3.0;
    /// Stopping this early keeps the mixture smooth.
    pub const EM_ITERATIONS: usize = 30;
    pub const REFINING_ITERATIONS: usize = 8;
    /// Tests whose z and log error agree to within this are learned from as one.
    pub const GROUP_WIDTH: f64 = 0.15;
    /// The log-normal law of the sizes counts as so many edges. Its variance has this sum of squares
    /// from two more: a factor of 1.6 either way.
    pub const SMOOTH_EDGES: f64 = 20.0;
    pub const LOG_SQUARES: f64 = 0.5;
    /// The pairs that each class is taken to have beside its own, and that are no edges.
    pub const INITIAL_NON_EDGES: f64 = 2.0;
    /// No data can tell a very weak edge from none, so a prior could call every pair of a real table
    /// an edge. These are the most odds that it may give a pair with z = 0.
    pub const MOST_ODDS_AT_ZERO: f64 = 0.25;
    /// A complete class has weak edges if more of its z pass one of these than chance would bring,
    /// and so many times as many. A null that is slightly too wide does not get there.
    pub const WEAK_BORDERS: [f64; 3] = [1.0, 1.5, 2.0];
    pub const LEAST_EXCESS: f64 = 1.3;
    /// A normal density this far out is 4e-5 of its peak.
    pub const NEGLIGIBLE_Z: f64 = 4.5;
    /// The end of the noise is the z that so many pairs exceed by chance.
    pub const NOISE_PAIRS: f64 = 3.0;
    /// The smooth law of degrees counts as so many variables against the observed degrees, which
    /// change its factor by at most so much. Both keep one hub from vouching for itself.
    pub const SMOOTH_LAW_WEIGHT: f64 = 20.0;
    pub const MOST_CHANGE: f64 = 3.0;

    // Classes of pairs.

    /// A class has odds of its own past this deviance: z = 5. Selection alone takes a few edges from
    /// those with common neighbours, and a prior that followed it would take more.
    pub const CLASS_DEVIANCE: f64 = 25.0;
    /// All pairs of a class are tested if they are so few, or so few for each of its edges.
    pub const FEW_PAIRS: f64 = 1000.0;
    pub const PAIRS_PER_EDGE: f64 = 10.0;
    /// Paths of three edges are counted up to so many for each variable: a degree of about eight.
    pub const PATHS_PER_NODE: usize = 300;
    /// Each task needs a counter for every variable, so it takes many.
    pub const NODES_PER_TASK: usize = 1024;
}

/// The hidden factors of `SparseIsing`.
pub mod factors {
    /// Subspace iteration ends once the last component gains less than this share in a round. A
    /// factor that stands out from the graph's own components takes under ten.
    pub const LEAST_GROWTH: f64 = 0.005;
    pub const MOST_ITERATIONS: usize = 40;
    /// Columns with equal counts get unrelated starts if their covariances with the rows' sums differ
    /// by one over this, which is far above rounding.
    pub const START_FREQUENCY: f64 = 100.0;
    /// A score with less than this share of all scores' variance is rounding.
    pub const DEGENERATE: f64 = 1e-10;
    /// Factors are refined up to so many times before the first edge is added, and then before each
    /// scan up to the last round. Each move has every pair tested anew.
    pub const FIRST_ROUNDS: usize = 8;
    pub const LAST_ROUND: usize = 2;
    /// They stay once their mean squared distance from the slopes is this small, in standard errors.
    pub const SETTLED: f64 = 0.3;

    /// The shares of the rows below the knots of a curve. The outer ones follow a long tail.
    pub const QUANTILES: [f64; KNOTS] = [0.05, 0.2, 0.4, 0.6, 0.8, 0.95];
    pub const KNOTS: usize = 6;
    /// So many variables tell a curve well enough.
    pub const CURVE_VARIABLES: usize = 256;
    /// This share of the curvature holds the directions of a curve that single precision cannot tell.
    pub const CURVE_DAMPING: f64 = 1e-6;

    /// The nats that a bend must gain in the regressions of so many variables. Chance gives six,
    /// and a misfit of less than one for each variable changes no test.
    pub fn least_bending(variables: usize) -> f64 {
        30.0 + variables as f64
    }

    /// The eigenvalues that are looked at, and the rounds that bring those of noise within a fifth.
    pub const SPECTRUM: usize = 8;
    pub const SPECTRUM_ROUNDS: usize = 6;
    /// The count starts at the last eigenvalue that is so many times the next.
    pub const SPECTRAL_GAP: f64 = 1.5;

    /// The deviance that a normal factor would gain with no graph to compete with, from its eigenvalue
    /// over the mean of the later ones, which may be a fifth too low.
    pub fn most_gain(ratio: f64, rows: f64) -> f64 {
        let ratio = (1.25 * ratio).max(1.0);
        rows * (ratio - 1.0 - libm::log(ratio))
    }

    /// In the units of the code length, and beside its place in the graph.
    pub const COUPLING_COST: f64 = 3.0;
    /// Factors are cliques if as many couplings as cost the same carry this share of their squares,
    /// among those of so many variables.
    pub const LOCAL: f64 = 0.9;
    pub const LOCAL_VARIABLES: usize = 256;

    /// With more, the low-rank couplings alone would have over half as many parameters as there are
    /// pairs. And each is a column of every regression.
    pub fn most_factors(variables: usize) -> usize {
        (variables / 4).min(32)
    }

    /// Twice the nats that it takes to state which pairs are edges, their couplings, and the loadings.
    /// Ten more of those for each factor keep one from standing in for the weak edges of a dense
    /// questionnaire, which a rough graph lacks.
    pub fn code_length(edges: f64, pairs: f64, [variables, factors]: [usize; 2]) -> f64 {
        let part = |count: f64| if count > 0.0 { count * libm::log(pairs / count) } else { 0.0 };
        2.0 * (part(edges) + part(pairs - edges))
            + COUPLING_COST * edges
            + (4 * (variables + 10) * factors) as f64
    }
}

/// The posterior means of `SparseIsing`.
pub mod posterior {
    /// An edge with a larger z would have been selected whatever its noise.
    pub const BEYOND_SELECTION: f64 = 6.0;
    /// A steeper slope rests on a nearly empty cell. Its likelihood is far from normal, and the
    /// common ridge holds it.
    pub const STEEP: f64 = 2.5;
    /// Shrinkage leaves an edge at least this share of its estimate.
    pub const LEAST_KEPT: f64 = 0.25;
    /// A prior that is so many times as precise as the data, or less precise, settles the matter.
    pub const MOST_RATIO: f64 = 1e4;
    /// In squared standard errors for each variable: omitted pairs with less move no other mean.
    pub const LEAST_OMITTED: f64 = 0.3;
    /// Nor does one whose mean is under so many standard errors.
    pub const LEAST_SIGNAL: f64 = 0.05;

    /// The least prior precision of J, as in the tests.
    pub const RIDGE: f64 = 1.0;
    /// Of each fit: a tolerance in standard errors, and the most steps.
    pub const EFFORT: (f64, usize) = (0.05, 6);
    /// The share of the way that a mean goes in one round. All of it can oscillate.
    pub const STEP: f64 = 0.7;

    /// The first undoes what was counted twice. On a large table, more would outlast the search.
    pub fn rounds(rows: usize, pairs: usize) -> usize {
        (1e7 / (rows as f64 * pairs as f64)).clamp(1.0, 4.0) as usize
    }
}

/// The path of `NodewiseLasso`.
pub mod lasso {
    /// The levels of one stride. The penalty falls by a third, which one Newton step can follow.
    pub const STRIDE: usize = 4;
    /// Where noise enters, the features double in about three levels, so an overshoot is dear.
    pub const STRIDE_IN_NOISE: usize = 2;
    /// In nats: enough to compare levels, and then for the level that is chosen.
    pub const PATH_TOLERANCE: f64 = 1e-2;
    pub const FINAL_TOLERANCE: f64 = 1e-7;
    /// The deviance of such a rough solve is off to first order, since the penalty pulls on it.
    pub const DEVIANCE_ERROR: f64 = 0.3;
    /// A slope whose square times its curvature is below this may be zero in an exact solve: a
    /// path's last step leaves about a tenth of its tolerance.
    pub const DOUBTFUL_COST: f64 = 0.2 * PATH_TOLERANCE;
    /// Each feature costs this much more, so that the sparser of two levels wins where glmnet could
    /// not tell their criteria apart.
    pub const TIE: f64 = 1e-3;
    /// Once only noise enters, a path ends where the criterion is so many features' price above its
    /// best. Each further feature raises it, on average.
    pub const HOPELESS_PRICES: f64 = 5.0;
}

/// `InteractionScreening`.
pub mod screening {
    /// In nats. That matches the authors' own estimates to seven digits.
    pub const TOLERANCE: f64 = 1e-10;
    /// The same for the relative change in logRISE's penalty.
    pub const LEVEL_TOLERANCE: f64 = 1e-8;
    /// That penalty settles within ten rounds, unless the rows are separable.
    pub const MAX_RESCALINGS: usize = 100;
    /// Keeps slopes finite under separation when the strength is zero.
    pub const RIDGE: f64 = 1e-5;
}
