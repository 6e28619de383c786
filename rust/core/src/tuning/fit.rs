//! Parameters on a graph. Costs are nanoseconds on one thread, from sizes and never from a clock.

/// The penalised likelihood.
pub mod likelihood {
    /// How far a moment may be from the data's: so many of its standard errors, and so many of its
    /// feature's standard deviations. The two add in squares.
    #[derive(Debug, Clone, Copy)]
    pub struct Tolerance {
        pub errors: f64,
        pub deviations: f64,
    }

    /// The worst of many moments may be off by so many times the tolerance.
    pub const OUTLIER: f64 = 6.0;
    /// The relative error allowed in a row's mean activity. Its measurement adds about a hundredth.
    pub const ACTIVITY: f64 = 0.025;
    /// So many standard errors of a measured likelihood are chance.
    pub const CHANCE: f64 = 2.0;
    /// The most edges per variable at which belief propagation is trusted.
    pub const SPARSE: usize = 4;
    /// Directions in which the optimum lies at infinity settle slowly; so many standard errors are
    /// beyond notice.
    pub const CLOSE_ENOUGH: f64 = 0.01;
    /// In rows: keeps finite the step of a feature that never occurs.
    pub const LEAST_CURVATURE: f64 = 0.1;
    /// Of the Hessian's diagonal: features that the data never tell apart may differ in the model.
    pub const HESSIAN_RIDGE: f64 = 0.01;
    /// An edge of a forest takes two or three Newton steps, and up to twenty with an empty cell.
    /// They end within so many nats.
    pub const FOREST_STEPS: usize = 40;
    pub const FOREST_TOLERANCE: f64 = 1e-3;

    /// The tolerance in standard errors, and the most steps. Digits that take long are not sought.
    pub fn finish(evaluation_cost: f64) -> (f64, usize) {
        (if evaluation_cost < 1e6 { 1e-5 } else { 1e-3 }, 3000)
    }

    /// Counting and factoring a guess at the whole Hessian saves about a hundred evaluations.
    pub fn hessian_pays(features: usize, blocks: usize, evaluation_cost: f64) -> bool {
        let features = features as f64;
        1e4 + features.powi(2) * (10.0 + blocks as f64 + features / 20.0) < 100.0 * evaluation_cost
    }
}

/// The maximum of the likelihood by sampling.
pub mod sampled {
    /// A proposal that only noise keeps from standing is measured up to so many times.
    pub const MEASUREMENTS: usize = 3;
    /// So many steps on annealed chains may follow one another.
    pub const SHIFTS: usize = 3;
    /// A mode that is too heavy by more nats than the first is past what reweighting can mend. One
    /// that is by more than the second was not in sight before.
    pub const EXCESS: f64 = 3.0;
    pub const FAR: f64 = 14.0;
    /// However large the model, a fit may take a few measurements and descents. This and the work
    /// below are in sweeps of one island.
    pub const LEAST_BUDGET: f64 = 5e3;

    /// The nats for each row by which a model may be less likely than an earlier one, given the
    /// `error` of that. A proposal must not be less likely than the forest, nor be in doubt of it
    /// because its chains are frozen.
    pub fn leeway(error: f64, is_proposal: bool, is_rough: bool) -> f64 {
        let chance = super::likelihood::CHANCE * error;
        match (is_proposal, is_rough) {
            (true, true) => -chance,
            (true, false) => chance,
            (false, _) => chance + 1.5,
        }
    }

    /// While nothing sound beats the forest, a fit may take so many times its budget, which is in
    /// nanoseconds: some seconds at least, since the forest can be far less likely.
    pub fn overtime(budget: f64) -> f64 {
        (2.5e10 / budget).clamp(6.0, 20.0)
    }

    /// The sweeps of a descent that only has to restore the means.
    pub fn short_run(granted: f64) -> usize {
        ((granted / 200.0) as usize).clamp(48, 128)
    }

    /// Those of one that is to sharpen the fit: a twelfth of the work at first, and then twice the
    /// last while enough is left.
    pub fn long_run(last: usize, granted: f64, left: f64) -> usize {
        let next = if left > 72.0 * last as f64 { 2 * last } else { last };
        next.max(((granted / 300.0) as usize).min(1024))
    }

    /// After the first, a measurement may take a small share of the work, or some 30 ms.
    pub fn measurement(granted: f64, island_sweep: f64) -> f64 {
        (granted / 25.0).min(8e7 / island_sweep)
    }

    /// A mode needs a chain and eight rows, or a hundredth of them, to keep its mass. Once the
    /// budget is `used` up it needs ever more, since a model with fewer modes is sooner confirmed.
    pub fn least_occupancy(rows: f64, used: f64) -> f64 {
        (8.0 / rows).clamp(5e-4, 0.01).max(0.005 * (used - 1.0).max(0.0))
    }
}

/// One measurement by annealing.
pub mod measurement {
    /// Modes that lie up to so many nats below the total are weighed, since a step can raise them.
    pub const DEPTH: f64 = 60.0;
    /// Averaging ends once its noise is this share of the discrepancy, or of the tolerance.
    pub const NOISE: f64 = 0.4;
    pub const FIRST_SWEEPS: usize = 16;
    /// Or, after so many sweeps, if twice as many leave this share of the noise. Then it stems from
    /// modes that no chain leaves, and takes more islands.
    pub const PATIENCE: usize = 64;
    pub const STALLED: f64 = 0.9;
    /// The work of later measurements grows by this factor while the noise is past `NOISY`.
    pub const NOISY: f64 = 0.65;
    pub const GROWTH: f64 = 2.5;
    /// The most by which it grows only because it is cheap.
    pub const MOST_GROWTH: f64 = 8.0;
    /// The error of the activity plus so many standard errors must be within so many tolerances:
    /// 4.5%.
    pub const DOUBT: f64 = 2.0;
    pub const SOUND: f64 = 1.8;
    /// With a larger error of log Z, later runs take finer steps, down to this stride.
    pub const ROUGH: f64 = 0.2;
    pub const FINEST_STRIDE: f64 = 0.1;

    /// With a larger error of log Z, a few islands decide all. It adds up over the edges.
    pub fn unsure(edges: usize) -> f64 {
        (edges as f64 / 1e4).sqrt().max(0.3)
    }
}

/// Bounds on the mass of modes.
pub mod cuts {
    /// The least squared distance between two modes, in standard deviations of a feature.
    pub const LEAST_DISTANCE: f64 = 10.0;

    /// A mode with rows may have a few times their share, which reweighting then mends. One without
    /// is kept down by a margin, since those like it that no search has found must have no mass
    /// either. Steps shuffle them in proportion to their `distance`, in variables that differ.
    pub fn log_share(occupancy: f64, least: f64, distance: f64) -> f64 {
        if occupancy < least {
            least.ln() - (distance / 15.0).min(15.0)
        } else {
            occupancy.ln() + 1.0
        }
    }

    /// Projecting on so many costs less than a sweep, and they fit in 200 MB.
    pub fn most_planes(parameters: usize) -> usize {
        (8_000_000 / parameters).clamp(2, 24)
    }
}

/// Stochastic approximation.
pub mod descent {
    /// Two batches. More sweeps average out noise as well as more chains do.
    pub const CHAINS: usize = 1024;
    /// Of a sweep with its step, in sweeps of annealing.
    pub const SWEEP_COST: f64 = 1.5;
    /// The passes over the cuts before the first step.
    pub const PROJECTIONS: usize = 4;
    /// The sweeps that chains get to leave the rows that they start at.
    pub const RELEASE_SWEEPS: usize = 24;
    /// The first third of a run is still on its way, and is left out of the average.
    pub const TRANSIENT: usize = 3;
    /// Curvature costs about a sweep, so it is taken every few, and averaged over some ten.
    pub const PROBE: usize = 8;
    pub const MEMORY: f64 = 0.9;
    /// Of the step that would be best if the chains followed at once. They lag, and longer steps
    /// make them overshoot into modes that they are slow to leave.
    pub const SHARE: f64 = 0.09;
    /// Over a run, steps shrink by this share. Averaging removes their noise, but not the bias that it
    /// causes where the activity has a long tail.
    pub const DECAY: f64 = 0.5;
    /// The chains run so many steps ahead of the parameters. That damps the oscillation which their
    /// lag causes. Times `SHARE` it must stay below one, or quick directions become unstable.
    pub const LEAD: f64 = 5.0;
    /// In chains, added to each variance: one with a rare feature must not throw its parameter far.
    pub const CHAIN_FLOOR: f64 = 0.2;

    /// The nats for each row that one step may promise to gain.
    pub const MOST_FALL: f64 = 2.0;

    /// With far more couplings than chains, `noise` alone would move the model by many nats.
    pub fn share_of_couplings(noise: f64) -> f64 {
        (8.0 / noise).min(1.0)
    }
}

/// A step of the fields on reweighted chains.
pub mod reweighting {
    /// Times the Hessian's diagonal, added to it. That shortens the step where it is mostly noise,
    /// and leaves the directions between modes, whose curvature is far larger.
    pub const DAMPING: f64 = 0.5;
    /// In standard errors of the data, and the most steps to that.
    pub const TOLERANCE: f64 = 0.05;
    pub const STEPS: usize = 24;
    /// The step shrinks by this factor until this share of the effective chains is left.
    pub const SHRINKING: f64 = 0.8;
    pub const LEAST_EFFECTIVE: f64 = 0.2;
}

/// On a graph that another learner has found, and for the default pseudo-likelihood.
pub mod on_graph {
    pub use super::likelihood::Tolerance;

    /// A tolerance in standard errors, far below the parameters' noise, and the most steps.
    pub const EFFORT: (f64, usize) = (1e-2, 240);
    /// Where fields differ by row, every step costs a pass over the rows, and this much is as good.
    pub const ADJUSTED_EFFORT: (f64, usize) = (0.05, 240);
    /// Keeps the closed form finite when an empty cell gets no smoothing.
    pub const LEAST_COUNT: f64 = 1e-9;
    /// Within these the pseudo-likelihood stands: on a learned graph, and where a user asked for it.
    pub const STANDS: Tolerance = Tolerance { errors: 1.5, deviations: 0.04 };
    pub const GROSS: Tolerance = Tolerance { errors: 2.0, deviations: 0.2 };
    /// What sampling aims at, once the fit has left that optimum anyway.
    pub const AIM: Tolerance = Tolerance { errors: 1.0, deviations: 0.025 };
    /// For one exact evaluation, so that a fit stays within a second.
    pub const EXACT_COST: f64 = 4e6;

    /// It grows as the fit itself took longer, but not with weights that stand for countless rows.
    pub fn budget(rows: f64, edges: usize) -> f64 {
        1.5e9 + 0.25 * rows.min(1e6) * edges as f64
    }
}

/// Where a user asks for the maximum of the likelihood.
pub mod maximum {
    use super::likelihood::Tolerance;

    /// For one exact evaluation, of which a fit takes dozens. Past it, which is 22 variables on the
    /// complete graph, sampling is quicker.
    pub const EXACT_COST: f64 = 1.3e7;
    /// The tolerance and steps of the start, which may be rough.
    pub const START: (f64, usize) = (0.1, 100);
    /// The least prior precision of J: just enough to keep it finite, and for the start a standard
    /// normal prior.
    pub const FAINT_RIDGE: f64 = 1e-4;
    pub const WEAK_RIDGE: f64 = 1.0;
    /// At an effort of one, about a minute.
    pub const BUDGET: f64 = 1e11;
    /// Each step of EM leaves about half of the gap between the two kinds of likelihood.
    pub const EM_STEPS: usize = 3;

    /// Well within the data's noise while steps are quick, and just within it after that. On a
    /// very tall table, annealing cannot resolve that, so after some seconds it need not.
    pub fn aim(spent: f64) -> Tolerance {
        let errors = if spent < 2e9 { 0.3 } else { 0.9 };
        Tolerance { errors, deviations: if spent < 1.5e10 { 0.0 } else { 0.003 } }
    }

    /// The draws of each such step, whose noise is then a small share of the data's.
    pub fn draws(rows: usize) -> usize {
        ((1 << 17) / rows).clamp(4, 32)
    }
}

/// Draws of missing cells.
pub mod imputation {
    /// The inverse temperatures of a fresh start, and the sweeps under the model itself.
    pub const ANNEALING: [f64; 3] = [0.15, 0.4, 0.7];
    pub const SWEEPS: usize = 3;
    /// Variables with equal counts are told apart by their tables with so many others.
    pub const WITNESSES: usize = 4;

    /// Copies of a small table share out the noise of the draws. Up to so many rows or cells, the
    /// time of a fit hardly depends on them.
    pub fn copies(rows: f64, variables: usize) -> usize {
        let least_rows = (2e5 / variables as f64).max(4096.0);
        (least_rows / rows).ceil().min(16.0) as usize
    }

    /// Real weights are rounded to one over so many rows, which adds 2% to a variance.
    pub const COPIES_OF_FRACTIONS: usize = 4;

    /// Every unit of weight is a chain. Weights that add up to more are scaled down.
    pub fn most_rows(stored: usize) -> f64 {
        (4 * stored).max(1 << 20) as f64
    }
}

/// Stochastic EM.
pub mod em {
    /// Of a refit: a tolerance in standard errors, below the draws' noise, and the most steps.
    pub const EFFORT: (f64, usize) = (0.3, 12);
    /// Most tables settle in four steps, and those with nine tenths of some pairs missing in ten.
    pub const MOST_STEPS: usize = 40;
    /// The first models are too far apart for a draw to go on from the last.
    pub const FRESH_STEPS: usize = 2;
    /// In each cell of a pair's table, so that one which is empty by nature does not pass for hidden.
    pub const PSEUDO_COUNT: f64 = 4.0;
    /// A slope goes at most so much further than its refit, where curvature still holds.
    pub const FURTHEST: f64 = 1.0;
    /// The nats that each effect of a covariate or factor gains from the noise of a draw, at most.
    pub const SHIFT_NOISE: f64 = 0.2;

    /// One over the observed share of the information, but not where there is next to none: long
    /// steps would only add noise there.
    pub fn lengthening(share: f64) -> f64 {
        (share / (share * share + 0.01)).max(1.0)
    }

    /// From a step's gain in nats, each slope's squared move in its own standard errors, the sum of
    /// their shares of gaps, and one over the copies. The noise of two draws explains a gain of up
    /// to that sum, and a largest move that is some times the typical one.
    pub fn is_settled(gain: f64, moves: &[f64], gaps: f64, unit: f64) -> bool {
        let (count, largest) = (moves.len() as f64, moves.iter().copied().fold(0.0, f64::max));
        let typical = unit + moves.iter().sum::<f64>() / count.max(1.0);
        gain <= unit * (2.0 * gaps + 3.0 * gaps.sqrt()) + 0.1 * count + 0.5
            && largest <= 1.0 + 4.0 * typical * (2.0 + count).ln()
    }

    /// The steps that follow once EM has settled, and the draws among them that the final fit sees.
    pub struct Averaging {
        pub burn_in: usize,
        pub tables: usize,
        pub spacing: usize,
        pub effort: (f64, usize),
    }

    impl Averaging {
        /// From the least observed share of a pair's information. Usually each draw adds under a
        /// quarter of the data's variance, over their number. Where little is observed, parameters
        /// creep by less than a step's noise, so they get as many steps as that takes.
        pub fn new(share: f64, rows: usize) -> Self {
            if share > 0.12 {
                let tables = if rows <= 8192 { 3 } else { 2 };
                return Self { burn_in: 0, tables, spacing: 1, effort: EFFORT };
            }
            let burn_in = share.recip().min(24.0) as usize;
            Self { burn_in, tables: 6, spacing: burn_in / 6, effort: (0.03, 40) }
        }
    }
}

/// Fits whose fields differ from row to row.
pub mod conditional {
    pub use super::on_graph::STANDS as MEANS;

    /// Couplings are warm if at so many times their size no belief stays above this.
    pub const WARM: f64 = 1.2;
    pub const UNORDERED: f64 = 0.55;
    /// And if no variable's have a larger sum of squares. A hub's regression hardly tells its field.
    pub const WARM_SQUARES: f64 = 1.5;
    /// Most tables that need a step need under five.
    pub const MOST_STEPS: usize = 16;
    /// The sweeps before the first look at a chain, and the looks that make one measurement.
    pub const FIRST_SWEEPS: usize = 3;
    pub const LOOKS: usize = 8;
    /// Slow chains whose means may decide the fit get more.
    pub const CLOSE_LOOKS: usize = 32;
    /// The first steps leave the couplings alone. The pseudo-likelihood's have less noise.
    pub const FIELD_STEPS: usize = 2;
    /// Steps that overshoot are halved, down to this share.
    pub const LEAST_SHARE: f64 = 0.25;
    /// Chains that are still apart with so many sweeps between looks are in different modes.
    pub const MOST_SPACING: usize = 16;
    /// The share of the allowed error in activity that chains which seem apart may account for.
    pub const STUCK: f64 = 0.4;
    /// Chains start in so many of the heaviest rivals, and as many modes from so many searches.
    pub const SEEDS: usize = 12;
    pub const SEARCHES: usize = 4;
    /// Rivals that move the activity by at most so many tolerances are too light to be cut.
    pub const LIGHT: f64 = 4.0;
    /// A mode in which a smaller share of the rows live is to have no mass.
    pub const LEAST_OCCUPANCY: f64 = 0.02;
    /// Which is this share.
    pub const NO_MASS: f64 = 1e-5;
    /// Where so many rows have a rival, there are two modes and their odds can be told. With fewer
    /// there are many small ones, of which three chains see too few. Those keep the data's shares.
    pub const TWO_MODES: f64 = 0.75;
    /// A step that moves a mode by less than this share of what it moves the typical one by is
    /// against other modes.
    pub const LEAST_RATE: f64 = 0.25;
    /// The covariance of the factors' estimates settles in ten rounds. Its floor keeps the loadings
    /// of a factor that explains nothing finite.
    pub const RELIABILITY_ROUNDS: usize = 30;
    pub const LEAST_RELIABILITY: f64 = 1e-4;

    /// The nats that a mode is taken to have beyond its estimate, if it has so many more variables
    /// set than nearly all rows. Mean-field theory errs in proportion, and no row needs that mode.
    pub fn margin(distance: f64) -> f64 {
        (distance / 15.0).clamp(0.0, 15.0)
    }

    /// In tolerances. The proposal stands within 5% of the activity, and a step aims closer.
    pub fn allowed(step: usize) -> f64 {
        if step == 0 { 2.0 } else { 1.0 + step as f64 / MOST_STEPS as f64 }
    }

    /// Of the usual steps of a descent, for chains that take so many sweeps between looks.
    pub fn share(spacing: usize) -> f64 {
        (4.0 / spacing as f64).min(1.0)
    }

    /// Of a descent. Later ones average out more noise.
    pub fn sweeps(step: usize) -> usize {
        128 << (step / 2).min(3)
    }
}
