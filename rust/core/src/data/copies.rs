use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHasher;
use statrs::function::factorial::ln_binomial;

use super::{BitMatrix, Samples};
use crate::prelude::*;
use crate::simd::vectorized;
use crate::tuning::count::{
    CHANCE_OF_FALSE_COPY, COLUMNS_PER_JOB, MOST_NEAR_COPIES, NEAR_COPY_MARGIN, near_copy_cells,
};

/// The one rule for copied columns. For each variable, the one that it equals or negates, gaps
/// included, in all rows that have weight or all but a few. It is its own original if there is none,
/// or if chance could have made one. Learners leave copies out and join each to its original alone.
pub fn originals(samples: &Samples, control: &Control) -> Result<Vec<u32>> {
    let mut counted = BitMatrix::ones(samples.rows(), 1)?;
    if let Some(weights) = samples.weights() {
        let weightless = weights.counts().iter().enumerate().filter(|(_, count)| **count == 0);
        weightless.for_each(|(row, _)| counted.set(row, 0, false));
    }
    let counted = counted.words(0);
    // Each word as (seen, values), negated if need be so that the first value is clear.
    let canonical = |variable: usize| {
        let values = samples.values().words(variable);
        let seen = samples.seen().map_or(counted, |seen| seen.words(variable));
        let words = (0..values.len()).map(move |w| (seen[w] & counted[w], values[w]));
        let first = words.clone().find(|&(seen, _)| seen != 0);
        let negate = first.map_or(0, |(seen, word)| (word >> seen.trailing_zeros() & 1) * u64::MAX);
        words.map(move |(seen, word)| (seen, (word ^ negate) & seen))
    };
    let fingerprint = |variable| {
        let mut hasher = FxHasher::default();
        canonical(variable).for_each(|words| words.hash(&mut hasher));
        hasher.finish()
    };
    let fingerprints: Vec<u64> =
        (0..samples.variables()).into_par_iter().map(fingerprint).collect();

    let mut originals: HashMap<u64, Vec<u32>> = HashMap::with_capacity(fingerprints.len());
    let pairs = (samples.variables() as f64).powi(2) / 2.0;
    let least_log_cases = (pairs / CHANCE_OF_FALSE_COPY).ln();
    let represent = |(variable, fingerprint): (usize, u64)| {
        // Two independent columns with these counts are equal in one of C(seen, ones) cases.
        let (ones, seen) = (samples.ones()[variable], samples.observed()[variable]);
        let [ones, seen] = [ones, seen].map(|count| (count as f64 * samples.unit()).round() as u64);
        let alike = originals.entry(fingerprint).or_default();
        let original = alike.iter().find(|&&o| canonical(o as usize).eq(canonical(variable)));
        if let Some(&original) = original.filter(|_| ln_binomial(seen, ones) > least_log_cases) {
            return original;
        }
        alike.push(variable as u32);
        variable as u32
    };
    let mut originals = Vec::from_iter(fingerprints.into_iter().enumerate().map(represent));
    join_near_copies(samples, counted, &mut originals, control)?;
    Ok(originals)
}

/// Joins the distinct columns that differ in only a few cells, if no other column comes close. Those
/// of a cold lattice also differ in few, but then so do their neighbours.
fn join_near_copies(
    samples: &Samples,
    counted: &[u64],
    originals: &mut [u32],
    control: &Control,
) -> Result<()> {
    let limit = |v: u32| {
        let (ones, seen) = (samples.ones()[v as usize], samples.observed()[v as usize]);
        near_copy_cells([seen, ones.min(seen - ones)].map(|count| count as f64 * samples.unit()))
    };
    let distinct = zip(0.., &*originals).filter(|&(v, &own)| v == own && limit(v) >= 1.0);
    let mut sketches = Vec::from_iter(distinct.map(|(v, _)| Sketch::new(samples, counted, v)));
    sketches.sort_by(|a, b| a.rarer.total_cmp(&b.rarer));
    let is_within = |a: &Sketch, b: &Sketch, cells: f64| {
        f64::from(a.least_distance(b)) <= cells
            && distance(samples, [a.variable, b.variable]) <= cells
    };
    let partners = |k: usize| {
        control.check()?;
        let (own, cells) = (&sketches[k], limit(sketches[k].variable));
        let end = sketches.partition_point(|other| other.rarer <= own.rarer + cells);
        let mut close = Vec::new();
        vectorized!({
            for (l, other) in zip(k + 1.., &sketches[k + 1..end]) {
                if own.least_distance(other) <= cells as u32 && close.len() < MOST_NEAR_COPIES {
                    close.push(l);
                }
            }
        });
        close.retain(|&l| is_within(own, &sketches[l], cells));
        Ok(close.into_iter().map(|l| (k, l)).collect())
    };
    let all = (0..sketches.len()).into_par_iter().with_min_len(COLUMNS_PER_JOB).map(partners);
    let mut sets = UnionFind::new(sketches.len());
    all.collect::<Result<Vec<Vec<_>>>>()?
        .concat()
        .into_iter()
        .for_each(|(k, l)| _ = sets.union(k, l));
    let sets = sets.into_labeling();
    let mut members = Vec::from_iter(0..sketches.len());
    members.sort_by_key(|&k| (sets[k], sketches[k].variable));
    let centre = |set: &[usize]| {
        let variable = |&k: &usize| sketches[k].variable;
        let distances = |k: &usize| {
            let own = variable(k);
            set.iter().map(move |l| distance(samples, [own, variable(l)]))
        };
        // The one that is nearest to the others, and of two the one with fewer gaps.
        let key = |k: &&usize| {
            let sum = distances(k).sum::<f64>() / samples.unit();
            (sum.round() as u64, Reverse(samples.observed()[variable(k) as usize]))
        };
        let centre = set.iter().min_by_key(key)?;
        let (own, cells) = (&sketches[*centre], limit(variable(centre)));
        let mut others = (0..sketches.len()).filter(|&l| sets[l] != sets[*centre]);
        let is_apart = !others.any(|l| is_within(own, &sketches[l], NEAR_COPY_MARGIN * cells));
        let is_tight = distances(centre).all(|distance| distance <= cells);
        (is_apart && is_tight)
            .then(|| Vec::from_iter(set.iter().map(|k| (variable(k), own.variable))))
    };
    let sets = members.par_chunk_by(|&k, &l| sets[k] == sets[l]);
    let sets = sets.filter(|set| (2..=MOST_NEAR_COPIES).contains(&set.len()));
    let joined: HashMap<u32, u32> =
        sets.take_any_while(|_| control.check().is_ok()).filter_map(centre).flatten().collect();
    originals.iter_mut().for_each(|own| *own = joined.get(own).copied().unwrap_or(*own));
    control.check()
}

/// A column in brief. Two columns differ in at least as many rows as their folds do in bits.
struct Sketch {
    variable: u32,
    /// How many rows have its rarer value.
    rarer: f64,
    /// The exclusive or of all its runs of 128 rows; and that of its negation.
    folds: [u128; 2],
}

impl Sketch {
    fn new(samples: &Samples, counted: &[u64], variable: u32) -> Self {
        let v = variable as usize;
        let seen = samples.seen().map_or(counted, |seen| seen.words(v));
        let mut folds = [0; 2];
        for (k, (values, (seen, counted))) in
            zip(samples.values().words(v), zip(seen, counted)).enumerate()
        {
            // Turning each word keeps the runs of a sorted table from cancelling.
            let place = |word: u64| u128::from(word & counted).rotate_left(67 * (k % 128) as u32);
            folds = [folds[0] ^ place(*values), folds[1] ^ place(seen & !values)];
        }
        let rarer = samples.ones()[v].min(samples.observed()[v] - samples.ones()[v]);
        Self { variable, rarer: rarer as f64 * samples.unit(), folds }
    }

    #[inline(always)]
    fn least_distance(&self, other: &Self) -> u32 {
        let [same, negated] = other.folds.map(|fold| (fold ^ self.folds[0]).count_ones());
        same.min(negated)
    }
}

/// In how many rows a column differs from another or its negation. A gap in just one counts too.
fn distance(samples: &Samples, [i, j]: [u32; 2]) -> f64 {
    let [a, b] = [i, j].map(|v| samples.values().words(v as usize));
    let mut unequal = Vec::from_iter(zip(a, b).map(|(a, b)| a ^ b));
    let mut shared = samples.total();
    if let Some(seen) = samples.seen() {
        let both = Vec::from_iter(zip(seen.words(i as _), seen.words(j as _)).map(|(a, b)| a & b));
        zip(&mut unequal, &both).for_each(|(unequal, both)| *unequal &= both);
        shared = samples.weigh(&both);
    }
    let alone = samples.observed()[i as usize] + samples.observed()[j as usize] - 2 * shared;
    let unequal = samples.weigh(&unequal);
    (unequal.min(shared - unequal) + alone) as f64 * samples.unit()
}
