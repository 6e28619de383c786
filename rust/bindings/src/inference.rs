//! Questions that a model answers.

use isingrs_core::model::ShiftedModel;
use isingrs_core::model::infer::{self, Accuracy, Method, Schedule, Settings, Truncation};
use numpy::{IntoPyArray, PyReadwriteArray2};
use pyo3::exceptions::PyValueError;
use pyo3::types::PyDict;

use crate::prelude::*;

/// The attributes of a Python `QueryOptions`.
#[derive(FromPyObject)]
pub struct QueryOptions {
    method: String,
    tolerance: f64,
    effort: f64,
    seed: u64,
    damping: Option<f64>,
    max_iterations: usize,
    residual: f64,
}

impl QueryOptions {
    fn settings(self) -> PyResult<Settings> {
        let method = match self.method.as_str() {
            "auto" => None,
            "exact" => Some(Method::Exact),
            "bp" => Some(Method::BeliefPropagation),
            "monte_carlo" => Some(Method::MonteCarlo),
            other => return Err(PyValueError::new_err(format!("no method {other:?}"))),
        };
        let Self { tolerance, effort, seed, damping, max_iterations, residual, .. } = self;
        let schedule = Schedule { damping, max_iterations, tolerance: residual };
        Ok(Settings { method, tolerance, effort, schedule, seed })
    }
}

/// The fields of a Python `Inference` that hold log Z, the method and its errors.
fn describe(py: Python, log_partition: f64, accuracy: Accuracy) -> PyResult<Bound<PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("converged", accuracy.converged())?;
    let (method, bound, log_partition_error) = match accuracy {
        Accuracy::Exact => ("exact", Some(0.0), Some(0.0)),
        Accuracy::Bethe { convergence, bounds } => {
            fields.set_item("iterations", convergence.iterations)?;
            fields.set_item("residual", convergence.residual)?;
            ("bp", bounds.map(|bounds| bounds[0]), bounds.map(|bounds| bounds[1]))
        }
        Accuracy::Sampled { nodes, log_partition, .. } => {
            fields.set_item("standard_errors", vector(nodes))?;
            ("monte_carlo", None, Some(log_partition))
        }
    };
    fields.set_item("method", method)?;
    fields.set_item("error_bound", bound)?;
    fields.set_item("log_partition", log_partition)?;
    fields.set_item("log_partition_error", log_partition_error)?;
    Ok(fields)
}

#[pyfunction(name = "infer")]
pub fn infer_all<'py>(
    runner: &Runner,
    model: IsingModel,
    evidence: PyReadonlyArray1<'py, i8>,
    options: QueryOptions,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, evidence, settings) = (evidence.py(), evidence.as_slice()?, options.settings()?);
    let (entropy, found) = runner.run(cost::query(&model, &settings), |control| {
        let found = infer::infer(&model, evidence, &settings, control)?;
        Ok((found.entropy(&model), found))
    })?;
    let fields = describe(py, found.log_partition, found.accuracy)?;
    let tables = found.marginals.edges.into_flattened().into_flattened().into_pyarray(py);
    fields.set_item("marginals", vector(found.marginals.nodes))?;
    fields.set_item("edge_marginals", tables.reshape([model.edges().len(), 2, 2])?)?;
    fields.set_item("entropy", entropy.0)?;
    fields.set_item("entropy_error", entropy.1)?;
    Ok(fields)
}

#[pyfunction]
pub fn log_partition<'py>(
    py: Python<'py>,
    runner: &Runner,
    model: IsingModel,
    options: QueryOptions,
) -> PyResult<Bound<'py, PyDict>> {
    let settings = options.settings()?;
    let (value, accuracy) = runner.run(cost::query(&model, &settings), |control| {
        infer::log_partition(&model, &settings, control)
    })?;
    describe(py, value, accuracy)
}

#[pyfunction]
pub fn log_likelihoods(
    runner: &Runner,
    model: IsingModel,
    log_partition: f64,
    rows: PackedSamples,
    options: QueryOptions,
) -> PyResult<Record> {
    let settings = options.settings()?;
    let cost = match rows.seen() {
        Some(_) => cost::query(&model, &settings) * rows.rows() as f64,
        None => cost::log_weights(&model, rows.rows()),
    };
    let (values, n_unconverged) = runner.run(cost, |control| {
        infer::log_likelihoods(&model, log_partition, &rows, &settings, control)
    })?;
    record! { values: vector(values), n_unconverged }
}

/// Returns how many rows may not have converged.
#[pyfunction]
pub fn fill_probabilities(
    runner: &Runner,
    model: IsingModel,
    rows: PackedSamples,
    mut table: PyReadwriteArray2<f64>,
    options: QueryOptions,
) -> PyResult<usize> {
    let (table, settings) = (table.as_array_mut(), options.settings()?);
    runner.run(cost::query(&model, &settings) * rows.rows() as f64, |control| {
        infer::fill_probabilities(&model, &rows, table, &settings, control)
    })
}

#[pyfunction]
pub fn shifted_log_likelihoods(
    runner: &Runner,
    shifted: (IsingModel, Effects, Covariates),
    rows: PackedSamples,
    options: QueryOptions,
) -> PyResult<Record> {
    let (settings, (model, effects, covariates)) = (options.settings()?, shifted);
    let (values, n_unconverged) = runner.run(cost::UNBOUNDED, |control| {
        let shifted = ShiftedModel::new(&model, &effects.0, &covariates.0)?;
        infer::shifted_log_likelihoods(shifted, &rows, &settings, control)
    })?;
    record! { values: vector(values), n_unconverged }
}

#[pyfunction]
pub fn fill_shifted_probabilities(
    runner: &Runner,
    shifted: (IsingModel, Effects, Covariates),
    rows: PackedSamples,
    mut table: PyReadwriteArray2<f64>,
    options: QueryOptions,
) -> PyResult<usize> {
    let (table, settings, (model, effects, covariates)) =
        (table.as_array_mut(), options.settings()?, shifted);
    runner.run(cost::UNBOUNDED, |control| {
        let shifted = ShiftedModel::new(&model, &effects.0, &covariates.0)?;
        infer::fill_shifted_probabilities(shifted, &rows, table, &settings, control)
    })
}

#[pyfunction]
pub fn most_probable(
    runner: &Runner,
    model: IsingModel,
    evidence: PyReadonlyArray1<i8>,
    options: QueryOptions,
) -> PyResult<Record> {
    let (evidence, settings) = (evidence.as_slice()?, options.settings()?);
    let (spins, optimal) = runner.run(cost::query(&model, &settings), |control| {
        infer::most_probable(&model, evidence, &settings, control)
    })?;
    record! { log_weight: model.log_weight(&spins), state: vector(spins), optimal }
}

#[pyfunction]
pub fn marginal_bounds(
    runner: &Runner,
    model: IsingModel,
    evidence: PyReadonlyArray1<i8>,
    variables: PyReadonlyArray1<u32>,
    depth: Option<usize>,
    width: f64,
) -> PyResult<Record> {
    let (evidence, variables) = (evidence.as_slice()?, variables.as_slice()?);
    let truncation = depth.map_or(Truncation::Width(width), Truncation::Depth);
    let intervals = runner.run(cost::UNBOUNDED, |control| {
        infer::marginal_bounds(&model, evidence, variables, truncation, control)
    })?;
    let [lower, upper] = [0, 1].map(|end| vector(intervals.iter().map(|ends| ends[end])));
    record! { lower, upper }
}
