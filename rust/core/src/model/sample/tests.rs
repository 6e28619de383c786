use rand::RngExt;

use super::batch::{ChainBatch, Shape};
use super::gibbs::Gibbs;
use super::layout::SiteLayout;
use super::mixing::Snapshot;
use super::noise::Noise;
use super::{Chains, perfect};
use crate::data::BitMatrix;
use crate::simd::{Block, Vector};
use crate::testing::on_every_backend;
use crate::{Control, Model, rng};

/// Each variable is joined to those that lie `steps` ahead on a ring, with couplings of both signs.
fn ring(n: u32, steps: impl Iterator<Item = u32>, strength: f64) -> Model {
    let mut rng = rng::stream(0, 0);
    let edges: Vec<_> = steps.flat_map(|step| (0..n).map(move |v| [v, (v + step) % n])).collect();
    let couplings = edges.iter().map(|_| rng.random_range(-strength..strength)).collect();
    Model::new(edges, couplings, (0..n).map(|_| rng.random_range(-0.5..0.5)).collect()).unwrap()
}

fn row(table: &BitMatrix, row: usize) -> Vec<i8> {
    (0..table.columns()).map(|column| 2 * i8::from(table.get(row, column)) - 1).collect()
}

#[test]
fn each_lane_of_the_noise_is_xoshiro() {
    use rand::{Rng, SeedableRng};
    let mut seeder = rand_xoshiro::SplitMix64::seed_from_u64(5);
    let words: [u64; 32] = std::array::from_fn(|_| seeder.next_u64());
    let state = [3, 11, 19, 27].map(|k| words[k].to_le_bytes());
    let mut expected = rng::Stream::from_seed(bytemuck::cast(state));
    let mut noise = Noise::<Block>::new(5);
    (0..20).for_each(|_| assert_eq!(noise.bits().0[3], expected.next_u64()));
}

#[test]
fn chunks_cover_all_sites_and_those_of_one_stage_share_no_edge() {
    let layout = SiteLayout::new(ring(20_001, [1, 7, 500].into_iter(), 0.3).graph());
    assert!(layout.stages.iter().any(|chunks| chunks.len() > 1));
    assert!(layout.stages.concat().into_iter().flatten().eq(0..layout.sites()));
    for chunks in &layout.stages {
        let stage = chunks[0].start..chunks.last().unwrap().end;
        for chunk in chunks {
            let links = chunk.clone().flat_map(|site| layout.links(site));
            let mut far = links.map(|link| layout.neighbours[link] as usize);
            assert!(far.all(|site| chunk.contains(&site) || !stage.contains(&site)));
        }
    }
}

#[test]
fn bounds_enclose_every_chain() {
    let control = Control::default();
    for (reach, lanes) in [(2, 10), (2, 512), (6, 512), (40, 512)] {
        let mut gibbs = Gibbs::new(&ring(100, 1..=reach, 0.8 / f64::from(reach)));
        gibbs.tabulate();
        let shape = Shape::of(lanes, 0);
        let mut chains = ChainBatch::random(100, shape, 0).unwrap();
        let mut bounds = ChainBatch::<2>::new(100, shape).unwrap();
        bounds.spins.fill([shape.mask(), Block::zero()]);
        for seed in 0..60 {
            gibbs.sweep(&mut chains, seed, &control).unwrap();
            gibbs.sweep(&mut bounds, seed, &control).unwrap();
            for ([upper, lower], &spins) in bounds.spins.iter().zip(chains.blocks()) {
                assert_eq!(
                    lower.and_not(spins).or(spins.and_not(*upper)).and(shape.mask()),
                    Block::zero()
                );
            }
        }
        assert!(bounds.spins.iter().all(|[upper, lower]| upper == lower));
    }
}

#[test]
fn lookups_change_no_bit() {
    for strength in [1e-9, 0.05, 3.0, 1e6] {
        let mut gibbs = Gibbs::new(&ring(300, 1..=140, strength));
        let run = |gibbs: &Gibbs| {
            let mut batch = ChainBatch::random(300, Shape::of(512, 0), 0).unwrap();
            (0..10).for_each(|seed| gibbs.sweep(&mut batch, seed, &Control::default()).unwrap());
            batch.spins
        };
        let plain = run(&gibbs);
        gibbs.tabulate();
        on_every_backend(|_| assert!(run(&gibbs) == plain));
    }
}

#[test]
fn the_sample_from_the_past_does_not_depend_on_the_first_horizon() {
    let gibbs = Gibbs::new(&ring(50, 1..=2, 0.4));
    let draw = |horizon| {
        let mut bounds = ChainBatch::new(50, Shape::of(512, 0)).unwrap();
        perfect::from_the_past(&gibbs, &mut bounds, horizon, 3, &Control::default()).unwrap();
        bounds.spins
    };
    assert_eq!(draw(1), draw(300));
}

#[test]
fn log_weights_match_the_model() {
    let (model, other) = (ring(70, 1..=3, 0.3), ring(70, 1..=3, 40.0));
    on_every_backend(|_| {
        let chains = Chains::new(&model, 700, 0).unwrap();
        let table = chains.spins().unwrap();
        let weights = chains.log_weights(other.couplings(), other.fields());
        assert_eq!(weights.len(), 700);
        for (chain, weight) in weights.into_iter().enumerate() {
            assert!((weight - other.log_weight(&row(&table, chain))).abs() < 1e-9);
        }
    });
}

#[test]
fn chains_keep_their_state_under_new_parameters() {
    let model = ring(9, 1..=2, 0.3);
    let mut chains = Chains::new(&model, 600, 0).unwrap();
    let mut start = BitMatrix::zeros(600, 9).unwrap();
    (0..600).step_by(3).for_each(|row| (0..9).for_each(|column| start.set(row, column, true)));
    chains.set_spins(&start);
    chains.set_parameters(&[50.0; 18], &[0.0; 9]);
    chains.sweep(10, &Control::default()).unwrap();
    assert_eq!(chains.spins().unwrap(), start);
    chains.set_parameters(&[0.0; 18], &[50.0; 9]);
    chains.sweep(1, &Control::default()).unwrap();
    assert_eq!(chains.spins().unwrap(), BitMatrix::ones(600, 9).unwrap());
}

#[test]
fn the_tests_of_mixing_see_starts_and_frozen_edges() {
    let (model, columns, sums) = (ring(8, 1..=1, 0.3), [0, 1, 2, 3, 4, 5, 6, 7], [[0.0; 2]; 1024]);
    let snapshot = |table| Snapshot { model: &model, table, columns: &columns, sums: &sums };
    let [first, second] =
        [0, 1].map(|seed| Chains::new(&model, 1024, seed).unwrap().spins().unwrap());
    assert!(snapshot(&first).compare_starts().passes(1e-2));
    assert!(snapshot(&first).compare_times(&snapshot(&second)).passes(1e-2));

    let mut stuck = first.clone();
    (0..1024).step_by(7).for_each(|row| stuck.set(row, 3, true));
    assert!(!snapshot(&stuck).compare_starts().passes(1e-8));

    // Negating half of the rows hides all memory from single spins.
    let mut negated = first.clone();
    (0..8).for_each(|column| negated.words_mut(column).iter_mut().for_each(|w| *w ^= 0xFFFF_FFFF));
    assert!(!snapshot(&first).compare_times(&snapshot(&negated)).passes(1e-8));
}
