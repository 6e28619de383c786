//! Conversions that all bindings share.

use isingrs_core::count::Cut;
use isingrs_core::graph::Edge;
use isingrs_core::{Error, memory};
use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(
    isingrs,
    ConvergenceError,
    PyRuntimeError,
    "An iterative method could not reach a trustworthy answer."
);

pub type Vector<'py, T = f64> = Bound<'py, PyArray1<T>>;

pub fn to_exception(error: Error) -> PyErr {
    match error {
        Error::Invalid(message) => PyValueError::new_err(message),
        Error::Memory(message) => PyMemoryError::new_err(message),
        Error::NotConverged(message) => ConvergenceError::new_err(message),
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
    }
}

/// Call this before converting anything whose size is up to the user.
pub fn reserve(items: usize, rows: usize) -> PyResult<()> {
    memory::reserve_for(items, rows).map_err(to_exception)
}

/// Reads a `(k, 2)` array of indices.
pub fn edges_from_array(array: PyReadonlyArray2<i64>) -> PyResult<Vec<Edge>> {
    let array = array.as_array();
    if array.ncols() != 2 {
        return Err(PyValueError::new_err("edges must have shape (k, 2)"));
    }
    reserve(array.nrows(), 0)?;
    let index = |value: i64| {
        u32::try_from(value)
            .map_err(|_| PyValueError::new_err(format!("variable {value} is out of range")))
    };
    array.rows().into_iter().map(|row| Ok([index(row[0])?, index(row[1])?])).collect()
}

/// Writes a `(k, 2)` array of indices.
pub fn edges_to_array<'py>(py: Python<'py>, edges: &[Edge]) -> Bound<'py, PyArray2<i64>> {
    Array2::from_shape_fn((edges.len(), 2), |(k, end)| i64::from(edges[k][end])).into_pyarray(py)
}

/// Limits on a pair's G, information and absolute correlation, as Python passes them.
pub type Limits = (Option<f64>, Option<f64>, Option<f64>);

pub fn to_cut((statistic, information, correlation): Limits) -> Cut {
    Cut { statistic, information, correlation }
}
