use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ndarray::Array2;

use super::*;
use crate::cluster::Executor;
use crate::data::Samples;
use crate::testing::{on_every_backend, pack, random_table};

fn count_plainly(table: &Array2<f32>, samples: &Samples, variables: &[u32]) -> Vec<u64> {
    let mut cells = vec![0; 1 << variables.len()];
    for (r, row) in table.rows().into_iter().enumerate() {
        let index = variables.iter().fold(0.0, |index, &v| 2.0 * index + row[v as usize]);
        if !index.is_nan() {
            cells[index as usize] += samples.weight(r);
        }
    }
    cells
}

/// Tables around word, block and sweep boundaries, with and without gaps and weights.
fn cases(columns: usize) -> Vec<(Array2<f32>, Samples)> {
    let mut cases = Vec::new();
    for rows in [2, 63, 64, 65, 129, 511, 512, 513, 12_289] {
        for missing in [0.0, 0.1] {
            let mut table = random_table((rows, columns), missing, rows as u64);
            // The variable that extends a joint type has no gaps.
            table.column_mut(7).mapv_inplace(|cell| cell.max(0.0));
            // Mixed weights; and long runs of one weight, zero among them, with a few large ones.
            let runs = |row| if row % 4000 == 1 { 70_001 } else { (row / 3000 + 3) % 4 };
            for weight in [|row| row * row % 11, runs] {
                let weights = (1..=rows as u64).map(weight).collect();
                cases.push((table.clone(), pack(&table).with_weights(Some(weights)).unwrap()));
            }
            cases.push((table.clone(), pack(&table)));
        }
    }
    cases
}

#[test]
fn joint_counts_equal_plain_counting() {
    let order = [7, 2, 10, 0, 5, 1, 9, 3, 8, 4, 6];
    let cases = cases(order.len());
    let (mut extensions, control) = (JointExtensions::default(), Executor::default());
    on_every_backend(|backend| {
        for (table, samples) in &cases {
            let arranged = arranged_for_counting(samples, 1e9, &control).unwrap();
            for variables in (0..=order.len()).map(|k| &order[..k]) {
                let expected = count_plainly(table, samples, variables);
                for samples in [samples, &arranged] {
                    let mut cells = vec![0; expected.len()];
                    joint_counts(samples, variables, &mut cells);
                    assert_eq!(cells, expected, "{backend:?}");
                }
                if let [other, fixed @ ..] = variables
                    && fixed.len() >= 2
                {
                    let types = extensions.count(samples, fixed, [*other; 9].into_iter(), &control);
                    assert!(types.unwrap().eq([&expected; 9]), "{backend:?}");
                }
            }
        }
    });
}

#[test]
fn the_scan_visits_each_varying_pair_once() {
    let wide = random_table((70, 401), 0.0, 1);
    for (table, samples) in cases(19).into_iter().chain([(wide.clone(), pack(&wide))]) {
        let n = table.ncols() as u32;
        let expected: Vec<Pair> = (0..n)
            .flat_map(|i| (i + 1..n).map(move |j| [i, j]))
            .map(|edge| (edge, count_plainly(&table, &samples, &edge)))
            .filter(|(_, c)| (c[0] + c[1]).min(c[2] + c[3]).min(c[0] + c[2]).min(c[1] + c[3]) > 0)
            .map(|(edge, cells)| Pair { edge, table: PairTable(cells.try_into().unwrap()) })
            .collect();
        on_every_backend(|backend| {
            let found = Mutex::new(Vec::new());
            let keep = |pairs: &[Pair]| {
                found.lock().unwrap().extend_from_slice(pairs);
                Ok(())
            };
            scan_pairs(&samples, Screen::default(), &Executor::default(), keep).unwrap();
            let mut found = found.into_inner().unwrap();
            found.sort_by_key(|pair: &Pair| pair.edge);
            assert_eq!(found, expected, "{backend:?}");
        });
    }
}

#[test]
fn wide_tables_are_counted_as_narrow_ones_are() {
    for (rows, missing) in [(1500, 0.2), (10_240, 0.0), (10_241, 0.0)] {
        let mut table = random_table((rows, 1601), missing, 4);
        // Skewed columns fill one bucket, and leave others empty.
        table.slice_mut(ndarray::s![9.., 600..640]).fill(1.0);
        table.slice_mut(ndarray::s![9.., 1590..]).fill(0.0);
        let samples = pack(&table);
        let checksum = |samples: &Samples, scale: u64| {
            let sum = AtomicU64::new(0);
            let hash = |pair: &Pair| {
                let parts = pair.table.0.map(|count| count * scale).into_iter();
                parts.chain(pair.edge.map(u64::from)).fold(0, crate::rng::child_seed)
            };
            let add = |pairs: &[Pair]| {
                sum.fetch_add(pairs.iter().map(hash).fold(0, u64::wrapping_add), Relaxed);
                Ok(())
            };
            scan_pairs(samples, Screen::default(), &Executor::default(), add).unwrap();
            sum.into_inner()
        };
        // Large weights send a table through the popcount kernel.
        let expected = checksum(&samples.with_weights(Some(vec![1000; rows])).unwrap(), 1);
        on_every_backend(|backend| assert_eq!(checksum(&samples, 1000), expected, "{backend:?}"));
    }
}

#[test]
fn tabulated_and_direct_statistics_agree() {
    let samples = pack(&random_table((300, 4), 0.2, 2));
    let mut cells = [0; 16];
    joint_counts(&samples, &[0, 1, 2, 3], &mut cells);
    let direct = 2.0 * cells.iter().sum::<u64>() as f64 * conditional_information(&cells);
    assert!((GTest::new(&samples).statistic(&cells) - direct).abs() < 1e-10);
}

#[test]
fn a_cancelled_scan_stops() {
    let control = Executor::default();
    control.cancel();
    let samples = pack(&random_table((64, 40), 0.0, 3));
    let outcome = scan_pairs(&samples, Screen::default(), &control, |_| Ok(()));
    assert_eq!(outcome, Err(crate::Error::Cancelled));
}
