//! About how many nanoseconds each job takes on one thread.
//!
//! An estimate decides only whether a job is too small to hand to the pool. It changes no result,
//! and needs to be right only within a factor of ten.

use isingrs_core::Model;
use isingrs_core::data::Samples;
use isingrs_core::model::infer::{Method, Settings};

/// Below this, waking the pool costs more than it saves.
pub const INLINE: f64 = 2e5;
/// For jobs that iterate until they converge, and so must stay open to Ctrl-C.
pub const UNBOUNDED: f64 = f64::INFINITY;

/// Cells that are converted one by one, in vector registers.
pub fn cells(count: usize) -> f64 {
    count as f64 / 2.0
}

/// Cells that are copied as bits, a word at a time.
pub fn bits(count: usize) -> f64 {
    count as f64 / 64.0
}

/// Sweeps down so many columns. Each takes a popcount per block and pass of the weights.
pub fn columns(samples: &Samples, count: usize) -> f64 {
    let passes = samples.weights().map_or(1.0, |weights| weights.passes());
    count as f64 * (samples.values().blocks_per_column() as f64 * passes * 4.0 + 20.0)
}

/// New weights are split into their digits, and every column is summed again.
pub fn reweighting(samples: &Samples) -> f64 {
    4.0 * (columns(samples, samples.variables()) + samples.rows() as f64)
}

/// Picking or comparing rows, for which the table is transposed.
pub fn gathering(samples: &Samples, rows: usize) -> f64 {
    (rows + samples.rows()) as f64 * (1.0 + samples.variables() as f64 / 32.0)
}

pub fn all_pairs(samples: &Samples) -> f64 {
    columns(samples, samples.variables()) * samples.variables() as f64
}

/// One sweep for each joint state of each tuple.
pub fn joint_counts(samples: &Samples, (tuples, width): (usize, usize)) -> f64 {
    columns(samples, tuples) * (width as f64).exp2()
}

/// At worst, every pair is tested given every subset of the other variables. Small tables have
/// exact fits.
pub fn local_cmit(samples: &Samples) -> f64 {
    let tests = all_pairs(samples) * (samples.variables() as f64).exp2() / 16.0;
    samples.seen().map_or(tests, |_| UNBOUNDED)
}

/// Four counts and a few logarithms for each edge, unless gaps have to be drawn.
pub fn closed_form_fit(samples: &Samples, edges: usize) -> f64 {
    samples.seen().map_or(columns(samples, 4 * edges) + 200.0 * edges as f64, |_| UNBOUNDED)
}

fn parameters(model: &Model) -> f64 {
    (model.variables() + model.edges().len()) as f64
}

/// Each parameter is added to the local field of each row.
pub fn predictions(model: &Model, rows: usize) -> f64 {
    parameters(model) * (500.0 + 4.0 * rows as f64)
}

/// Complete rows need only their exponents, which are summed in vector registers.
pub fn log_weights(model: &Model, rows: usize) -> f64 {
    parameters(model) * (rows + 64) as f64 / 4.0
}

/// The most that one query can take, where that is plain to see.
pub fn query(model: &Model, settings: &Settings) -> f64 {
    let n = model.variables() as f64;
    match settings.method {
        None | Some(Method::Exact) if settings.effort >= 1.0 => 1e3 * n + 8.0 * n.exp2(),
        // Up to a few milliseconds, on a graph whose iterations one thread does alone anyway.
        Some(Method::BeliefPropagation) => {
            parameters(model) * (settings.schedule.max_iterations as f64 + 60.0) / 20.0
        }
        _ => UNBOUNDED,
    }
}
