use std::borrow::Cow;

use crate::graph::{Adjacency, Edge};
use crate::prelude::*;

/// The distribution p(x) ∝ exp(Σ J_ij x_i x_j + Σ h_i x_i) on a sparse graph.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    edges: Vec<Edge>,
    couplings: Vec<f64>,
    fields: Vec<f64>,
    graph: Adjacency,
}

/// Some variables of a model, with the others fixed or summed out.
#[derive(Debug, Clone)]
pub struct Conditioned<'a> {
    /// The law of the free variables, with the other neighbours folded into their fields.
    pub model: Cow<'a, Model>,
    /// The original index of each free variable, rising.
    pub free: Vec<u32>,
}

impl Conditioned<'_> {
    /// Some of the connected components.
    pub fn select(&self, components: &[Vec<u32>]) -> Conditioned<'_> {
        let mut variables = components.concat();
        if variables.len() == self.free.len() {
            return Conditioned { model: Cow::Borrowed(&self.model), free: self.free.clone() };
        }
        variables.sort_unstable();
        let free = variables.iter().map(|&v| self.free[v as usize]).collect();
        Conditioned { model: Cow::Owned(self.model.induced(&variables, |_, h| h)), free }
    }

    /// Puts one value for each free variable in its original place in `whole`.
    pub fn spread<T: Copy>(&self, values: &[T], mut whole: Vec<T>) -> Vec<T> {
        zip(&self.free, values).for_each(|(&v, &value)| whole[v as usize] = value);
        whole
    }
}

impl Model {
    /// Far past the point where a probability is 0 or 1, and far from where sums overflow.
    pub const MAX_PARAMETER: f64 = 1e12;

    /// Keeps the order of the edges, and turns each so that its lower end comes first.
    pub fn new(mut edges: Vec<Edge>, couplings: Vec<f64>, fields: Vec<f64>) -> Result<Self> {
        let (k, given) = (edges.len(), couplings.len());
        require!(k == given, "there are {k} edges but {given} couplings");
        Self::check(couplings.iter().chain(&fields))?;
        edges.iter_mut().for_each(|edge| edge.sort_unstable());
        let graph = Adjacency::new(fields.len(), &edges)?;
        Ok(Self { edges, couplings, fields, graph })
    }

    /// The same graph and couplings, with one field for each variable.
    pub(crate) fn with_fields(&self, fields: Vec<f64>) -> Result<Self> {
        Self::check(fields.iter()).map(|()| Self { fields, ..self.clone() })
    }

    fn check<'a>(mut parameters: impl Iterator<Item = &'a f64>) -> Result<()> {
        let bounded = parameters.all(|p| p.abs() <= Self::MAX_PARAMETER);
        require!(bounded, "couplings and fields must be finite, and at most 1e12 in size");
        Ok(())
    }

    pub fn variables(&self) -> usize {
        self.fields.len()
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// J, in the order of [`edges`](Self::edges).
    pub fn couplings(&self) -> &[f64] {
        &self.couplings
    }

    /// h.
    pub fn fields(&self) -> &[f64] {
        &self.fields
    }

    pub fn graph(&self) -> &Adjacency {
        &self.graph
    }

    /// A variable's neighbours in rising order, each with its coupling.
    pub fn neighbours(&self, variable: usize) -> impl ExactSizeIterator<Item = (usize, f64)> {
        self.graph.links(variable).map(|(neighbour, edge)| (neighbour, self.couplings[edge]))
    }

    /// J_ij x_j for each neighbour j of a variable.
    pub fn pulls(&self, variable: usize, spins: &[i8]) -> impl Iterator<Item = f64> {
        self.neighbours(variable).map(|(neighbour, j)| j * f64::from(spins[neighbour]))
    }

    /// The exponent Σ J_ij x_i x_j + Σ h_i x_i; variables at 0 contribute nothing.
    pub fn log_weight(&self, spins: &[i8]) -> f64 {
        let pair = |&[i, j]: &Edge| f64::from(spins[i as usize] * spins[j as usize]);
        zip(&self.edges, &self.couplings).map(|(edge, j)| j * pair(edge)).sum::<f64>()
            + zip(spins, &self.fields).map(|(&spin, h)| h * f64::from(spin)).sum::<f64>()
    }

    /// The model on the given variables, which must be rising, without the edges that leave them.
    /// `field` makes each one's field from its original index and field.
    pub(crate) fn induced(&self, variables: &[u32], field: impl Fn(usize, f64) -> f64) -> Self {
        let fields =
            variables.iter().map(|&v| field(v as usize, self.fields[v as usize])).collect();
        let (mut edges, mut couplings) = (Vec::new(), Vec::new());
        for (i, &variable) in variables.iter().enumerate() {
            for (neighbour, coupling) in self.neighbours(variable as usize) {
                if neighbour > variable as usize
                    && let Ok(j) = variables.binary_search(&(neighbour as u32))
                {
                    edges.push([i as u32, j as u32]);
                    couplings.push(coupling);
                }
            }
        }
        let graph = Adjacency::new(variables.len(), &edges).expect("a part of a simple graph");
        Self { edges, couplings, fields, graph }
    }

    /// Fixes the variables whose `evidence` is -1 or +1; those at 0 stay free.
    pub fn condition(&self, evidence: &[i8]) -> Result<Conditioned<'_>> {
        require!(evidence.len() == self.variables(), "evidence needs one entry per variable");
        require!(evidence.iter().all(|e| (-1..=1).contains(e)), "evidence must be -1, 0 or +1");
        let free: Vec<u32> = zip(0.., evidence).filter(|(_, e)| **e == 0).map(|(v, _)| v).collect();
        let field = |v, h| h + self.pulls(v, evidence).sum::<f64>();
        let is_whole = free.len() == self.variables();
        let model =
            if is_whole { Cow::Borrowed(self) } else { Cow::Owned(self.induced(&free, field)) };
        Ok(Conditioned { model, free })
    }
}
