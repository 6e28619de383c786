//! What the search knows of each pair and each variable.

use super::classes::Classes;
use super::prior::Evidence;
use super::refits::Neighbourhood;
use super::significance::NodeTest;
use crate::graph::Edge;
use crate::regress::Design;
use crate::tuning::structure::sparse::*;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Status {
    #[default]
    Forgotten,
    Candidate,
    Edge,
    Required,
}

#[derive(Default)]
pub struct TestedPair {
    pub edge: Edge,
    pub status: Status,
    pub additions: u8,
    pub tests: [NodeTest; 2],
    /// Both tests pooled, and its log odds; `None` until that is done for the latest tests.
    pub evidence: Evidence,
    pub log_odds: Option<f64>,
    /// Whether it stays under test however weak it is.
    pub is_kept: bool,
}

impl TestedPair {
    pub fn is_edge(&self) -> bool {
        matches!(self.status, Status::Edge | Status::Required)
    }

    pub fn is_free(&self) -> bool {
        matches!(self.status, Status::Candidate | Status::Edge)
    }

    /// What the degrees of its ends add to its log odds.
    pub fn log_factor(&self, nodes: &[Node], classes: &Classes) -> f64 {
        let degrees = self.edge.map(|end| nodes[end as usize].fitted.formula.features.len());
        classes
            .log_factor(self.evidence.class, degrees.map(|own| own - usize::from(self.is_edge())))
    }

    /// Its test, shifted in favour of its present status.
    pub fn with_hysteresis(&self) -> Evidence {
        let shift = match self.status {
            Status::Edge if self.tests.iter().any(|test| test.proxy.is_some()) => HYSTERESIS / 2.0,
            Status::Edge => HYSTERESIS,
            _ => -HYSTERESIS,
        };
        let z = (self.evidence.z.abs() + shift).max(0.0).copysign(self.evidence.z);
        Evidence { z, ..self.evidence }
    }
}

#[derive(Default)]
pub struct Node {
    pub fitted: Neighbourhood,
    /// Its pairs, of which this many at the front have a test from its current neighbourhood.
    pub pairs: Vec<u32>,
    pub tested: usize,
    pub scanned: bool,
}

/// Near one if both ends of a pair are all but determined by their neighbours.
pub fn collinearity(nodes: &[Node], edge: Edge) -> f64 {
    // One neighbour that does so is a near-copy, for which nothing else could stand in.
    let explained =
        |own: &Neighbourhood| own.explained.max(0.0) * f64::from(own.formula.features.len() > 1);
    let [a, b] = edge.map(|end| explained(&nodes[end as usize].fitted));
    (a * b).powi(COLLINEARITY_POWER)
}

/// The variance of a pair's z, if it is no edge.
pub fn inflation(design: &Design, nodes: &[Node], edge: Edge) -> f64 {
    design.samples().effect_on(&edge)
        * design.inflation()
        * null_variance(collinearity(nodes, edge))
}
