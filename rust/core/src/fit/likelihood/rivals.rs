//! The modes that compete with those of the data's rows, where each row has fields of its own.
//!
//! Each typical row has three chains. Where two of them never come near each other in activity, they
//! are in different modes, and mean-field theory tells the odds between those. The one nearest to
//! the row is its home.

use super::Measured;
use super::cuts::{Cuts, cheapest_step};
use super::descent::moments_of;
use super::target::{TargetMoments, ends_of};
use crate::data::BitMatrix;
use crate::model::ShiftedModel;
use crate::model::sample::Chains;
use crate::model::sample::modes::{self, Mode};
use crate::prelude::*;
use crate::simd::{add_scaled, dot};
use crate::tuning::fit::conditional as tuning;

pub struct Probes<'a> {
    target: &'a TargetMoments<'a>,
    shifted: ShiftedModel<'a>,
    /// From the rows, from above and from below. After a measurement the first are at home.
    chains: [Chains; 3],
    starts: [BitMatrix; 3],
    /// The states of each at its latest looks, if those were as far apart as they get.
    looks: [Vec<BitMatrix>; 3],
    control: &'a Control,
}

/// The least, mean and most number of set variables in one chain.
type Activity = [f64; 3];

/// A chain in another mode than its row's home.
#[derive(Clone)]
struct Rival {
    row: usize,
    probe: usize,
    /// Its mode's log mass and its activity, less those of the home.
    log_odds: f64,
    activity: f64,
    /// Whether it has more variables set than nearly all homes.
    is_far: bool,
}

/// By row.
pub struct Rivals {
    all: Vec<Rival>,
    states: [BitMatrix; 3],
    /// The sweeps between looks that it took the chains to meet, or the most. One mode takes one.
    pub spacing: usize,
}

impl<'a> Probes<'a> {
    /// `rows` has the cells of the rows whose covariates are in `shifted`.
    pub fn new(
        target: &'a TargetMoments,
        shifted: ShiftedModel<'a>,
        rows: BitMatrix,
        control: &'a Control,
    ) -> Result<Self> {
        let (count, n) = (rows.rows(), rows.columns());
        let chains = |seed| Chains::shifted(shifted, &Vec::from_iter(0..count), seed);
        // Unions of ever more rows set off the modes of single clusters, and a full row the last.
        let mut above = rows.clone();
        for (v, word) in (0..n).flat_map(|v| (0..count / 64).map(move |word| (v, word))) {
            let others = (1..2 << (word % 4 * 2))
                .map(|k| rows.words(v)[k * 7 % (count / 64)].rotate_left(k as u32));
            above.words_mut(v)[word] |= others.fold(u64::MAX / 3, |all, own| all | own);
        }
        let starts = [rows, above, BitMatrix::zeros(count, n)?];
        Ok(Self {
            target,
            shifted,
            chains: [chains(0)?, chains(1)?, chains(2)?],
            starts,
            looks: Default::default(),
            control,
        })
    }

    /// Has half of the chains from above start in heavy modes from now on: these rivals, and what a
    /// search finds at some rows. A mode that one chain came upon may be there in every row.
    pub fn spread(&mut self, parameters: &[f64], rivals: &Rivals) -> Result<()> {
        let (model, above) = (self.target.model(parameters)?, &mut self.starts[1]);
        let (rows, n) = (above.rows(), above.columns());
        let mut heavy = Vec::from_iter(rivals.all.iter().filter(|own| own.activity > 0.0));
        heavy.sort_by(|a, b| b.log_odds.total_cmp(&a.log_odds));
        let state =
            |own: &&Rival| Vec::from_iter((0..n).map(|v| rivals.states[own.probe].get(own.row, v)));
        let mut seeds = Vec::from_iter(heavy.iter().take(tuning::SEEDS).map(state));
        let hint =
            |k: usize, v: usize| seeds.get(k).map_or(0.0, |own| 2.0 * f32::from(own[v]) - 1.0);
        let search = |k: usize| {
            let row = (2 * k + 1) * rows / (2 * tuning::SEARCHES);
            let found =
                modes::search(&self.shifted.shift(&model, row)?, hint, k as u64, self.control)?;
            let signs = |mode: Mode| Vec::from_iter(mode.fields.iter().map(|&field| field > 0.0));
            Ok(Vec::from_iter(found.into_iter().take(tuning::SEEDS / tuning::SEARCHES).map(signs)))
        };
        let found: Vec<_> =
            (0..tuning::SEARCHES).into_par_iter().map(search).collect::<Result<_>>()?;
        seeds.extend(found.into_iter().flatten());
        let places = (0..rows).filter(|row| row % 4 < 2);
        for (row, seed) in zip(places, seeds.iter().cycle()) {
            seed.iter().enumerate().for_each(|(v, &bit)| above.set(row, v, bit));
        }
        Ok(())
    }

    /// The chains that are at home, and their states.
    pub fn homes(&self) -> Result<(Chains, BitMatrix)> {
        Ok((self.chains[0].clone(), self.chains[0].spins()?))
    }

    /// The moments within the rows' homes, and their rivals.
    pub fn measure(&mut self, parameters: Vec<f64>) -> Result<(Measured, Rivals)> {
        let (target, control) = (self.target, self.control);
        let (couplings, fields) = target.spin_parameters(&parameters);
        for (chains, start) in zip(&mut self.chains, &self.starts) {
            chains.set_spins(start);
            chains.set_parameters(&couplings, &fields);
            chains.sweep(tuning::FIRST_SWEEPS, control)?;
        }
        let mut spacing = 1;
        let activities = loop {
            let found = self.activities(spacing)?;
            if self.have_met(&found) {
                break None;
            }
            if spacing == tuning::MOST_SPACING {
                break Some(found);
            }
            spacing *= 2;
        };
        let states = [self.chains[0].spins()?, self.chains[1].spins()?, self.chains[2].spins()?];
        let mut rivals = Rivals { all: Vec::new(), states, spacing };
        if let Some(activities) = activities {
            self.find_rivals(&parameters, activities, &mut rivals)?;
            let (all, rows) = (rivals.all.clone(), self.starts[0].rows() as f64);
            let are_two =
                all.chunk_by(|a, b| a.row == b.row).count() as f64 >= tuning::TWO_MODES * rows;
            rivals.all.retain(|own| own.is_far);
            let near = all.len() - rivals.all.len();
            if are_two && near > rivals.all.len() && rivals.error(target) <= tuning::LIGHT {
                rivals.all = all;
            }
        }
        let mut moments = vec![0.0; parameters.len()];
        let looks = if spacing == 1 || rivals.is_heavy(target) {
            tuning::LOOKS
        } else {
            tuning::CLOSE_LOOKS
        };
        for _ in 0..looks {
            self.chains[0].sweep(spacing, control)?;
            let own = moments_of(&self.chains[0].spins()?, &target.edges, control)?;
            add_scaled(&mut moments, 1.0 / looks as f64, &own);
        }
        Ok((Measured { parameters, moments, log_partition: 0.0, loss: 0.0, error: 0.0 }, rivals))
    }

    /// By probe and row, over some looks that are so many sweeps apart.
    fn activities(&mut self, spacing: usize) -> Result<Vec<Vec<Activity>>> {
        let (halves, control) = (vec![0.5; self.starts[0].columns()], self.control);
        let of_probe = |(chains, looks): (&mut Chains, &mut Vec<BitMatrix>)| {
            looks.clear();
            let mut all = vec![[f64::INFINITY, 0.0, 0.0]; chains.count()];
            let weigh = chains.log_weigher(&[], &halves);
            for _ in 0..tuning::LOOKS {
                chains.sweep(spacing, control)?;
                if spacing == tuning::MOST_SPACING {
                    looks.push(chains.spins()?);
                }
                for ([least, mean, most], sum) in zip(&mut all, weigh(chains)) {
                    let count = (sum + halves.len() as f64 / 2.0).round();
                    (*least, *most) = (count.min(*least), count.max(*most));
                    *mean += count / tuning::LOOKS as f64;
                }
            }
            Ok(all)
        };
        self.chains.par_iter_mut().zip(&mut self.looks).map(of_probe).collect()
    }

    /// Whether the starts no longer matter to the activity.
    fn have_met(&self, activities: &[Vec<Activity>]) -> bool {
        let allowance = self.target.activity_allowance() * activities[0].len() as f64;
        activities[1..].iter().all(|probe| {
            let (mut sum, mut squares, mut stuck) = (0.0, 0.0, 0.0);
            for (own, home) in zip(probe, &activities[0]) {
                let gap = own[1] - home[1];
                (sum, squares) = (sum + gap, squares + gap * gap);
                stuck += if are_apart(own, home) { gap.abs() } else { 0.0 };
            }
            stuck <= tuning::STUCK * allowance && sum.abs() <= allowance.max(2.0 * squares.sqrt())
        })
    }

    /// Also moves the first chains to the homes.
    fn find_rivals(
        &mut self,
        parameters: &[f64],
        mut activities: Vec<Vec<Activity>>,
        Rivals { all, states, .. }: &mut Rivals,
    ) -> Result<()> {
        let (model, n) = (self.target.model(parameters)?, states[0].columns());
        // For each row, the probes that its three places have their chains from.
        let mut sources = vec![[0, 1, 2]; states[0].rows()];
        for (row, sources) in sources.iter_mut().enumerate() {
            let own = (0..n).filter(|&v| self.starts[0].get(row, v)).count() as f64;
            for probe in 1..3 {
                let [home, other] = [0, probe].map(|k| activities[k][row]);
                if are_apart(&home, &other) && (other[1] - own).abs() < (home[1] - own).abs() {
                    (activities[0][row], activities[probe][row]) = (other, home);
                    sources.swap(0, probe);
                    for v in 0..n {
                        let bits = [0, probe].map(|k| states[k].get(row, v));
                        zip([probe, 0], bits).for_each(|(k, bit)| states[k].set(row, v, bit));
                    }
                }
            }
        }
        let mut homes = Vec::from_iter(activities[0].iter().map(|own| own[1]));
        homes.sort_by(f64::total_cmp);
        let occupied = homes[((1.0 - tuning::LEAST_OCCUPANCY) * homes.len() as f64) as usize];
        let of_row = |row: usize| {
            let [home, above, below] = [0, 1, 2].map(|k| activities[k][row]);
            let is_above = are_apart(&home, &above);
            let is_below = are_apart(&home, &below) && (!is_above || are_apart(&above, &below));
            if !(is_above || is_below) {
                return Ok(Vec::new());
            }
            let model = self.shifted.shift(&model, row)?;
            let log_mass = |probe: usize| {
                // Relaxing them further would slide a weak mode into a strong one.
                let looks = &self.looks[sources[row][probe]];
                let ones = |v: usize| looks.iter().filter(|look| look.get(row, v)).count() as f64;
                let means = (0..n).map(|v| 2.0 * ones(v) / looks.len() as f64 - 1.0);
                Mode::log_mass_around(&model, &Vec::from_iter(means))
            };
            let at_home = log_mass(0);
            let rival = |probe: usize| {
                let activity = activities[probe][row][1];
                let log_odds =
                    log_mass(probe) - at_home + tuning::margin(activity - occupied.max(home[1]));
                Rival {
                    row,
                    probe,
                    log_odds,
                    activity: activity - home[1],
                    is_far: activity > occupied.max(home[1]),
                }
            };
            let probes = zip(1.., [is_above, is_below]).filter(|own| own.1);
            self.control.check().map(|()| probes.map(|own| rival(own.0)).collect())
        };
        let found: Vec<Vec<Rival>> =
            (0..states[0].rows()).into_par_iter().map(of_row).collect::<Result<_>>()?;
        all.extend(found.into_iter().flatten());
        zip(&mut self.chains, &*states).for_each(|(chains, states)| chains.set_spins(states));
        Ok(())
    }
}

fn are_apart(a: &Activity, b: &Activity) -> bool {
    a[0] > b[2] + 1.0 || b[0] > a[2] + 1.0
}

impl Rivals {
    /// Each one's share of its row's mass, once the log odds have moved by so much.
    fn shares(&self, moves: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut shares = Vec::with_capacity(self.all.len());
        for of_row in self.all.chunk_by(|a, b| a.row == b.row) {
            let logs =
                Vec::from_iter(zip(shares.len().., of_row).map(|(k, own)| own.log_odds + moves(k)));
            let most = logs.iter().copied().fold(0.0, f64::max);
            let total = logs.iter().fold(libm::exp(-most), |sum, log| sum + libm::exp(log - most));
            shares.extend(logs.iter().map(|log| libm::exp(log - most) / total));
        }
        shares
    }

    /// What they add to the activity, and how much of that the chance of the rows' homes explains.
    fn activity(&self) -> [f64; 2] {
        let (shares, rows) = (self.shares(|_| 0.0), self.states[0].rows() as f64);
        let excess: f64 = zip(&self.all, &shares).map(|(own, share)| share * own.activity).sum();
        let spread = zip(&self.all, &shares).map(|(own, p)| p * (1.0 - p) * own.activity.powi(2));
        [excess.abs() / rows, spread.sum::<f64>().sqrt() / rows]
    }

    /// The share of that which is no chance.
    pub fn beyond_chance(&self) -> f64 {
        let [excess, noise] = self.activity();
        if excess > noise { 1.0 - noise / excess } else { 0.0 }
    }

    /// Of the activity, where one is the tolerance.
    pub fn error(&self, target: &TargetMoments) -> f64 {
        self.activity()[0] * self.beyond_chance() / target.activity_allowance()
    }

    /// Whether they are past what any step allows.
    pub fn is_heavy(&self, target: &TargetMoments) -> bool {
        self.error(target) > tuning::LIGHT * tuning::allowed(tuning::MOST_STEPS)
    }

    /// What they add to the moments of the homes.
    pub fn excess(&self, target: &TargetMoments) -> Vec<f64> {
        let (mut heavy, rows) =
            (Vec::from_iter(zip(&self.all, self.shares(|_| 0.0))), self.states[0].rows() as f64);
        heavy.retain(|own| own.1 > tuning::NO_MASS);
        let of_feature = |feature: usize| {
            let [i, j] = ends_of(&target.edges, feature).map(|end| end as usize);
            let has =
                |k: usize, row| f64::from(self.states[k].get(row, i) && self.states[k].get(row, j));
            heavy
                .iter()
                .map(|(own, share)| share * (has(own.probe, own.row) - has(0, own.row)) / rows)
                .sum()
        };
        (0..target.moments.len()).into_par_iter().map(of_feature).collect()
    }

    /// Moves the parameters to where the rows' homes are likeliest, along the gradient of that. If
    /// all rivals are far, that is to where they have no mass, and a cut holds them there. Returns
    /// whether it was.
    pub fn cut(
        &self,
        target: &TargetMoments,
        probes: &Probes,
        parameters: &mut [f64],
        cuts: &mut Cuts,
    ) -> bool {
        let (rows, mut normal) = (self.states[0].rows() as f64, self.excess(target));
        let mass = self.shares(|_| 0.0).iter().sum::<f64>() / rows;
        normal.iter_mut().for_each(|entry| *entry /= mass);
        let are_far = self.all.iter().all(|own| own.is_far);
        let step = cheapest_step(target, &normal, !are_far);
        let (couplings, fields) = target.spin_parameters(&step);
        let weights = probes.chains.each_ref().map(|own| own.log_weights(&couplings, &fields));
        let rate = |own: &Rival| weights[own.probe][own.row] - weights[0][own.row];
        let rates = Vec::from_iter(self.all.iter().map(rate));
        if !are_far {
            let slope = |length: f64| dot(&self.shares(|k| length * rates[k]), &rates);
            add_scaled(parameters, first_length(|length| slope(length) >= 0.0), &step);
            return false;
        }
        let mass = |length: f64| {
            let lowered = zip(&self.all, &rates).filter(|own| *own.1 < -tuning::LEAST_RATE);
            lowered.map(|(own, rate)| libm::exp(own.log_odds + length * rate)).sum::<f64>()
        };
        add_scaled(
            parameters,
            first_length(|length| mass(length) <= tuning::NO_MASS * rows),
            &step,
        );
        cuts.hold(parameters, normal, step);
        true
    }
}

/// By doubling and then halving.
fn first_length(is_enough: impl Fn(f64) -> bool) -> f64 {
    let mut high = (0..16).map(|k| f64::from(1 << k)).find(|&own| is_enough(own)).unwrap_or(0.0);
    let mut low = 0.0;
    for _ in 0..20 {
        let middle = f64::midpoint(low, high);
        *if is_enough(middle) { &mut high } else { &mut low } = middle;
    }
    high
}
