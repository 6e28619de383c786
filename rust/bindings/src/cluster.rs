//! A Python object as the core's cluster, and what its workers call.

use std::sync::{Arc, Mutex};

use isingrs_core::cluster::{Cluster, Pending};
use isingrs_core::data::BitMatrix;
use isingrs_core::{Error, Result, data};
use numpy::PyReadonlyArray2;
use pyo3::exceptions::PyValueError;
use pyo3::types::PyBytes;

use crate::prelude::*;

/// Wraps an object with the methods of `isingrs.cluster._Session`.
#[derive(Debug)]
pub struct PythonCluster {
    session: Py<PyAny>,
    slots: usize,
    /// The first exception that it raised, which the core sees as a cancellation.
    failure: Arc<Mutex<Option<PyErr>>>,
}

impl PythonCluster {
    pub fn new(session: &Bound<'_, PyAny>) -> PyResult<Self> {
        let slots = session.getattr("slots")?.extract()?;
        Ok(Self { session: session.clone().unbind(), slots, failure: Default::default() })
    }

    pub fn take_failure(&self) -> Option<PyErr> {
        self.failure.lock().unwrap().take()
    }
}

fn call<T>(
    failure: &Mutex<Option<PyErr>>,
    body: impl FnOnce(Python<'_>) -> PyResult<T>,
) -> Result<T> {
    Python::attach(body).map_err(|exception| {
        failure.lock().unwrap().get_or_insert(exception);
        Error::Cancelled
    })
}

impl Cluster for PythonCluster {
    fn slots(&self) -> usize {
        self.slots
    }

    fn submit(&self, samples: &data::Samples, task: &[u8]) -> Result<Pending> {
        let poll = call(&self.failure, |py| {
            let arguments = (Samples(samples.clone()), PyBytes::new(py, task));
            self.session.call_method1(py, "submit", arguments)
        })?;
        let failure = self.failure.clone();
        Ok(Box::new(move || call(&failure, |py| poll.call0(py)?.extract(py))))
    }
}

/// A table that reaches a worker in pieces: its values and any mask, until it has finished.
#[pyclass(module = "isingrs._core")]
pub struct Assembly(Vec<BitMatrix>);

#[pymethods]
impl Assembly {
    #[new]
    fn new(rows: usize, columns: usize, has_mask: bool) -> PyResult<Self> {
        reserve(columns, rows)?;
        let matrices = (0..1 + usize::from(has_mask)).map(|_| BitMatrix::zeros(rows, columns));
        matrices.collect::<Result<_>>().map(Self).map_err(to_exception)
    }

    /// Takes what `Samples.words` gave for the columns from `first` on.
    fn put(&mut self, first: usize, words: PyReadonlyArray2<u64>, mask: bool) -> PyResult<()> {
        let words = words.as_array();
        let fits = |own: &&mut BitMatrix| first.saturating_add(words.nrows()) <= own.columns();
        let matrix = self.0.get_mut(usize::from(mask)).filter(fits);
        let matrix = matrix.ok_or_else(|| PyValueError::new_err("the piece is another table's"))?;
        matrix.put_words(first, words);
        Ok(())
    }

    fn finish(&mut self, runner: &Runner) -> PyResult<Samples> {
        let mut matrices = std::mem::take(&mut self.0).into_iter();
        let values = matrices.next().ok_or_else(|| PyValueError::new_err("it has finished"))?;
        runner.run(cost::UNBOUNDED, |_| data::Samples::new(values, matrices.next())).map(Samples)
    }
}

#[pyfunction]
pub fn serve(runner: &Runner, samples: PackedSamples, task: &[u8]) -> PyResult<Vec<u8>> {
    runner.run(cost::UNBOUNDED, |control| isingrs_core::worker::serve(&samples, task, control))
}
