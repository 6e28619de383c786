//! Exact inference, sampling and approximate inference.
//!
//! Costs are nanoseconds on one thread. They come from a model's size and never from a clock, so
//! one seed leads to the same choices on every machine. For the same reason, a change to a cost or
//! limit that sampling consults changes seeded samples.

/// The items that a thread takes at a time, so that a task lasts some microseconds: for costly,
/// middling and cheap items. They are fixed, so that no sum depends on the threads.
pub const SMALL_GRAIN: usize = 256;
pub const GRAIN: usize = 1024;
pub const LARGE_GRAIN: usize = 4096;

pub mod exact {
    /// For log Z and all marginals: per table entry and pass over it, and per variable.
    pub const PASS_COST: f64 = 1.5;
    pub const VARIABLE_COST: f64 = 200.0;
    /// The memory of a tree that nobody asked for by name: what any machine can spare.
    pub const MOST_BYTES: f64 = (2u64 << 30) as f64;
    /// A tree this cheap is found sooner than the system tells its free memory.
    pub const NEGLIGIBLE_COST: f64 = 1e6;
    /// Up to `UNSHARED` entries a table stays in one core's caches; past it, threads take shares.
    pub const UNSHARED: usize = 1 << 18;
    pub const SHARE: usize = 1 << 15;
}

pub mod order {
    /// Further rounds can shrink the tables of a first order by about this factor.
    pub const IMPROVABLE: f64 = 64.0;
    /// A large graph is first tried as a small minor, which fails quickly if it is too wide.
    pub const CONTRACTED_NODES: usize = 2048;
    pub const CONTRACT_FROM: usize = 4 * CONTRACTED_NODES;
    /// A round's cost in table entries, with a margin that keeps the search below the inference.
    pub const ROUND_PER_EDGE: f64 = 8e3;
    pub const MOST_ROUNDS: usize = 200;
    /// With fewer entries per node, inference is quicker than a greedy run.
    pub const GREEDY_PER_NODE: f64 = 64.0;
    /// Greedy runs take turns to break ties only, and to stray a little and a lot.
    pub const NOISES: [f64; 3] = [0.01, 0.5, 1.5];
    /// Small, so that the degree mostly breaks ties in the fill.
    pub const DEGREE_WEIGHT: f64 = 1.0 / 16.0;
}

pub mod gibbs {
    /// Up to so many chains, sums over their lanes cost less than work on all 512.
    pub const FEW_LANES: usize = 64;
    /// Truth tables double with each neighbour, and past this degree sums are faster.
    pub const MAX_TABLE_DEGREE: usize = 6;
    /// Tables pay for themselves after this many sweeps of one batch.
    pub const SWEEPS_TO_TABULATE: usize = 6;
    /// Spins are fetched so many links ahead, once they outgrow half a megabyte of cache.
    pub const LOOK_AHEAD: usize = 24;
    pub const CACHED_BLOCKS: usize = 8192;
    /// The sites and links of a chunk: enough to repay its own random stream and task.
    pub const CHUNK_SIZE: usize = 8192;
    /// So few at a time that their new spins stay in the cache.
    pub const CHUNKS_PER_THREAD: usize = 8;

    /// Of a sweep of one batch. It overstates high degrees about twofold.
    pub fn batch_cost(degrees: impl Iterator<Item = usize>, lanes: usize) -> f64 {
        let groups = lanes.div_ceil(16) as f64;
        let of_site = |degree: usize| match degree {
            ..=MAX_TABLE_DEGREE if lanes > FEW_LANES => 40.0 + f64::from(1 << degree),
            64.. if lanes > FEW_LANES => 400.0 + 6.0 * degree as f64,
            _ => 8.0 + degree as f64 + groups * (4.0 + 0.25 * degree as f64),
        };
        100.0 + degrees.map(of_site).sum::<f64>()
    }

    /// What a cluster move adds to that.
    pub fn cluster_cost(sites: usize, links: usize) -> f64 {
        5000.0 + 200.0 * sites as f64 + 50.0 * links as f64
    }

    /// What the energies and swaps of one temperature add to it.
    pub fn swap_cost(sites: usize, links: usize) -> f64 {
        3000.0 + 20.0 * sites as f64 + 8.0 * links as f64
    }

    /// A bound on the memory of one temperature's laws and spins.
    pub fn bytes(sites: usize, edges: usize) -> f64 {
        300.0 * sites as f64 + 50.0 * edges as f64
    }
}

/// Coupling from the past.
pub mod cftp {
    /// A pilot has few chains, unless the job has enough batches to repay a full one.
    pub const PILOT_LANES: usize = 16;
    pub const ROWS_FOR_FULL_PILOT: usize = 16 * 512;
    /// The first horizon is meant for this many batches at once, so that few need a second.
    pub const SAFETY: usize = 8;
    /// The bounds are stuck if doubling the time leaves this share of their gap.
    pub const STUCK_SHARE: f64 = 0.97;
    /// Bounds that are stuck with this share of all spins apart will not meet in any useful time.
    pub const HOPELESS_SHARE: f64 = 0.95;
    /// Two bounds share their random numbers, so they cost less than two chains.
    pub const COST_OF_BOUNDS: f64 = 1.7;

    /// A pilot stops after `sweeps`, or after `while_stuck` if the bounds are stuck.
    pub struct PilotLimits {
        pub sweeps: usize,
        pub while_stuck: usize,
    }

    /// Looking at the bounds takes nearly as long as a narrow sweep.
    pub fn sweeps_between_looks(time: usize) -> usize {
        2 + time / 16
    }
}

pub mod mixing {
    /// Two batches, which show a correlation of about 0.1.
    pub const PILOT_CHAINS: usize = 1024;
    pub const FIRST_LAG: usize = 4;
    /// A pilot that fails by chance only makes the chains longer, so its tests can be strict.
    pub const PILOT_LEVEL: f64 = 1e-2;
    /// Rows that fail by chance are drawn again, which shifts their law by at most this much.
    pub const FINAL_LEVEL: f64 = 1e-8;
    /// Rows that fail have fooled the pilot, so their chains grow by more than its doubling.
    pub const RETRY_GROWTH: usize = 4;
    /// With more modes, too few chains would start in each to be noticed.
    pub const MOST_MODES: usize = 9;
    /// No test fails on a χ² below this, which spares most of them a logarithm.
    pub const NOTABLE: f64 = 8.0;
}

pub mod ladder {
    /// States cross the ladder fastest, for the work spent, when about half the swaps are refused.
    pub const REFUSAL: f64 = 0.45;
    pub const MOST_REFUSAL: f64 = REFUSAL + 0.1;
    /// A model so large that it can afford no more rungs than this needs many more.
    pub const FEWEST_USEFUL: usize = 12;
    /// Trial runs are short, and even, so that every pair has the same number of turns.
    pub const STEPS_PER_ROUND: usize = 24;
    pub const MOST_ROUNDS: usize = 8;
    /// The hottest temperature passes a pilot of so many sweeps, and is found to within a quarter.
    pub const QUICK_SWEEPS: usize = 16;
    pub const BISECTION_WIDTH: f64 = 0.25;
}

/// The choice among the samplers.
pub mod choice {
    use super::cftp::PilotLimits;

    /// The most that one batch of a pilot may cost, unless that leaves a large model too few steps.
    const PILOT_LIMIT: f64 = 4e9;
    /// Tempering is the last resort, and gets this many times the limit before the call gives up.
    pub const LAST_RESORT: f64 = 8.0;
    pub const MOST_STEPS: usize = 1 << 16;
    pub const MOST_TEMPERATURES: usize = 1000;
    /// What an exact method may cost however fast a Markov chain would be.
    pub const TREE_ALLOWANCE: f64 = 3e8;
    const CFTP_ALLOWANCE: f64 = 4e9;
    /// A search for a junction tree that fails costs a small share of this, per edge.
    pub const SEARCH_COST: f64 = 2e4;
    /// A component of this many variables has small tables whatever its edges.
    pub const SMALL: usize = 10;
    /// A smaller share of such components and trees does not repay a copy of the rest.
    pub const SIMPLE_SHARE: f64 = 0.25;
    /// Enough where correlations decay quickly.
    pub const QUICK_PILOT: PilotLimits = PilotLimits { sweeps: 96, while_stuck: 8 };

    /// Such a tree costs less than finding out whether the bounds meet.
    pub fn small_tree_cost(sweep_cost: f64) -> f64 {
        (QUICK_PILOT.sweeps as f64 * sweep_cost).max(super::exact::NEGLIGIBLE_COST)
    }

    /// Where Markov chains could take over.
    pub fn longer_pilot(sweep_cost: f64) -> PilotLimits {
        let sweeps = ((CFTP_ALLOWANCE / sweep_cost) as usize).clamp(256, 8192);
        PilotLimits { sweeps, while_stuck: 32 }
    }

    /// Where the call fails otherwise.
    pub fn longest_pilot(sweep_cost: f64) -> PilotLimits {
        let sweeps = ((PILOT_LIMIT / sweep_cost) as usize).clamp(1024, MOST_STEPS);
        PilotLimits { sweeps, while_stuck: sweeps / 4 }
    }

    /// Each Markov method's first budget, in which a few cluster moves can pass, and its last.
    pub fn budgets(cluster_cost: f64) -> (f64, f64) {
        (16.0 * cluster_cost, PILOT_LIMIT.max(64.0 * cluster_cost))
    }

    /// Fourfold, so that the failed rounds add only a third.
    pub fn next_budget(budget: f64, limit: f64) -> f64 {
        if 8.0 * budget > limit { limit } else { 4.0 * budget }
    }

    /// Annealing has no test of mixing, so the other methods get a head start.
    pub fn annealing_cost(budget: f64, batches: f64, is_last: bool) -> f64 {
        if is_last { LAST_RESORT * budget } else { budget * batches.min(32.0) / 4.0 }
    }

    /// A pilot takes some sixteen steps for each rung, and each step sweeps all rungs.
    pub fn affordable_rungs(budget: f64, rung_cost: f64) -> f64 {
        (budget / rung_cost / 16.0).sqrt()
    }
}

pub mod inference {
    /// What a method may plan to take at an effort of 1: about as long as one waits at a prompt.
    pub const AFFORDABLE: f64 = 2e10;
    /// The share of that for one row of a table.
    pub const ROW_EFFORT: f64 = 1.0 / 40.0;
    /// The share of that for a junction tree. Past it, sampling the row is many times quicker.
    pub const EXACT_SHARE: f64 = 0.1;
    /// Sets of rows with the same covariates whose answers are held at once: enough for all threads.
    pub const KINDS_AT_ONCE: usize = 256;
    /// Belief propagation gives the log Z of all such sets if it is within so many tolerances of Monte
    /// Carlo's, which is one standard error, on so many of them.
    pub const BETHE_GAP: f64 = 3.0;
    pub const PILOT_KINDS: usize = 12;

    /// The tolerance of log Z over that of a marginal. It is a sum over the variables.
    pub fn partition_slack(variables: usize) -> f64 {
        (variables as f64 / 200.0).max(10.0)
    }
}

pub mod propagation {
    /// Damping slows what converges anyway, so it waits for `STALL` iterations without a new low.
    pub const DAMPING: f64 = 0.5;
    pub const STALL: usize = 20;
    pub const NEW_LOW: f64 = 0.99;
    /// The iterations and tolerance of a check of means, which needs two digits.
    pub const ROUGH: (usize, f64) = (100, 1e-3);
    /// The field of its first messages, with which a neighbour is 98% sure.
    pub const START_FROM_ABOVE: f64 = 2.0;
}

/// The tree of self-avoiding walks, in steps of a few nanoseconds.
pub mod walks {
    /// From one variable at a given depth: about a second.
    pub const MOST_STEPS: i64 = 200_000_000;
    /// For one interval of a proof. Sampling is quicker than a longer proof.
    pub const MOST_PROOF_STEPS: i64 = 20_000;
    /// The cap on an edge's influence makes a walk along the strongest edges fade too.
    pub const MOST_INFLUENCE: f64 = 0.9;
    /// Walks are cut at an influence that falls from a few edges' to far below rounding.
    pub const FIRST_CUT: f64 = 0.25;
    pub const LAST_CUT: f64 = 1e-40;

    /// The factor by which it falls. Cheap trees grow faster, so that they take few rounds.
    pub fn deepening(steps: i64) -> f64 {
        if steps < 64 { 16.0 } else { 3.0 }
    }

    /// A search for a tolerance shares out a second or two, but leaves each root a useful tree.
    pub fn steps_each(roots: usize) -> i64 {
        (2 * MOST_STEPS / roots.max(16) as i64).max(2_000)
    }
}

/// The search for modes.
pub mod modes {
    /// Mean field only has to find its modes: first without the fields, and then with them.
    pub const ORDERING_SWEEPS: usize = 12;
    pub const SETTLING_SWEEPS: usize = 30;
    /// It has settled once a sweep's squared moves add up to no more.
    pub const SETTLED: f32 = 1e-4;
    /// The size of a start at which the equations are still linear.
    pub const FAINT: f32 = 0.01;
    /// Laws whose symmetrised divergence is less, in nats, reach each other's states.
    pub const DISTINCT: f64 = 8.0;
    /// A mode's law leaves each spin a chance of e^-40, so that no one spin decides a cell.
    pub const MOST_FIELD: f64 = 20.0;

    /// So many of the best modes have groups of variables flipped.
    pub const VARIED: usize = 4;
    /// Chains that stay near a mode for so many sweeps are held by it. Their marginals are then
    /// counted, and differ from others' if that is by so many standard errors.
    pub const RELEASE_SWEEPS: usize = 16;
    pub const COUNTED_SWEEPS: usize = 8;
    pub const CLEAR: f64 = 3.0;

    /// From a uniform number, the share of the greatest likeness that makes a group: 0.6 to 0.99.
    pub fn least_likeness(uniform: f64) -> f64 {
        0.99 - 0.39 * uniform.powi(3)
    }

    /// The fields come on slowly, so that the variables around a mode can give way before it does.
    pub fn field_share(sweep: usize) -> f64 {
        ((sweep + 1) as f64 / 6.0).min(1.0)
    }
}

/// The runs of annealing for a model's modes.
pub mod strata {
    /// A mode that lies so many nats below the total changes no answer.
    pub const DEPTH: f64 = 14.0;
    /// Nor does the error of one that lies so many below.
    pub const MINOR: f64 = 7.0;
    /// In standard errors of a log mass: a lead that is no chance, and one that may be.
    pub const MISSED: f64 = 5.0;
    pub const CHANCE: f64 = 2.0;
    /// With a larger error, a run's chains may have frozen in a cell long before the end.
    pub const SHARP: f64 = 0.08;
    /// Annealing is unbiased, so one lucky island can raise it by x nats with a chance of e^-x.
    pub const LUCK: f64 = 3.0;
    /// A run covers a cell if so many islands share in its mass.
    pub const COVERING_ISLANDS: f64 = 4.0;
    /// In a comparison of runs, an island without a chain in a cell counts as having this many.
    pub const EMPTY_ISLAND: f64 = 0.05;
    /// A model that needs more runs is glassy, and only longer annealing helps there.
    pub const MOST_RUNS: usize = 9;
    /// So many of the 80 starts may each find a mode of its own in a search that has found most.
    pub const FEW_SINGLES: usize = 10;
    /// If more do, so many runs try whether such modes hide mass.
    pub const MOST_TRIALS: usize = 2;
    /// The relative error of a bound on log Z.
    pub const BOUND_ROUNDING: f64 = 1e-9;
}

/// Rows from annealed chains.
pub mod stratified {
    /// Rows that stem from one chain get this long to part.
    pub const SWEEPS_TO_PART: usize = 64;
    /// The most that log Z may be off, and the sweeps over which the marginals are measured.
    pub const PARTITION_ERROR: f64 = 0.05;
    pub const MEASURED_SWEEPS: usize = 8;

    /// The error of a marginal: half of the rows' own, within what annealing can do in seconds.
    pub fn tolerance(rows: usize) -> f64 {
        (0.25 / (rows as f64).sqrt()).clamp(0.002, 0.01)
    }
}

pub mod annealing {
    /// Sixteen islands give a standard error to within a fifth.
    pub const FEWEST_ISLANDS: usize = 16;
    pub const MOST_ISLANDS: usize = 4096;
    /// With fewer effective islands, weights add more noise to marginals than they take out bias.
    pub const FEWEST_WEIGHTED: f64 = 8.0;
    /// With a smaller effective share of the islands, their weights' scatter says nothing.
    pub const EVEN_WEIGHTS: f64 = 0.25;
    /// Resampling adds noise, so it waits until the effective share of the chains is below this.
    pub const RESAMPLE_BELOW: f64 = 0.7;
    /// The spread of the log-weights in one step, which leaves e^-0.49 of the chains effective.
    pub const FIRST_STRIDE: f64 = 0.7;

    /// Of a sweep of one island, with the counting that follows it.
    pub fn sweep_cost(variables: usize, edges: usize) -> f64 {
        500.0 + 20.0 * variables as f64 + 4.0 * edges as f64
    }

    /// The rise of β for each unit of stride. In equilibrium the spread stays below √n / β. A
    /// frozen system has none, yet may have lower states to find, so the rise is bounded.
    pub fn rise(beta: f64, variance: f64, variables: usize) -> f64 {
        let fastest = if beta == 0.0 { 0.125 } else { beta.min(0.125) };
        variance.sqrt().recip().max(beta / (variables as f64).sqrt()).min(fastest)
    }

    /// About the sweeps of one island that a first run takes.
    pub fn rough_sweeps(variables: usize) -> f64 {
        8.0 * FEWEST_ISLANDS as f64 * (16.0 + (variables as f64).sqrt())
    }

    /// Between two runs' marginals, from the error of one.
    pub fn marginal_slack(error: f64) -> f64 {
        0.01 + 9.0 * error
    }

    /// For a run that is not refined. On a large model, a few hundred steps must do.
    pub fn rough_stride(variables: usize) -> f64 {
        (FIRST_STRIDE / 2.0).max((variables as f64).sqrt() / 100.0)
    }
}

pub mod monte_carlo {
    /// A repeat takes at least twice the work of the last run, which must be paid for too.
    pub const REPEAT_MARGIN: f64 = 3.0;
    /// Past this share of the work, a run from the best mode may replace the uniform one.
    pub const SLOW_RUN: f64 = 0.125;
    /// Averaging ends if fourfold sweeps, which should halve the error, leave this share of it.
    pub const STALLED: f64 = 0.85;
    pub const REVIEW_GROWTH: usize = 4;
    pub const FIRST_SWEEPS: usize = 8;

    /// Variance falls as 1 / work. Aim past the goal, but trust a noisy error only so far.
    pub fn work_growth(excess_variance: f64, affordable: f64) -> f64 {
        (1.5 * excess_variance).min(affordable).clamp(2.0, 64.0)
    }

    /// The same for the sweeps that are averaged.
    pub fn more_sweeps(sweeps: usize, excess_error: f64) -> usize {
        ((1.1 * excess_error.powi(2) - 1.0).clamp(0.25, 3.0) * sweeps as f64).ceil() as usize
    }
}

/// Simulated annealing.
pub mod optimum {
    pub const ISLANDS: usize = 16;
    pub const TEMPERATURES: usize = 48;
    /// The best chains, whose states are merged. Each takes a pass of scalar code.
    pub const MERGED: usize = 32;

    /// Over the typical pull on a spin: geometric, from well above a glass transition to frozen.
    pub fn beta(step: usize) -> f64 {
        0.3 * 50f64.powf(step as f64 / TEMPERATURES as f64)
    }

    /// At each temperature: forty, unless that takes over a quarter of what is affordable.
    pub fn sweeps(variables: usize, edges: usize, effort: f64) -> usize {
        let cost = super::annealing::sweep_cost(variables, edges) * (ISLANDS * TEMPERATURES) as f64;
        (effort * (super::inference::AFFORDABLE / 4.0 / cost).min(40.0)).ceil() as usize
    }
}

/// Samples whose fields differ from row to row.
pub mod shifted {
    /// So many kinds of rows are drawn one after another, by whichever sampler suits each.
    pub const FEW_KINDS: usize = 8;
    /// The rows of the pilot. They show a variable that remembers a tenth of its state.
    pub const PILOT: usize = 2048;
    /// Chains that remember past the most sweeps are taken to be in different modes.
    pub const FIRST_SWEEPS: usize = 4;
    pub const MOST_SWEEPS: usize = 256;
    /// A junction tree for each row is quick up to so many nanoseconds.
    pub const EXACT_COST: f64 = 1e5;
    /// Chains run so many times as long as the pilot remembered, which leaves a ten-thousandth.
    pub const MARGIN: usize = 4;

    /// The z of memory that chance seldom gives to any of so many variables. A false alarm only
    /// doubles the sweeps.
    pub fn memory_cut(variables: usize) -> f64 {
        (2.0 * libm::log(50.0 * variables as f64)).sqrt()
    }
}
