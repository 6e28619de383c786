//! Whether rows are in time order, and each variable's autocorrelation if so.
//!
//! Sorting also makes neighbouring rows alike, yet changes no count. It shows in two ways. A column
//! that was sorted on only rises, or only falls, between the changes of the columns before it. Any
//! other column has a trend at most, under which rows √m apart are as alike as neighbours.

use std::iter::successors;
use std::ops::Range;

use super::groups::Groups;
use crate::count::PairTable;
use crate::data::{BitMatrix, DistinctRows, Samples, count_ones, set_rows};
use crate::prelude::*;
use crate::simd::dot;
use crate::tuning::dependence::*;

#[derive(Default)]
pub struct Autocorrelations {
    /// Rising, and ever further apart.
    lags: Vec<usize>,
    /// For each variable, at those lags until they are lost in noise.
    variables: Vec<Vec<f64>>,
}

impl Autocorrelations {
    /// Of rows that are known to be in time order, beyond what any groups explain.
    pub fn of_series(
        samples: &Samples,
        groups: Option<&Groups>,
        control: &Control,
    ) -> Result<Self> {
        let series = Series::new(samples, groups)?;
        let kind = |is_linked| if is_linked { Memory::Whole } else { Memory::None };
        series.autocorrelations(
            &Vec::from_iter(series.linked(control)?.into_iter().map(kind)),
            control,
        )
    }

    /// The same, but none for the variables whose likeness is that of a sorted table.
    pub fn find(samples: &Samples, groups: Option<&Groups>, control: &Control) -> Result<Self> {
        let series = Series::new(samples, groups)?;
        let memories = series.memories(control)?;
        if memories.iter().all(|&own| own == Memory::None) || series.is_run_length_coded(control)? {
            return Ok(Self::default());
        }
        series.autocorrelations(&memories, control)
    }

    /// For each lag that any variable reaches: the lags on both sides that it stands for, and the
    /// variables' correlations.
    pub fn terms(&self) -> impl Iterator<Item = (f64, Vec<f64>)> {
        let reached = self.variables.iter().map(Vec::len).max().unwrap_or(0);
        let at =
            |k: usize| self.variables.iter().map(move |own| own.get(k).copied().unwrap_or(0.0));
        (0..reached).map(move |k| (self.width(k), at(k).collect()))
    }

    /// About the largest design effect of any pair: that of the second slowest variable with itself.
    pub fn strongest_effect(&self) -> f64 {
        let effect = |own: &Vec<f64>| 1.0 + self.sum(own, |_, rho| rho * rho);
        let top = |[a, b]: [f64; 2], own: f64| [a.max(own), b.max(a.min(own))];
        self.variables.iter().map(effect).fold([1.0; 2], top)[1]
    }

    /// The length that best estimates the variance of the slowest variable's mean (Politis and
    /// White, 2004): (1.5 m)^(1/3) (Σ |l| ρ_l / Σ ρ_l)^(2/3).
    pub fn block_length(&self, rows: usize) -> usize {
        let memory = |own: &Vec<f64>| {
            self.sum(own, |lag, rho| lag * rho.abs()) / (1.0 + self.sum(own, |_, rho| rho.abs()))
        };
        let longest = self.variables.iter().map(memory).fold(0.0, f64::max);
        let length = (1.5 * rows as f64 * longest * longest).cbrt().ceil() as usize;
        length.min(rows / LEAST_BLOCKS).max(1)
    }

    /// Over all lags but zero, of a `term` of the lag and its correlation.
    fn sum(&self, correlations: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
        let terms = correlations.iter().enumerate();
        terms.map(|(k, &rho)| self.width(k) * term(self.lags[k] as f64, rho)).sum()
    }

    fn width(&self, k: usize) -> f64 {
        let before = k.checked_sub(1).map_or(0, |k| self.lags[k]);
        (self.lags.get(k + 1).unwrap_or(&(self.lags[k] + 1)) - before) as f64
    }
}

/// How much of a variable's autocorrelation counts.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Memory {
    None,
    /// What lies above the line through lags √m and 2 √m, which has this height and slope at zero.
    Above([f64; 2]),
    Whole,
}

#[derive(Clone, Copy)]
struct Lag {
    rows: usize,
    /// The share of the pairs of rows so far apart that lie within a group.
    within: f64,
    /// How far taking off the means of levels lowers their correlation.
    levelled: f64,
}

/// A table's stored rows in their order, whatever their weights.
struct Series<'a> {
    samples: &'a Samples,
    groups: Option<&'a Groups<'a>>,
    /// A column that is set in every row.
    all: BitMatrix,
}

impl<'a> Series<'a> {
    fn new(samples: &'a Samples, groups: Option<&'a Groups>) -> Result<Self> {
        Ok(Self { samples, groups, all: BitMatrix::ones(samples.rows(), 1)? })
    }

    /// Which variables depend on their previous value beyond chance.
    fn linked(&self, control: &Control) -> Result<Vec<bool>> {
        let is_linked = |v: usize| {
            let table = self.table(v, 1);
            control.check().map(|()| 2.0 * table.rows() as f64 * table.information() > LINKED)
        };
        let variables = (0..self.samples.variables()).into_par_iter();
        variables
            .with_min_len(1 + ROWS_PER_TASK / self.samples.rows().max(1))
            .map(is_linked)
            .collect()
    }

    /// What sorting does not explain of them: nothing, unless some stand out from their trends.
    fn memories(&self, control: &Control) -> Result<Vec<Memory>> {
        let (linked, root) = (self.linked(control)?, self.samples.rows().isqrt());
        let lags = [1, root, 2 * root].map(|lag| lag.min(self.samples.rows() - 1));
        let described = lags.map(|lag| self.lag(lag));
        let between = BETWEEN_LAGS.map(|share| self.lag((share * root as f64) as usize));
        let describe = |(v, &is_linked): (usize, &bool)| {
            if !is_linked {
                return (Memory::None, false);
            }
            let correlation = self.correlations(v);
            let [next, near, far] = described.map(&correlation);
            // What decays over far more than √m rows looks like a trend too, but has no noise on top.
            if 1.0 - far > SMOOTH * (1.0 - next) {
                return (Memory::Whole, true);
            }
            let noise = (self.table(v, 1).rows() as f64).sqrt().recip();
            // A cycle whose length divides √m is as alike at both far lags as at the first.
            let has_trend = near + far > TREND * noise
                && between
                    .iter()
                    .all(|&lag| correlation(lag) > near.min(far) / 2.0 - EXCESS * noise);
            let line =
                if has_trend { [2.0 * near - far, (far - near) / root as f64] } else { [0.0; 2] };
            (Memory::Above(line), (next - line[0]).abs() > EXCESS * noise)
        };
        let mut found = Vec::from_iter(linked.iter().enumerate().map(describe));
        if found.iter().any(|own| own.1) {
            let keys = zip(&mut found, self.sort_keys(control)?).filter(|own| own.1);
            keys.for_each(|(own, _)| *own = (Memory::None, false));
        }
        let is_series = found.iter().filter(|own| own.1).count() >= 2;
        Ok(found.into_iter().map(|own| if is_series { own.0 } else { Memory::None }).collect())
    }

    fn autocorrelations(&self, memories: &[Memory], control: &Control) -> Result<Autocorrelations> {
        let rows = self.samples.rows();
        let lags = successors(Some(1), |&lag: &usize| Some(lag + 1 + lag / LAG_GROWTH));
        let lags = Vec::from_iter(lags.take_while(|&lag| lag <= rows / LONGEST_LAG));
        let described = Vec::from_iter(lags.iter().map(|&lag| self.lag(lag)));
        let mut found = Autocorrelations { lags, variables: Vec::new() };
        let of_variable = |(v, &memory): (usize, &Memory)| {
            let ([height, slope], longest) = match memory {
                Memory::None => return Ok(Vec::new()),
                Memory::Above(line) => (line, rows.isqrt()),
                Memory::Whole => ([0.0; 2], rows),
            };
            let (mut own, mut quiet, correlation) = (Vec::new(), 0, self.correlations(v));
            for &lag in described.iter().take_while(|lag| lag.rows <= longest) {
                control.check()?;
                let noise = ((1.0 + found.sum(&own, |_, rho| rho * rho)) / rows as f64).sqrt();
                let rho = correlation(lag) - (height + slope * lag.rows as f64);
                own.push(rho);
                quiet =
                    if rho.abs() < (2.0 * noise).max(LEAST_CORRELATION) { quiet + 1 } else { 0 };
                if quiet == QUIET_LAGS {
                    break;
                }
            }
            Ok(own)
        };
        found.variables =
            memories.par_iter().enumerate().map(of_variable).collect::<Result<_>>()?;
        Ok(found)
    }

    /// Whether rows are alike only as far as they are equal, as when counts are written out.
    fn is_run_length_coded(&self, control: &Control) -> Result<bool> {
        let (mut changes, n) = (vec![0; self.all.words(0).len()], self.samples.variables());
        (0..n).for_each(|v| {
            zip(&mut changes, self.steps(v)).for_each(|(any, steps)| *any |= steps[2])
        });
        if count_ones(changes.iter().copied()) as f64 > FEW_RUNS * self.samples.rows() as f64 {
            return Ok(false);
        }
        let mut starts = Vec::from_iter(
            [0].into_iter().chain(set_rows(&changes).map(|row| row + 1)).take(RUNS + 1),
        );
        let end =
            if starts.len() > RUNS { starts.pop() } else { None }.unwrap_or(self.samples.rows());
        let runs = self.samples.select_rows(&starts, false, control)?.with_covariates(None)?;
        let distinct = DistinctRows::of(&runs, control)?;
        let lengths = zip(&starts, starts[1..].iter().chain([&end])).map(|(a, b)| (b - a) as u64);
        let (lengths, steps) = (Vec::from_iter(lengths), (runs.rows() - 1) as f64);
        let series = Series::new(&runs, None)?;
        let flips = (0..n).map(|v| count_ones(series.steps(v).map(|steps| steps[0] | steps[1])));
        let step = flips.sum::<u64>() as f64 / steps;
        // A histogram has each pattern once, often by frequency. So has a wide series, whose steps
        // are short beside its range.
        if distinct.first_rows.len() == runs.rows() {
            let is_ranked = lengths.is_sorted() != lengths.iter().rev().is_sorted();
            return Ok(is_ranked
                || step > SHORT_STEP * runs.mean_distance()
                || Autocorrelations::find(&runs, None, control)?.strongest_effect()
                    <= LEAST_EFFECT);
        }
        let rows = runs.with_weights(Some(lengths))?;
        let equal =
            distinct.weights(&rows).into_iter().map(|count| (count as f64 / end as f64).powi(2));
        let expected = rows.mean_distance() / (1.0 - equal.sum::<f64>());
        let noise = (LINKED * (expected - 1.0).max(0.0) / steps).sqrt();
        Ok(expected - step <= noise.max(CLOSER * expected))
    }

    /// Which columns the table may have been sorted on, in turn, after the rows' sums or not.
    fn sort_keys(&self, control: &Control) -> Result<Vec<bool>> {
        let (mut borders, n) = (self.borders_of_sums(), self.samples.variables());
        let mut is_key = vec![false; n];
        for pass in 0..KEY_PASSES {
            let mut has_grown = false;
            for v in (0..n).map(|k| if pass % 2 == 0 { k } else { n - 1 - k }) {
                control.check()?;
                let goes =
                    |way: usize| zip(self.steps(v), &borders).any(|(s, at)| s[way] & !at != 0);
                if !(is_key[v] || (goes(0) && goes(1))) {
                    zip(&mut borders, self.steps(v)).for_each(|(at, steps)| *at |= steps[2]);
                    (is_key[v], has_grown) = (true, true);
                }
            }
            if !has_grown {
                break;
            }
        }
        Ok(is_key)
    }

    /// Set where the next row has another sum, if the sums only rise or only fall.
    fn borders_of_sums(&self) -> Vec<u64> {
        let (mut borders, mut ways, mut last) = (vec![0; self.all.words(0).len()], [false; 2], 0);
        for first in (0..self.samples.rows()).step_by(64) {
            let sums = self.samples.values().row_sums(first / 64);
            for (row, sum) in zip(first..self.samples.rows(), sums) {
                if row > 0 && sum != last {
                    ways[usize::from(sum < last)] = true;
                    borders[(row - 1) / 64] |= 1 << ((row - 1) % 64);
                }
                last = sum;
            }
            if ways == [true; 2] {
                return vec![0; borders.len()];
            }
        }
        borders
    }

    /// Word by word: where a variable rises to the next row, where it falls, and where it changes in
    /// any way.
    fn steps(&self, v: usize) -> impl Iterator<Item = [u64; 3]> {
        let (values, seen, all) = (self.samples.values().words(v), self.seen(v), self.all.words(0));
        (0..values.len()).map(move |k| {
            let [next, is_seen, exists] = [values, seen, all].map(|own| next_rows(own, k));
            let changes = ((values[k] ^ next) | (seen[k] ^ is_seen)) & exists;
            [!values[k] & seen[k] & next, values[k] & !next & is_seen, changes]
        })
    }

    /// A variable's autocorrelation at each lag, less what groups and covariates explain.
    fn correlations(&self, v: usize) -> impl Fn(Lag) -> f64 {
        let residuals = self.samples.residuals(v).map(|own| (dot(&own, &own) + 1e-9, own));
        move |Lag { rows, within, levelled }| {
            let whole = match &residuals {
                Some((squares, own)) => {
                    let pairs =
                        self.table(v, rows).rows().max(1) as f64 / self.table(v, 0).rows() as f64;
                    dot(&own[rows..], own) / (squares * pairs) + levelled
                }
                None => self.table(v, rows).correlation(),
            };
            whole - self.groups.map_or(0.0, |own| within * own.correlations[v])
        }
    }

    fn lag(&self, rows: usize) -> Lag {
        let within = self.groups.map_or(0.0, |groups| groups.share_within(rows));
        let Some(covariates) = self.samples.covariates().filter(|own| own.level_count() > 0) else {
            return Lag { rows, within, levelled: 0.0 };
        };
        let (levels, mut sizes) = (covariates.levels(), vec![0.0; covariates.level_count()]);
        levels.iter().for_each(|&level| sizes[level as usize] += 1.0);
        let free = levels.len() - sizes.iter().filter(|&&size| size > 0.0).count();
        let alike = zip(levels, &levels[rows..]).filter(|(a, b)| a == b);
        let levelled = alike.map(|(&level, _)| 1.0 / sizes[level as usize]).sum::<f64>();
        Lag { rows, within, levelled: levelled / free.max(1) as f64 }
    }

    /// Of a variable and its value `lag` rows later.
    fn table(&self, v: usize, lag: usize) -> PairTable {
        let (values, seen) = (self.samples.values().words(v), self.seen(v));
        let both = lagged_ones(values, values, lag);
        if !self.samples.has_gaps(v)
            && self.samples.weights().is_none()
            && lag < self.samples.rows()
        {
            let (ones, rows) = (self.samples.ones()[v], self.samples.rows());
            let among =
                |rows: Range<usize>| rows.filter(|&row| self.samples.values().get(row, v)).count();
            let [head, tail] = [0..lag, rows - lag..rows].map(|rows| among(rows) as u64);
            return PairTable::from_margins([both, ones - tail, ones - head, (rows - lag) as u64]);
        }
        let others = [(values, seen), (seen, values), (seen, seen)];
        let [first, second, rows] = others.map(|(own, later)| lagged_ones(own, later, lag));
        PairTable::from_margins([both, first, second, rows])
    }

    fn seen(&self, v: usize) -> &[u64] {
        self.samples.seen().map_or(self.all.words(0), |seen| seen.words(v))
    }
}

/// The rows that are set in one column, and `lag` rows further on in a `later` one.
fn lagged_ones(own: &[u64], later: &[u64], lag: usize) -> u64 {
    let (later, shift) = (&later[later.len().min(lag / 64)..], lag % 64);
    let Some((last, _)) = later.split_last() else { return 0 };
    let words = zip(own, zip(later, &later[1..]));
    let both = words.map(|(own, (low, high))| own & (low >> shift | high << 1 << (63 - shift)));
    count_ones(both) + u64::from((own[later.len() - 1] & last >> shift).count_ones())
}

/// Word `k` of a column whose first row is dropped.
fn next_rows(words: &[u64], k: usize) -> u64 {
    words[k] >> 1 | words.get(k + 1).map_or(0, |word| word << 63)
}
