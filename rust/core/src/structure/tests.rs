//! The learners that regress, on planted graphs.

use super::nodewise::{ScreeningLoss, interaction_screening, nodewise_lasso};
use super::sparse::sparse_ising;
use crate::cluster::Executor;
use crate::data::{Samples, originals};
use crate::fit::pseudo_likelihood;
use crate::graph::sorted;
use crate::model::sample::{Request, draw};
use crate::testing::{pack, random_table};
use crate::{Control, Model};

/// A ring with a hub of twelve spokes, too many for a joint type; and samples of it.
fn planted(seed: u64) -> (Model, Samples) {
    let edges = (0..30).map(|v| [v, (v + 1) % 30]).chain((0..12).map(|k| [2 * k, 30]));
    let edges = sorted(edges.collect());
    let couplings = (0..edges.len()).map(|k| [0.35, -0.3, 0.25][k % 3]).collect();
    let model =
        Model::new(edges, couplings, (0..31).map(|v| 0.4 * f64::from(v).sin()).collect()).unwrap();
    let request = Request {
        rows: 20_000,
        method: "auto".parse().unwrap(),
        sweeps: None,
        evidence: &[0; 31],
        seed,
    };
    let table = draw(&model, request, &Control::default()).unwrap().0;
    (model, Samples::new(table, None).unwrap())
}

#[test]
fn sparse_ising_finds_the_graph_and_joins_a_copy_to_its_original_alone() {
    let (truth, samples) = planted(0);
    let samples = samples.select_columns(&Vec::from_iter((0..31).chain([4]))).unwrap();
    let edges =
        sparse_ising(&samples, [&[], &[]], Some(0), true, &Executor::default()).unwrap().edges();
    assert_eq!(edges, sorted([truth.edges(), &[[4, 31]]].concat()));
}

#[test]
fn every_regression_comes_close_to_the_true_couplings() {
    let ((truth, samples), control) = (planted(1), &Executor::default());
    let losses = [ScreeningLoss::Exp, ScreeningLoss::Log, ScreeningLoss::Logistic];
    let mut fits = Vec::from(
        losses.map(|loss| interaction_screening(&samples, loss, 0.2, 0.0, control).unwrap().model),
    );
    fits.push(nodewise_lasso(&samples, 0.25, true, None, control).unwrap().model);
    fits.push(pseudo_likelihood(&samples, None, Some(1.0), control).unwrap().fit.model);
    let coupling =
        |model: &Model, i, j| model.graph().find_edge(i, j).map_or(0.0, |k| model.couplings()[k]);
    for (fit, i, j) in fits.iter().flat_map(|fit| (0..31 * 31).map(move |k| (fit, k / 31, k % 31)))
    {
        assert!((coupling(fit, i, j) - coupling(&truth, i, j)).abs() < 0.09);
    }
}

#[test]
fn columns_that_chance_could_have_made_equal_are_no_copies() {
    let mut table = random_table((1000, 40), 0.0, 0);
    for (column, ones) in [(0, 1), (1, 1), (2, 3), (3, 3), (4, 0), (5, 0)] {
        table
            .column_mut(column)
            .indexed_iter_mut()
            .for_each(|(row, cell)| *cell = f32::from(row < ones));
    }
    assert_eq!(originals(&pack(&table), &Control::default()).unwrap()[..7], [0, 1, 2, 2, 4, 5, 6]);
}
