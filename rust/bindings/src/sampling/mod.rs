use isingrs_core::{bits, sample};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::model::Model;
use crate::runner::Runner;
use crate::samples::Samples;

#[pyfunction]
fn draw(
    py: Python<'_>,
    runner: &Runner,
    model: &Model,
    evidence: PyReadonlyArray1<i8>,
    rows: usize,
    sweeps: usize,
    seed: u64,
) -> PyResult<Samples> {
    let evidence = evidence.as_slice()?;
    let job = |control: &_| {
        bits::Samples::new(sample::draw(&model.0, evidence, rows, sweeps, seed, control)?, None)
    };
    runner.run(py, f64::INFINITY, job).map(Samples)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(draw, module)?)
}
