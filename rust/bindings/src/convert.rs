//! Conversions that all bindings share.

use std::convert::Infallible;

use isingrs_core::graph::Edge;
use isingrs_core::{Error, memory};
use ndarray::{Dimension, Ix1, Ix2};
use numpy::{Element, IntoPyArray, PyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(
    isingrs,
    ConvergenceError,
    PyRuntimeError,
    "An iterative method could not reach a trustworthy answer."
);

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

/// A result with several parts, which Python receives as a dict.
pub type Record = Py<pyo3::types::PyDict>;

/// Builds a [`Record`] from fields that are written as in a struct.
macro_rules! record {
    ($($name:ident $(: $value:expr)?),+ $(,)?) => {
        Python::attach(|py| {
            let record = pyo3::types::PyDict::new(py);
            $({
                $(let $name = $value;)?
                record.set_item(pyo3::intern!(py, stringify!($name)), $name)?;
            })+
            PyResult::Ok(record.unbind())
        })
    };
}
pub(crate) use record;

/// A result that NumPy takes over without a copy.
pub struct Array<T, D = Ix1>(pub ndarray::Array<T, D>);

pub fn vector<T>(items: impl IntoIterator<Item = T>) -> Array<T> {
    Array(ndarray::Array::from_iter(items))
}

impl<'py, T: Element, D: Dimension> IntoPyObject<'py> for Array<T, D> {
    type Target = PyArray<T, D>;
    type Output = Bound<'py, Self::Target>;
    type Error = Infallible;

    fn into_pyobject(self, py: Python<'py>) -> Result<Self::Output, Infallible> {
        Ok(self.0.into_pyarray(py))
    }
}

/// Indices of shape `(k, 2)`, as a result.
pub type EdgeArray = Array<i64, Ix2>;

pub fn edge_array(edges: impl IntoIterator<Item = Edge>) -> EdgeArray {
    Array(Vec::from_iter(edges.into_iter().map(|edge| edge.map(i64::from))).into())
}

/// Indices of shape `(k, 2)`, as an argument.
pub struct Edges(pub Vec<Edge>);

impl FromPyObject<'_, '_> for Edges {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let array: PyReadonlyArray2<i64> = object.extract()?;
        let array = array.as_array();
        if array.ncols() != 2 {
            return Err(PyValueError::new_err("edges must have shape (k, 2)"));
        }
        reserve(array.nrows(), 0)?;
        let index = |value: i64| {
            u32::try_from(value)
                .map_err(|_| PyValueError::new_err(format!("variable {value} is out of range")))
        };
        let edges = array.rows().into_iter().map(|row| Ok([index(row[0])?, index(row[1])?]));
        edges.collect::<PyResult<_>>().map(Self)
    }
}

/// Real columns, each row's level, and the number of levels, as an argument.
pub struct Covariates(pub isingrs_core::data::Covariates);

impl FromPyObject<'_, '_> for Covariates {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let (values, levels, count): (PyReadonlyArray2<f64>, PyReadonlyArray1<u32>, usize) =
            object.extract()?;
        let (values, levels) = (values.as_array(), levels.as_array());
        reserve(0, values.len() + levels.len())?;
        isingrs_core::data::Covariates::new(values.to_owned(), levels.to_vec(), count)
            .map(Self)
            .map_err(to_exception)
    }
}

/// Each variable's slopes on the real covariates, and the effects of the levels, as an argument.
pub struct Effects(pub isingrs_core::model::Effects);

impl FromPyObject<'_, '_> for Effects {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let (slopes, levels): (PyReadonlyArray2<f64>, PyReadonlyArray2<f64>) = object.extract()?;
        let [slopes, levels] = [slopes, levels].map(|own| own.as_array().to_owned());
        Ok(Self(isingrs_core::model::Effects { slopes, levels }))
    }
}
