//! Drawing rows: from a model, and from a table.

use isingrs_core::model::ShiftedModel;
use isingrs_core::model::sample::{self, Request, SamplerRun};
use isingrs_core::{data, rng};

use crate::prelude::*;

/// The fields of `isingrs.SamplingRun`.
fn describe(run: SamplerRun) -> PyResult<Record> {
    record! {
        method: run.method.name(),
        n_variables: run.variables,
        exact: !run.method.is_markov(),
        sweeps: run.sweeps,
        n_temperatures: run.temperatures,
        r_hat: run.diagnostics.as_ref().map(|found| found.r_hat),
        autocorrelation: run.diagnostics.as_ref().map(|found| found.autocorrelation),
    }
}

#[pyfunction]
pub fn draw_samples(
    runner: &Runner,
    model: IsingModel,
    rows: usize,
    method: &str,
    sweeps: Option<usize>,
    evidence: PyReadonlyArray1<i8>,
    seed: u64,
) -> PyResult<(Samples, Vec<Record>)> {
    let evidence = evidence.as_slice()?;
    let (samples, runs) = runner.run(cost::UNBOUNDED, |control| {
        let request = Request { rows, method: method.parse()?, sweeps, evidence, seed };
        let (table, runs) = sample::draw(&model, request, control)?;
        Ok((Samples(data::Samples::new(table, None)?), runs))
    })?;
    reserve(0, rows)?;
    Ok((samples, runs.into_iter().map(describe).collect::<PyResult<_>>()?))
}

#[pyfunction]
pub fn draw_shifted(
    runner: &Runner,
    shifted: (IsingModel, Effects, Covariates),
    starts: PackedSamples,
    seed: u64,
) -> PyResult<Samples> {
    let (model, effects, covariates) = shifted;
    runner.run(cost::UNBOUNDED, |control| {
        let shifted = ShiftedModel::new(&model, &effects.0, &covariates.0)?;
        data::Samples::new(sample::draw_shifted(shifted, starts.values(), seed, control)?, None)
            .map(Samples)
    })
}

#[pyfunction]
pub fn draw_counts(
    py: Python,
    urn: PyReadonlyArray1<u32>,
    kinds: usize,
    size: usize,
    replace: bool,
    seed: u64,
    stream: u64,
) -> PyResult<Array<i64>> {
    reserve(0, urn.len()?)?;
    let (urn, mut rng) = (urn.to_vec()?, rng::stream(seed, stream));
    let counts = py.detach(|| data::draw_counts(urn, kinds, size, replace, &mut rng));
    Ok(vector(counts.map_err(to_exception)?.into_iter().map(|count| count as i64)))
}
