//! Rows that are not independent draws.

/// A smaller design effect changes no z by more than a fortieth, and is no reason to act.
pub const LEAST_EFFECT: f64 = 1.05;

// Time order.

/// The G between a variable and its previous value that counts: z = 4, which chance gives one
/// variable in 16,000. A pair is corrected only if both of its ends count.
pub const LINKED: f64 = 16.0;
/// In units of one over √m: the two far autocorrelations that together show a trend, and one at lag
/// one that stands out from it. The trend's own noise is in this too.
pub const TREND: f64 = 3.0;
pub const EXCESS: f64 = 8.0;
/// A trend also shows at these shares of √m, of which one is out of step with any cycle.
pub const BETWEEN_LAGS: [f64; 3] = [0.29, 0.53, 0.83];
/// Where rows 2 √m apart differ so many times as often as neighbours, the whole decay counts.
pub const SMOOTH: f64 = 2.0;
/// With fewer runs of equal rows than this share of the rows, those alone could look like time order.
/// The first so many runs are then compared, and in a series each differs from the next in this
/// share fewer cells than from any other.
pub const FEW_RUNS: f64 = 0.97;
pub const RUNS: usize = 2048;
pub const CLOSER: f64 = 0.1;
/// The most share of the distance between two random rows that a step of a wide series covers.
pub const SHORT_STEP: f64 = 0.4;
/// A hundred lags with smaller autocorrelations add under a tenth to a design effect.
pub const LEAST_CORRELATION: f64 = 0.02;
/// Lags grow by one in so many, up to one in so many of the rows.
pub const LAG_GROWTH: usize = 8;
pub const LONGEST_LAG: usize = 4;
/// An autocorrelation ends after so many lags within its noise. One may just be a change of sign.
pub const QUIET_LAGS: usize = 3;
/// Passes over the columns, to and fro, in search of those that were sorted on.
pub const KEY_PASSES: usize = 32;
/// A block bootstrap needs so many blocks.
pub const LEAST_BLOCKS: usize = 10;
/// Fewer cells are gone through sooner than they are handed to another thread.
pub const ROWS_PER_TASK: usize = 1 << 20;

// Repeats.

/// Rows that all differ in so many columns of a wide table need no further look.
pub const FIRST_COLUMNS: usize = 128;
/// Of a taller table, a slice is looked at. That takes under a millisecond.
pub const MOST_ROWS: usize = 1 << 14;
/// With fewer patterns, their counts could share a divisor by design.
pub const LEAST_PATTERNS: usize = 30;
/// With fewer, they could all be far apart because each column has many copies.
pub const LEAST_PATTERNS_APART: usize = 64;
/// The patterns whose distance to all others is found.
pub const PROBES: usize = 64;
/// Fewer pairs of equal rows among the isolated ones may be chance.
pub const LEAST_EQUAL_PAIRS: f64 = 12.0;
/// Repeats are dropped if this share of the patterns is isolated, and if they would otherwise count
/// for less than this share of their number. Up to there, repeated rows are fitted as counts are.
pub const NEARLY_ALL: f64 = 0.9;
pub const EVEN: f64 = 0.75;
/// So many patterns of one row each, and half of all such, must have a count this large.
pub const LEAST_ALONE: usize = 10;
pub const LARGE_COUNT: u64 = 8;

/// The least design effect to act on, from the share of the patterns that are isolated. Where those
/// are few they are odd ones, such as the wide ranges of some species, and say little of the rest.
pub fn least_repeats(isolated: f64) -> f64 {
    match isolated {
        0.5.. => LEAST_EFFECT,
        0.15.. => 1.75,
        _ => f64::INFINITY,
    }
}

/// From the mean distance of two rows: that within which a pattern has neighbours. Two cells allow
/// for a change of category in one-hot columns.
pub fn reach(typical: f64) -> u32 {
    (typical / 3.0).max(2.0) as u32
}
