//! Counting, and the learners that only count.

// Which sets CMIT's local search tries. These shape its result, so none follows the table's size.

/// The neighbours of each end that sets are drawn from: its strongest. On tables with a common
/// factor, more remove hardly another edge, and 16 leave about 2% more.
pub const MAX_NEIGHBOURS: usize = 32;
/// A pool of up to this many has all its sets tried: 220 triples, which covers a sparse graph.
pub const MAX_ENUMERATED: usize = 12;
/// Members of a set are replaced while G is below the first multiple of the cut, and the search
/// restarts from the next best single variable while it is below the second. Going on from higher
/// up, or from more starts, takes twice the time and removes under 1% more edges on most tables.
pub const REPLACE_BELOW: f64 = 1.5;
pub const RESTART_BELOW: f64 = 1.2;
pub const STARTS: usize = 4;
/// The share of a variable's variance that its drawn cells may leave open, and still count as seen.
pub const CERTAIN: f64 = 0.02;

// Budgets.

/// The most dependent pairs that are kept: 6 GB, at what one costs over a learner's whole work.
pub const MAX_CANDIDATES: usize = 50_000_000;
pub const BYTES_PER_CANDIDATE: f64 = 120.0;
/// The pairs that a greedy learner holds: enough for one pass over any sparse graph's.
pub const PAIRS_HELD_PER_VARIABLE: usize = 24;
/// The tests whose median time foretells the exhaustive search's, themselves well under a second.
pub const TIMED_TESTS: usize = 500;
/// Checking a set against a panel of ends was measured at half a test.
pub const TESTS_PER_PANEL: f64 = 0.5;

// Work for one thread at a time: enough to hide a lock or a hand-over, little enough to share out.

pub const EDGES_PER_JOB: usize = 16;
pub const COLUMNS_PER_JOB: usize = 256;
pub const TILES_PER_JOB: usize = 8;
pub const PAIRS_PER_VISIT: usize = 4096;
pub const PREFIXES_PER_ROUND: usize = 1024;

// Kernels.

/// Past this many popcounts per word, visiting the rows one by one is quicker.
pub const MAX_POPCOUNTS: usize = 512;
/// The words per column in one Gram product: a panel of 24 KiB, for the first-level cache.
pub const GRAM_DEPTH: usize = 192;
/// The right-hand columns of one Gram product: 768 KiB, for the second-level cache.
pub const GRAM_BAND: usize = 512;
/// How far ahead the bucket kernel fetches row numbers, to cover the latency of memory.
pub const PREFETCH_BLOCKS: usize = 12;
/// The longest table of x ln x: 1 MiB, for the second-level cache.
pub const MAX_TABULATED: u64 = 1 << 17;
/// The horizontal sums that end a term of a weighted count cost as much as this many blocks.
pub const BLOCKS_PER_TERM: usize = 4;

/// The table of x ln x takes one logarithm a row, and saves about eight for each pair.
pub fn tabulating_pays(variables: usize, total: u64) -> bool {
    4.0 * (variables as f64).powi(2) > total as f64
}

/// Sorting rows into buckets pays once it serves three slabs and fills each bucket with a few
/// batches. Its memory grows with the rows.
pub fn buckets_pay(variables: usize, rows: u64) -> bool {
    variables >= 1536 && (1500..=1 << 17).contains(&rows)
}

/// Wider bands spread the cost of loading a slab; eight or more share out evenly.
pub fn slabs_per_band(slabs: usize) -> usize {
    (slabs / 8).clamp(1, 3)
}

/// Repeated rows spare the terms, about two for each binary digit of the weights. They also open
/// the way to buckets, which are three times as quick as popcounts.
pub fn repeating_pays(variables: usize, rows: usize, total: u64, digits: usize) -> bool {
    total < (rows + 2 * digits * BLOCKS_PER_TERM * 512) as u64
        || (buckets_pay(variables, total) && total < 3 * rows as u64)
}

/// Copying a table takes 10 ns a row and 0.05 ns a cell; a popcount, 0.25 ns for 512 rows.
pub fn copying_pays(spared_popcounts: f64, variables: usize) -> bool {
    spared_popcounts * 0.25 / 512.0 > 10.0 + 0.05 * variables as f64
}

/// One popcount for each pair, and on a sparse graph about 100 tests of 32 for each variable.
pub fn cmit_popcounts(variables: usize) -> f64 {
    variables as f64 * (variables as f64 / 2.0 + 3200.0)
}

/// Equal columns are copies unless any two would be equal by chance this often: the level of the
/// learners' own tests.
pub const CHANCE_OF_FALSE_COPY: f64 = 0.01;

/// In how many rows a near-copy may differ, from the rows and those with the rarer value. Up to
/// there, no test could tell which of the two a third variable depends on.
pub fn near_copy_cells([rows, rarer]: [f64; 2]) -> f64 {
    (rows / 100.0).min(rarer / 20.0).min(25.0)
}

/// Every other column must differ in so many times those rows.
pub const NEAR_COPY_MARGIN: f64 = 3.0;
/// More columns that are so alike are a frozen system, and comparing them all would take long.
pub const MOST_NEAR_COPIES: usize = 32;

/// A variable that is nearly all drawn, from what few rows say, is only a noisy copy of its
/// neighbours. It would separate their pairs for want of power, so it joins no set.
pub fn is_too_scarce(seen: f64, rows: f64) -> bool {
    seen < (rows / 5.0).min(500.0)
}
