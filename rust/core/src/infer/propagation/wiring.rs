//! What shares a vector: eight variables of one model, or one variable under eight rows of evidence.

use std::iter::zip;

use super::arithmetic::Arithmetic;
use super::iterate::{LANES, Lanes, Wiring};
use crate::{Model, Result, require};

/// Variables are grouped by degree. A lane with an edge too few talks to itself, neutrally.
pub struct AcrossVariables {
    starts: Vec<u32>,
    /// Where each incoming message is stored, counted in lanes.
    sources: Vec<[u32; LANES]>,
    links: Vec<Lanes>,
    /// For each edge, where the messages that its lower and its higher end send are stored.
    places: Vec<[u32; 2]>,
    pub own: Vec<Lanes>,
}

impl AcrossVariables {
    pub fn new<A: Arithmetic>(model: &Model) -> Result<Self> {
        let graph = model.graph();
        let mut order: Vec<usize> = (0..graph.nodes()).filter(|&v| graph.degree(v) > 0).collect();
        order.sort_by_cached_key(|&v| graph.degree(v) as u32);
        let (mut starts, mut own) = (vec![0], Vec::new());
        let (mut places, mut slots) = (vec![[0; 2]; model.edges().len()], 0);
        for group in order.chunks(LANES) {
            for (lane, &v) in group.iter().enumerate() {
                for (k, (&other, &edge)) in zip(graph.neighbours(v), graph.edge_ids(v)).enumerate()
                {
                    let place = (slots + k) * LANES + lane;
                    places[edge as usize][usize::from(v > other as usize)] = place as u32;
                }
            }
            slots += graph.degree(group[group.len() - 1]);
            starts.push(slots as u32);
            let field = |lane| group.get(lane).map_or(0.0, |&v: &usize| model.fields()[v]);
            own.push(Lanes::from_fn(|lane| A::from_field(field(lane))));
        }
        require!(u32::try_from(slots * LANES).is_ok(), "the graph is too large");
        let itself = |slot| std::array::from_fn(|lane| (slot * LANES + lane) as u32);
        let mut sources: Vec<[u32; LANES]> = (0..slots).map(itself).collect();
        let mut links = vec![Lanes([A::NEUTRAL; LANES]); slots];
        for (&[low, high], &coupling) in zip(&places, model.couplings()) {
            let link = A::from_field(-coupling);
            for (place, source) in [(low as usize, high), (high as usize, low)] {
                sources[place / LANES][place % LANES] = source;
                links[place / LANES].0[place % LANES] = link;
            }
        }
        Ok(Self { starts, sources, links, places, own })
    }

    /// What an edge's lower end and its higher end receive along it.
    pub fn messages_into_ends(&self, edge: usize, messages: &[Lanes]) -> [f64; 2] {
        let [low, high] = self.places[edge];
        [high, low].map(|place| bytemuck::must_cast_slice(messages)[place as usize])
    }
}

impl Wiring for AcrossVariables {
    #[inline(always)]
    fn starts(&self) -> &[u32] {
        &self.starts
    }

    #[inline(always)]
    fn incoming(&self, slot: usize, messages: &[Lanes]) -> Lanes {
        let (messages, sources) = (bytemuck::must_cast_slice(messages), &self.sources[slot]);
        Lanes::from_fn(|lane| messages[sources[lane] as usize])
    }

    #[inline(always)]
    fn link(&self, slot: usize) -> Lanes {
        self.links[slot]
    }
}

/// Groups are variables, and slots are those of the model's graph.
pub struct AcrossRows {
    starts: Vec<u32>,
    sources: Vec<u32>,
    links: Vec<f64>,
}

impl AcrossRows {
    pub fn new<A: Arithmetic>(model: &Model) -> Self {
        let graph = model.graph();
        let mut this = Self { starts: vec![0], sources: Vec::new(), links: Vec::new() };
        // Rows are in rising order, so each variable's slots are met in turn.
        let mut next: Vec<u32> = (0..graph.nodes()).map(|v| graph.slots(v).start as u32).collect();
        for v in 0..graph.nodes() {
            for (other, coupling) in model.neighbours(v) {
                this.sources.push(next[other]);
                next[other] += 1;
                this.links.push(A::from_field(-coupling));
            }
            this.starts.push(this.sources.len() as u32);
        }
        this
    }
}

impl Wiring for AcrossRows {
    #[inline(always)]
    fn starts(&self) -> &[u32] {
        &self.starts
    }

    #[inline(always)]
    fn incoming(&self, slot: usize, messages: &[Lanes]) -> Lanes {
        messages[self.sources[slot] as usize]
    }

    #[inline(always)]
    fn link(&self, slot: usize) -> Lanes {
        Lanes([self.links[slot]; LANES])
    }
}
