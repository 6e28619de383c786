//! Learning graphs.

use isingrs_core::structure::greedy::{self, Ranked, Ranking, Weight};
use isingrs_core::structure::independence::{self, Exhaustive, Level};
use isingrs_core::structure::nodewise::{self, NodewiseFit, ScreeningLoss};
use isingrs_core::structure::sparse;
use isingrs_core::{count, fit};
use ndarray::Array2;

use crate::fit::{describe, describe_adjustment};
use crate::prelude::*;

/// Reads the attributes of a Python `Cut`.
fn read_cut(cut: &Bound<PyAny>) -> PyResult<count::Cut> {
    let limit = |name| cut.getattr(name)?.extract();
    Ok(count::Cut {
        statistic: limit("statistic")?,
        information: limit("information")?,
        correlation: limit("correlation")?,
    })
}

#[pyfunction]
pub fn dependent_pairs(
    runner: &Runner,
    samples: PackedSamples,
    #[pyo3(from_py_with = read_cut)] cut: count::Cut,
) -> PyResult<EdgeArray> {
    let cost = cost::all_pairs(&samples);
    let pairs = runner.run(cost, |control| count::dependent_pairs(&samples, cut, control))?;
    Ok(edge_array(pairs.iter().map(|pair| pair.edge)))
}

#[pyfunction]
pub fn greedy_edges(
    runner: &Runner,
    samples: PackedSamples,
    #[pyo3(from_py_with = read_cut)] cut: count::Cut,
    girths: Vec<usize>,
    by_correlation: bool,
) -> PyResult<Vec<EdgeArray>> {
    let weight = if by_correlation { Weight::Correlation } else { Weight::Information };
    let (ranking, cost) = (Ranking { samples: &samples, cut, weight }, cost::all_pairs(&samples));
    let graphs = runner.run(cost, |control| greedy::greedy_edges(ranking, &girths, control))?;
    Ok(graphs.into_iter().map(edge_array).collect())
}

/// The absolute correlations of the heaviest forest's edges; and all pairs that pass the cut,
/// sorted and with theirs, if they were few enough to keep.
#[pyfunction]
pub fn correlated_forest(
    runner: &Runner,
    samples: PackedSamples,
    #[pyo3(from_py_with = read_cut)] cut: count::Cut,
) -> PyResult<Record> {
    let ranking = Ranking { samples: &samples, cut, weight: Weight::Correlation };
    let cost = cost::all_pairs(&samples);
    let forest = runner.run(cost, |control| greedy::heaviest_forest(ranking, control))?;
    let weights = |pairs: &[Ranked]| vector(pairs.iter().map(Ranked::weight));
    let all = forest.others.map(|mut pairs| {
        pairs.extend(&forest.edges);
        pairs.sort_unstable_by_key(|pair| pair.edge);
        (edge_array(pairs.iter().map(|pair| pair.edge)), weights(&pairs))
    });
    record! { forest_correlations: weights(&forest.edges), all_pairs: all }
}

/// The search is local, unless it has the `max_seconds` of an exhaustive one. Each candidate gets
/// its least conditional information, and its separating set padded with -1. The parameters are
/// fitted here too, from the same draws of missing cells. With a `neighbourhood_alpha`, edges are also
/// tested given whole neighbourhoods: at that level, or at the cut's information if it has one.
#[pyfunction]
#[pyo3(signature = (runner, samples, cut, max_size, *, neighbourhood_alpha = None, fit_parameters = false, max_seconds = None, prune = true))]
#[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
pub fn cmit(
    runner: &Runner,
    samples: PackedSamples,
    #[pyo3(from_py_with = read_cut)] cut: count::Cut,
    max_size: usize,
    neighbourhood_alpha: Option<f64>,
    fit_parameters: bool,
    max_seconds: Option<f64>,
    prune: bool,
) -> PyResult<Record> {
    let cost = max_seconds.map_or(cost::local_cmit(&samples), |_| cost::UNBOUNDED);
    let (tests, fit) = runner.run(cost, |control| {
        let (table, mut em) = independence::cmit_table(&samples, control)?;
        let mut tests = match max_seconds.map(|max_seconds| Exhaustive { max_seconds, prune }) {
            None => independence::cmit_local(&table, cut, max_size, control)?,
            Some(search) => independence::cmit_exhaustive(&table, cut, max_size, search, control)?,
        };
        if let Some(alpha) = neighbourhood_alpha {
            let level = (max_size, cut.information.map_or(Level::Alpha(alpha), Level::Nats));
            independence::try_neighbourhoods((&samples, &mut em), &mut tests, level, control)?;
        }
        let edges = Vec::from_iter(tests.iter().filter(|t| t.is_edge()).map(|t| t.pair.edge));
        let fit = fit_parameters.then(|| {
            fit::fit_on_graph(
                &samples,
                (&edges, &[]),
                fit::Start { em, ..fit::Start::default() },
                control,
            )
        });
        Ok((tests, fit.transpose()?))
    })?;
    let width = tests.iter().map(|test| test.separator.len()).fold(1, usize::max);
    let member = |(pair, k): (usize, usize)| tests[pair].separator.get(k).map_or(-1, |&v| v as i32);
    record! {
        candidates: edge_array(tests.iter().map(|test| test.pair.edge)),
        information: vector(tests.iter().map(|test| test.weakest / (2.0 * test.pair.rows as f64))),
        separators: Array(Array2::from_shape_fn((tests.len(), width), member)),
        fit: fit.map(describe).transpose()?,
    }
}

fn describe_nodewise(fit: NodewiseFit) -> PyResult<Record> {
    record! {
        model: Model(fit.model),
        means: vector(fit.means),
        converged: fit.converged,
        adjustment: fit.adjustment.map(describe_adjustment).transpose()?,
    }
}

#[pyfunction]
pub fn nodewise_lasso(
    runner: &Runner,
    samples: PackedSamples,
    gamma: f64,
    both_ends: bool,
    min_sum: Option<usize>,
) -> PyResult<Record> {
    describe_nodewise(runner.run(cost::UNBOUNDED, |control| {
        nodewise::nodewise_lasso(&samples, gamma, both_ends, min_sum, control)
    })?)
}

#[pyfunction]
pub fn interaction_screening(
    runner: &Runner,
    samples: PackedSamples,
    loss: &str,
    strength: f64,
    threshold: f64,
) -> PyResult<Record> {
    let loss = match loss {
        "exp" => ScreeningLoss::Exp,
        "log" => ScreeningLoss::Log,
        _ => ScreeningLoss::Logistic,
    };
    describe_nodewise(runner.run(cost::UNBOUNDED, |control| {
        nodewise::interaction_screening(&samples, loss, strength, threshold, control)
    })?)
}

#[pyfunction]
pub fn most_factors(variables: usize) -> usize {
    isingrs_core::tuning::structure::factors::most_factors(variables)
}

#[pyfunction]
pub fn sparse_ising(
    runner: &Runner,
    samples: PackedSamples,
    required: Edges,
    forbidden: Edges,
    factors: Option<usize>,
    lists_all: bool,
) -> PyResult<Record> {
    let (graph, fit) = runner.run(cost::UNBOUNDED, |control| {
        let mut graph = sparse::sparse_ising(
            &samples,
            [&required.0, &forbidden.0],
            factors,
            lists_all,
            control,
        )?;
        let fit = graph.fit(&samples, control)?;
        Ok((graph, fit))
    })?;
    record! {
        candidates: edge_array(graph.posteriors.iter().map(|pair| pair.edge)),
        probabilities: vector(graph.posteriors.iter().map(|pair| pair.probability)),
        mean_couplings: vector(graph.mean_couplings),
        converged: graph.converged,
        fit: describe(fit)?,
    }
}
