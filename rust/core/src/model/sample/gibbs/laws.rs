//! Each site's law given its neighbours: in fixed point for speed, and in double precision.

use std::f64::consts::LOG2_E;
use std::sync::Arc;

use crate::Model;
use crate::model::sample::layout::SiteLayout;
use crate::model::sample::noise::DIGITS;
use crate::model::sample::weighted_sums::{Addend, GROUPS};
use crate::prelude::*;
use crate::simd::{Block, vectorized};

/// A bound on the error of the logit of a uniform number, and of the rounding around it.
pub const LOGIT_ERROR: f64 = 7.5e-4;

/// A model's conditional laws, in the order of a sweep.
#[derive(Clone)]
pub struct Gibbs {
    pub layout: Arc<SiteLayout>,
    /// h for each site.
    pub fields: Vec<f64>,
    /// J for each link.
    pub couplings: Vec<f64>,
    /// Each source is twice the neighbour's site, plus one if the coupling is negative. Each weight
    /// is what the neighbour adds to the log odds by being +1, in units of the site's scale.
    pub(super) links: Vec<Addend>,
    pub(super) scales: Vec<Scale>,
    /// For each site and each digit of its probability from the lowest, the truth table.
    pub(super) tables: Option<Vec<[u64; DIGITS]>>,
}

impl Gibbs {
    pub fn new(model: &Model) -> Self {
        Self::on(Arc::new(SiteLayout::new(model.graph())), model, 1.0)
    }

    /// The laws under `beta` times the model's parameters.
    pub fn on(layout: Arc<SiteLayout>, model: &Model, beta: f64) -> Self {
        let link = |&site| Addend { source: 2 * site, weight: 0 };
        let mut gibbs = Self {
            fields: vec![0.0; layout.sites()],
            couplings: vec![0.0; layout.edges.len()],
            links: layout.neighbours.iter().map(link).collect(),
            scales: vec![Default::default(); layout.sites()],
            tables: None,
            layout,
        };
        gibbs.set_parameters(model.couplings(), model.fields(), beta);
        gibbs
    }

    /// Takes `beta` times these parameters, which are in the model's order. It drops the tables.
    pub fn set_parameters(&mut self, couplings: &[f64], fields: &[f64], beta: f64) {
        self.tables = None;
        vectorized!({
            for (site, &variable) in self.layout.variables.iter().enumerate() {
                let (field, links) = (beta * fields[variable as usize], self.layout.links(site));
                let (own, mut reach) = (&mut self.couplings[links.clone()], field.abs());
                for (coupling, &edge) in zip(&mut *own, &self.layout.edges[links.clone()]) {
                    *coupling = beta * couplings[edge as usize];
                    reach += coupling.abs();
                }
                self.fields[site] = field;
                self.scales[site] = quantize(field, own, reach, &mut self.links[links]);
            }
        });
    }
}

/// A site about to be updated, with the state that it sees.
#[derive(Clone, Copy)]
pub struct SiteView<'a, const COPIES: usize> {
    pub gibbs: &'a Gibbs,
    pub site: usize,
    pub links: &'a [Addend],
    pub spins: &'a [[Block; COPIES]],
    /// What each chain adds to the log odds.
    pub shifts: Option<&'a [Block; GROUPS]>,
}

impl<'a, const COPIES: usize> SiteView<'a, COPIES> {
    /// A neighbour's spins. Through a negative coupling, each bound reads the opposite bound.
    #[inline(always)]
    pub fn read(self, link: Addend, copy: usize) -> &'a Block {
        &self.spins[link.source as usize / 2][(link.source as usize ^ copy) % COPIES]
    }

    /// The log odds of +1 in one chain, in double precision.
    pub fn log_odds(self, copy: usize, lane: usize) -> f64 {
        let Gibbs { layout, fields, couplings, .. } = self.gibbs;
        let pulls = zip(self.links, &couplings[layout.links(self.site)]).map(|(link, &j)| {
            j * f64::from(2 * (self.read(*link, copy).0[lane / 64] >> (lane % 64) & 1) as i8 - 1)
        });
        let shift = self.shifts.map_or(0.0, |all| bytemuck::cast_slice::<_, f32>(all)[lane]);
        2.0 * pulls.fold(fields[self.site], |sum, pull| sum + pull) + f64::from(shift)
    }
}

/// How a site's sum of weights becomes its log odds.
#[derive(Clone, Copy, Default)]
pub struct Scale {
    /// The sum where every neighbour is -1.
    pub base: i32,
    pub unit: f32,
    /// A comparison that is closer than this is repeated in double precision.
    pub margin: f32,
}

/// Sets the weights of a site's links, in a unit at which no sum overflows. `reach` is the total
/// size of its field and couplings.
#[inline(always)]
fn quantize(field: f64, couplings: &[f64], reach: f64, links: &mut [Addend]) -> Scale {
    let per_nat = f64::from(1 << 29) / reach.max(f64::EPSILON);
    // Adding 1.5 · 2⁵² leaves the nearest integer in the lowest bits, and vectorises.
    let round = |value: f64| (value * per_nat + (3u64 << 51) as f64).to_bits() as i32;
    let mut base = round(field);
    for (link, &coupling) in zip(links, couplings) {
        let source = link.source & !1 | u32::from(coupling < 0.0);
        *link = Addend { source, weight: 2 * round(coupling) };
        base -= round(coupling);
    }
    let unit = 2.0 * LOG2_E / per_nat;
    let margin = LOGIT_ERROR + 0.501 * unit * (couplings.len() + 1) as f64;
    Scale { base, unit: unit as f32, margin: margin as f32 }
}
