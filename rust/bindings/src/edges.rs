//! Edge lists as sets.

use isingrs_core::graph::{self, Edge};
use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::convert::{edges_from_array, edges_to_array};

#[pyfunction]
fn sorted_edges<'py>(
    py: Python<'py>,
    edges: PyReadonlyArray2<i64>,
) -> PyResult<Bound<'py, PyArray2<i64>>> {
    Ok(edges_to_array(py, &graph::sorted(edges_from_array(edges)?)))
}

/// The sorted edges that only the first list has, those that only the second has, and the number
/// that both have.
#[pyfunction]
fn edge_differences(
    first: PyReadonlyArray2<i64>,
    second: PyReadonlyArray2<i64>,
) -> PyResult<(Vec<Edge>, Vec<Edge>, usize)> {
    let first = graph::sorted(edges_from_array(first)?);
    let second = graph::sorted(edges_from_array(second)?);
    let only_first = graph::difference(&first, &second);
    let shared = first.len() - only_first.len();
    Ok((only_first, graph::difference(&second, &first), shared))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(sorted_edges, module)?)?;
    module.add_function(wrap_pyfunction!(edge_differences, module)?)
}
