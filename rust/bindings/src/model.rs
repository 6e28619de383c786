use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::convert::{edges_from_array, edges_to_array, reserve, to_exception};

#[pyclass(frozen, module = "isingrs._core")]
pub struct Model(pub isingrs_core::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(
        edges: PyReadonlyArray2<i64>,
        couplings: PyReadonlyArray1<f64>,
        fields: PyReadonlyArray1<f64>,
    ) -> PyResult<Self> {
        reserve(couplings.len()? + fields.len()?, 0)?;
        let (couplings, fields) = (couplings.as_array().to_vec(), fields.as_array().to_vec());
        let model = isingrs_core::Model::new(edges_from_array(edges)?, couplings, fields);
        model.map(Self).map_err(to_exception)
    }

    fn edges<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<i64>> {
        edges_to_array(py, self.0.edges())
    }

    fn couplings<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, self.0.couplings())
    }

    fn fields<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, self.0.fields())
    }
}
