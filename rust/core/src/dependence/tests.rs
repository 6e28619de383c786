use ndarray::Array2;

use super::*;
use crate::testing::{pack, random_table};

#[test]
fn groups_of_equal_rows_count_as_one_row_each() {
    let (table, control) = (random_table((300, 6), 0.1, 0), Control::default());
    let samples = pack(&Array2::from_shape_fn((1500, 6), |(row, v)| table[[row % 300, v]]));
    let groups = Vec::from_iter((0..1500).map(|row| row % 300));
    let found = assess(&samples, Some(&groups), Search::Auto, &control).unwrap();
    assert!(found.block_length.is_none() && (found.samples.effect_on(&[0, 1]) - 5.0).abs() < 1e-9);
}

#[test]
fn rows_that_are_held_for_a_while_have_bartletts_effect() {
    let (table, control) = (random_table((20_001, 4), 0.0, 0), Control::default());
    let samples = pack(&Array2::from_shape_fn((80_000, 4), |(row, v)| table[[(row + v) / 4, v]]));
    let found = assess(&samples, None, Search::Auto, &control).unwrap();
    // 1 + 2 (9 + 4 + 1) / 16.
    assert!(found.block_length.is_some() && (found.samples.effect_on(&[0, 1]) - 2.75).abs() < 0.1);
}
