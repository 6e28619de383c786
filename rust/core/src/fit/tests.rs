use ndarray::s;

use super::*;
use crate::Control;
use crate::count::PairTable;
use crate::model::enumeration::{enumerate, mass};
use crate::testing::{pack, random_table};

#[test]
fn a_forest_keeps_the_means_where_cells_are_missing_and_ties_copies() {
    let mut table = random_table((400, 5), 0.3, 0);
    let first = table.column(0).to_owned();
    table.slice_mut(s![..300, 1]).assign(&first.slice(s![..300]));
    table.column_mut(4).assign(&first);
    let (samples, edges, control) = (pack(&table), [[0, 1], [1, 2], [0, 4]], Control::default());
    let canonical = fit_canonically(&samples, edges.into(), (0.0, 5.0), &control).unwrap();
    for Fit { model, means, .. } in
        [canonical, fit_on_graph(&samples, (&edges, &[]), Start::default(), &control).unwrap()]
    {
        let law = enumerate(&model).0;
        assert!((0..5).all(|v| (mass(&law, |s| s >> v & 1 == 1) - means[v]).abs() < 1e-6));
        assert!((0..5).all(|v| (means[v] - samples.share(v)).abs() < 0.05));
        assert!(mass(&law, |s| s & 1 != s >> 4) < 0.005);
    }
}

#[test]
fn the_exact_likelihood_matches_every_pair() {
    let samples = pack(&random_table((200, 6), 0.0, 0));
    let options = Options { ridge: Some(0.0), exact: Some(true), effort: 1.0, seed: 0 };
    let fit = maximum_likelihood(&samples, None, options, &Control::default()).unwrap().fit;
    let law = enumerate(&fit.model).0;
    assert!(fit.likelihood.unwrap().converged && fit.model.edges().len() == 15);
    for &[i, j] in fit.model.edges() {
        for (cell, count) in PairTable::of(&samples, [i, j]).0.into_iter().enumerate() {
            let expected = 200.0 * mass(&law, |s| 2 * (s >> i & 1) + (s >> j & 1) == cell);
            assert!((expected - count as f64).abs() < 0.01);
        }
    }
}
