use isingrs_core::bits::{self, BitMatrix, Cell, Packing};
use isingrs_core::{count, require};
use ndarray::{Array2, ArrayView2};
use numpy::{
    Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::convert::to_exception;
use crate::runner::Runner;

type Array<'py, T> = Bound<'py, PyArray2<T>>;

#[pyclass(frozen, module = "isingrs._core")]
pub struct Samples(pub bits::Samples);

impl Samples {
    /// About the nanoseconds that one sweep down one column takes.
    pub fn column_cost(&self) -> f64 {
        let digits = self.0.weights().map_or(1, |weights| weights.planes().columns());
        (self.0.values().blocks_per_column() * digits) as f64 * 4.0 + 20.0
    }

    /// About the nanoseconds that the all-pairs pass takes.
    pub fn all_pairs_cost(&self) -> f64 {
        (self.0.variables() as f64).powi(2) * self.column_cost()
    }

    fn sweep_cost(&self) -> f64 {
        self.0.variables() as f64 * self.column_cost()
    }

    fn joint_cost(&self, tuples: &Array2<u32>) -> f64 {
        tuples.nrows() as f64 * (tuples.ncols() as f64).exp2() * self.column_cost()
    }
}

fn matrix_from_words(rows: usize, words: ArrayView2<u64>) -> isingrs_core::Result<BitMatrix> {
    require!(words.ncols() == rows.div_ceil(64), "the words do not hold {rows} rows");
    let mut matrix = BitMatrix::zeros(rows, words.nrows())?;
    for (column, words) in words.rows().into_iter().enumerate() {
        matrix.words_mut(column).iter_mut().zip(words).for_each(|(to, from)| *to = *from);
    }
    matrix.clear_padding();
    Ok(matrix)
}

fn matrix_to_words<'py>(py: Python<'py>, matrix: &BitMatrix) -> Array<'py, u64> {
    let shape = (matrix.columns(), matrix.rows().div_ceil(64));
    Array2::from_shape_fn(shape, |(column, word)| matrix.words(column)[word]).into_pyarray(py)
}

#[pymethods]
impl Samples {
    #[new]
    fn new(
        py: Python<'_>,
        runner: &Runner,
        rows: usize,
        values: PyReadonlyArray2<u64>,
        seen: Option<PyReadonlyArray2<u64>>,
    ) -> PyResult<Self> {
        let (values, seen) = (values.as_array(), seen.as_ref().map(|seen| seen.as_array()));
        let read = |words| matrix_from_words(rows, words);
        let build = |_: &_| bits::Samples::new(read(values)?, seen.map(read).transpose()?);
        runner.run(py, values.len() as f64, build).map(Self)
    }

    fn words<'py>(&self, py: Python<'py>) -> (Array<'py, u64>, Option<Array<'py, u64>>) {
        (matrix_to_words(py, self.0.values()), self.0.seen().map(|seen| matrix_to_words(py, seen)))
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        (self.0.rows(), self.0.variables())
    }

    #[getter]
    fn total(&self) -> u64 {
        self.0.total()
    }

    #[getter]
    fn has_missing(&self) -> bool {
        self.0.seen().is_some()
    }

    fn occupied(&self) -> u64 {
        self.0.occupied()
    }

    fn ones<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.0.ones().iter().map(|&count| count as i64))
    }

    fn observed<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.0.observed().iter().map(|&count| count as i64))
    }

    fn weights<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<u64>>> {
        self.0.weights().map(|weights| PyArray1::from_slice(py, weights.counts()))
    }

    fn with_weights(
        &self,
        py: Python<'_>,
        runner: &Runner,
        weights: Option<PyReadonlyArray1<u64>>,
    ) -> PyResult<Self> {
        let counts = weights.map(|weights| weights.as_array().to_vec());
        let cost = 4.0 * (self.sweep_cost() + self.0.rows() as f64);
        runner.run(py, cost, |_| self.0.with_weights(counts)).map(Self)
    }

    fn flipped(&self, variables: Vec<u32>) -> PyResult<Self> {
        self.0.clone().flipped(&variables).map(Self).map_err(to_exception)
    }

    fn select_columns(&self, py: Python<'_>, runner: &Runner, columns: Vec<u32>) -> PyResult<Self> {
        let cost = columns.len() as f64 * self.column_cost();
        runner.run(py, cost, |_| self.0.select_columns(&columns)).map(Self)
    }

    fn select_rows(
        &self,
        py: Python<'_>,
        runner: &Runner,
        rows: PyReadonlyArray1<usize>,
    ) -> PyResult<Self> {
        let rows = rows.as_array().to_vec();
        let cost = rows.len() as f64 * self.0.variables() as f64;
        runner.run(py, cost, |control| self.0.select_rows(&rows, control)).map(Self)
    }

    /// Fills an array that NumPy allocated, since NumPy asks for huge pages.
    fn unpack_into(&self, py: Python<'_>, runner: &Runner, spins: Array<'_, i8>) -> PyResult<()> {
        let mut spins = spins.try_readwrite()?;
        let spins = spins.as_array_mut();
        runner.run(py, spins.len() as f64 / 2.0, |control| self.0.unpack_into(spins, control))
    }

    fn counts<'py>(
        &self,
        py: Python<'py>,
        runner: &Runner,
        tuples: PyReadonlyArray2<u32>,
    ) -> PyResult<Array<'py, u64>> {
        let tuples = tuples.to_owned_array();
        let job = |control: &_| count::joint_counts_batch(&self.0, tuples.view(), control);
        Ok(runner.run(py, self.joint_cost(&tuples), job)?.into_pyarray(py))
    }

    fn information<'py>(
        &self,
        py: Python<'py>,
        runner: &Runner,
        tuples: PyReadonlyArray2<u32>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let tuples = tuples.to_owned_array();
        let job =
            |control: &_| count::conditional_information_batch(&self.0, tuples.view(), control);
        Ok(runner.run(py, self.joint_cost(&tuples), job)?.into_pyarray(py))
    }

    fn correlation_matrix<'py>(
        &self,
        py: Python<'py>,
        runner: &Runner,
    ) -> PyResult<Array<'py, f64>> {
        let job = |control: &_| count::correlation_matrix(&self.0, control);
        Ok(runner.run(py, self.all_pairs_cost(), job)?.into_pyarray(py))
    }

    fn information_matrix<'py>(
        &self,
        py: Python<'py>,
        runner: &Runner,
    ) -> PyResult<Array<'py, f64>> {
        let job = |control: &_| count::mutual_information_matrix(&self.0, control);
        Ok(runner.run(py, self.all_pairs_cost(), job)?.into_pyarray(py))
    }
}

/// Holds `None` once it has finished.
#[pyclass(module = "isingrs._core")]
struct Packer(Option<bits::Packer>);

fn finished() -> PyErr {
    PyValueError::new_err("the packer has finished")
}

impl Packer {
    fn put_typed<'py, T: Cell + Element>(
        &mut self,
        runner: &Runner,
        first: usize,
        table: &Array<'py, T>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = table.py();
        let packer = self.0.as_mut().ok_or_else(finished)?;
        let table = table.try_readonly()?;
        let table = table.as_array();
        let cost = table.len() as f64 / 2.0;
        Ok(match runner.run(py, cost, |control| packer.put(first, table, control))? {
            Packing::Levels { low, high } => {
                (low.into_pyarray(py), high.into_pyarray(py)).into_pyobject(py)?.into_any()
            }
            Packing::NotBinary { column } => column.into_pyobject(py)?.into_any(),
        })
    }
}

#[pymethods]
impl Packer {
    #[new]
    fn new(rows: usize, columns: usize) -> PyResult<Self> {
        Ok(Self(Some(bits::Packer::new(rows, columns).map_err(to_exception)?)))
    }

    /// Returns each column's lowest and highest value, or the first column that has more.
    fn put<'py>(
        &mut self,
        runner: &Runner,
        first: usize,
        table: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        macro_rules! try_types {
            ($($cell:ty),+) => {$(
                if let Ok(table) = table.cast::<PyArray2<$cell>>() {
                    return self.put_typed(runner, first, table);
                }
            )+};
        }
        try_types!(i8, u8, i16, u16, i32, u32, i64, u64, f32, f64);
        Err(PyTypeError::new_err("expected a two-dimensional array of numbers"))
    }

    /// Negates the given variables on the way.
    fn finish(&mut self, py: Python<'_>, runner: &Runner, flipped: Vec<u32>) -> PyResult<Samples> {
        let packer = self.0.take().ok_or_else(finished)?;
        let cost = packer.cells() as f64 / 100.0;
        runner.run(py, cost, |_| packer.finish()?.flipped(&flipped)).map(Samples)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Samples>()?;
    module.add_class::<Packer>()
}
