//! The methods of [`Samples`].

use std::fs::File;
use std::path::PathBuf;

use isingrs_core::data::{self, BitMatrix, DesignEffect, DistinctRows};
use isingrs_core::dependence::{self, Search};
use isingrs_core::simd::Block;
use isingrs_core::{count, require};
use ndarray::{Array2, ArrayView2, Ix2};
use numpy::{PyReadonlyArray2, PyReadwriteArray2};

use crate::prelude::*;

fn matrix_from_words(rows: usize, words: ArrayView2<u64>) -> isingrs_core::Result<BitMatrix> {
    require!(words.ncols() >= rows.div_ceil(64), "the words do not hold {rows} rows");
    let mut matrix = BitMatrix::zeros(rows, words.nrows())?;
    matrix.put_words(0, words);
    Ok(matrix)
}

#[pymethods]
impl Samples {
    #[new]
    fn new(
        runner: &Runner,
        rows: usize,
        values: PyReadonlyArray2<u64>,
        seen: Option<PyReadonlyArray2<u64>>,
    ) -> PyResult<Self> {
        let (values, seen) = (values.as_array(), seen.as_ref().map(|seen| seen.as_array()));
        reserve(values.nrows(), rows)?;
        let read = |words| matrix_from_words(rows, words);
        let build = || data::Samples::new(read(values)?, seen.map(read).transpose()?);
        runner.run(cost::bits(64 * values.len()), |_| build()).map(Self)
    }

    /// The table whose values, and mask if it has one, lie in a file at these offsets.
    #[staticmethod]
    fn open(
        runner: &Runner,
        path: PathBuf,
        rows: usize,
        columns: usize,
        values: u64,
        seen: Option<u64>,
        mmap: bool,
    ) -> PyResult<Self> {
        reserve(columns, rows)?;
        let file = File::open(path)?;
        let all = || Vec::from_iter(0..columns as u32);
        let map = |offset| {
            let mapped = BitMatrix::map(&file, offset, rows, columns)?;
            if mmap { Ok(mapped) } else { mapped.select_columns(&all()) }
        };
        let build = || data::Samples::new(map(values)?, seen.map(map).transpose()?);
        runner.run(cost::bits(rows.saturating_mul(columns)), |_| build()).map(Self)
    }

    /// A copy of the columns from `start` to `stop`, padding included: their values, or their mask
    /// if it exists and is asked for.
    fn words(&self, start: usize, stop: usize, mask: bool) -> Array<u64, Ix2> {
        let matrix = self.0.seen().filter(|_| mask).unwrap_or(self.0.values());
        let columns = stop.min(matrix.columns()).saturating_sub(start);
        let shape = (columns, matrix.blocks_per_column() * Block::WORDS);
        Array(Array2::from_shape_fn(shape, |(column, word)| matrix.words(start + column)[word]))
    }

    fn is_clone_of(&self, other: &Self) -> bool {
        self.0.is_clone_of(&other.0)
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

    fn nonempty_total(&self) -> u64 {
        self.0.occupied()
    }

    /// For each variable, the weight of the rows where it is +1, and where it is seen.
    fn column_counts(&self) -> (Array<i64>, Array<i64>) {
        let signed = |counts: &[u64]| vector(counts.iter().map(|&count| count as i64));
        (signed(self.0.ones()), signed(self.0.observed()))
    }

    /// Which rows have a cell.
    fn occupied_rows(&self) -> Array<bool> {
        let words = self.0.seen().map(|_| self.0.occupied_rows());
        let has_cell =
            |row: usize| words.as_ref().is_none_or(|own| own[row / 64] >> (row % 64) & 1 == 1);
        vector((0..self.0.rows()).map(has_cell))
    }

    fn constant_columns(&self) -> Vec<usize> {
        (0..self.0.variables()).filter(|&variable| self.0.is_constant(variable)).collect()
    }

    fn weights(&self) -> Option<Array<u64>> {
        self.0.weights().map(|weights| vector(weights.counts().to_vec()))
    }

    #[getter]
    fn unit(&self) -> f64 {
        self.0.unit()
    }

    #[pyo3(signature = (runner, weights, unit = 1.0))]
    fn with_weights(
        &self,
        runner: &Runner,
        weights: Option<PyReadonlyArray1<u64>>,
        unit: f64,
    ) -> PyResult<Self> {
        let counts = weights.map(|weights| weights.as_array().to_vec());
        let weighted = runner.run(cost::reweighting(&self.0), |_| self.0.with_weights(counts))?;
        Ok(Self(weighted.with_unit(unit)))
    }

    /// The parts of the design effect, if the rows have one.
    fn effect(&self) -> Option<(f64, Array<f64>, Array<f64, Ix2>)> {
        let DesignEffect { repeats, weights, correlations } = self.0.effect()?.clone();
        Some((repeats, Array(weights), Array(correlations)))
    }

    fn with_effect(
        &self,
        parts: Option<(f64, PyReadonlyArray1<f64>, PyReadonlyArray2<f64>)>,
    ) -> PyResult<Self> {
        let effect = parts.map(|(repeats, weights, correlations)| DesignEffect {
            repeats,
            weights: weights.to_owned_array(),
            correlations: correlations.to_owned_array(),
        });
        self.0.clone().with_effect(effect).map(Self).map_err(to_exception)
    }

    fn covariates(&self) -> Option<(Array<f64, Ix2>, Array<u32>, usize)> {
        let own = self.0.covariates()?;
        Some((Array(own.values().clone()), vector(own.levels().to_vec()), own.level_count()))
    }

    fn with_covariates(&self, covariates: Option<Covariates>) -> PyResult<Self> {
        self.0.clone().with_covariates(covariates.map(|own| own.0)).map(Self).map_err(to_exception)
    }

    #[getter]
    fn has_covariates(&self) -> bool {
        self.0.covariates().is_some()
    }

    /// The design effect of each row of variables.
    fn effects_on(&self, tuples: PyReadonlyArray2<u32>) -> PyResult<Array<f64>> {
        let effect = |own: Vec<u32>| self.0.check_variables(&own).map(|()| self.0.effect_on(&own));
        let effects = tuples.as_array().outer_iter().map(|own| effect(own.to_vec())).collect();
        Result::<Vec<f64>, _>::map(effects, vector).map_err(to_exception)
    }

    /// The mean design effect of the pairs that vary.
    fn typical_effect(&self) -> f64 {
        self.0.typical_effect()
    }

    /// The table with its design effect, and the length of a block if it is in time order.
    fn assess(
        &self,
        runner: &Runner,
        groups: Option<PyReadonlyArray1<u32>>,
        search: &str,
    ) -> PyResult<(Self, Option<usize>)> {
        let groups = groups.map(|groups| groups.as_array().to_vec());
        let search = match search {
            "auto" => Search::Auto,
            "time" => Search::Time,
            _ => Search::Nothing,
        };
        let found = runner.run(20.0 * cost::gathering(&self.0, 0), |control| {
            dependence::assess(&self.0, groups.as_deref(), search, control)
        })?;
        Ok((Self(found.samples), found.block_length))
    }

    fn flipped(&self, variables: Vec<u32>) -> PyResult<Self> {
        self.0.clone().flipped(&variables).map(Self).map_err(to_exception)
    }

    fn select_columns(&self, runner: &Runner, columns: Vec<u32>) -> PyResult<Self> {
        let cost = cost::columns(&self.0, columns.len());
        runner.run(cost, |_| self.0.select_columns(&columns)).map(Self)
    }

    fn select_rows(&self, runner: &Runner, rows: PyReadonlyArray1<usize>) -> PyResult<Self> {
        reserve(0, rows.len()?)?;
        let rows = rows.as_array().to_vec();
        let cost = cost::gathering(&self.0, rows.len());
        runner.run(cost, |control| self.0.select_rows(&rows, true, control)).map(Self)
    }

    fn repeated(&self, runner: &Runner, counts: PyReadonlyArray1<i64>) -> PyResult<Self> {
        let counts: Vec<u64> = counts.as_array().iter().map(|&count| count as u64).collect();
        let cost = cost::gathering(&self.0, counts.len());
        runner.run(cost, |control| self.0.repeated(counts, control)).map(Self)
    }

    /// The rows of this table and then those of `lower`, without their weights.
    fn stacked(&self, runner: &Runner, lower: &Self) -> PyResult<Self> {
        let rows = self.0.rows() + lower.0.rows();
        reserve(self.0.variables(), rows)?;
        let (parts, cost) =
            (vec![self.0.clone(), lower.0.clone()], cost::bits(rows * self.0.variables()));
        runner.run(cost, |control| data::Samples::stack(parts, control)).map(Self)
    }

    /// Each pattern once, unweighted, and the pattern of each row.
    fn distinct_rows(&self, runner: &Runner) -> PyResult<(Self, Array<isize>)> {
        reserve(0, self.0.rows())?;
        runner.run(cost::gathering(&self.0, self.0.rows()), |control| {
            let DistinctRows { first_rows, patterns } = DistinctRows::of(&self.0, control)?;
            let distinct = self.0.select_rows(&first_rows, false, control)?;
            Ok((Self(distinct), vector(patterns.iter().map(|&pattern| pattern as isize))))
        })
    }

    /// Fills an array that NumPy allocated, since NumPy asks for huge pages.
    fn unpack_into(&self, runner: &Runner, mut spins: PyReadwriteArray2<i8>) -> PyResult<()> {
        let spins = spins.as_array_mut();
        runner.run(cost::cells(spins.len()), |control| self.0.unpack_into(spins, control))
    }

    fn counts(&self, runner: &Runner, tuples: PyReadonlyArray2<u32>) -> PyResult<Array<u64, Ix2>> {
        reserve(0, tuples.as_array().len())?;
        let tuples = tuples.to_owned_array();
        runner.run(cost::joint_counts(&self.0, tuples.dim()), |control| {
            count::joint_counts_batch(&self.0, tuples.view(), control).map(Array)
        })
    }

    fn information(&self, runner: &Runner, tuples: PyReadonlyArray2<u32>) -> PyResult<Array<f64>> {
        reserve(0, tuples.as_array().len())?;
        let tuples = tuples.to_owned_array();
        runner.run(cost::joint_counts(&self.0, tuples.dim()), |control| {
            count::conditional_information_batch(&self.0, tuples.view(), control).map(vector)
        })
    }

    fn correlation_matrix(&self, runner: &Runner) -> PyResult<Array<f64, Ix2>> {
        let cost = cost::all_pairs(&self.0);
        runner.run(cost, |control| count::correlation_matrix(&self.0, control)).map(Array)
    }

    fn information_matrix(&self, runner: &Runner) -> PyResult<Array<f64, Ix2>> {
        let cost = cost::all_pairs(&self.0);
        runner.run(cost, |control| count::mutual_information_matrix(&self.0, control)).map(Array)
    }
}
