//! The penalised pseudo-likelihood, and the choice of its ridge.

use std::ops::Range;

use crate::data::Samples;
use crate::graph::{Adjacency, Edge};
use crate::prelude::*;
use crate::regress::lbfgs::{self, Guess, Point};
use crate::regress::{Design, Evaluator, Formula, Logistic, Projection, Regression, Stop};
use crate::tuning::pseudo::*;
use crate::tuning::regress::{DOUBLE_ROUNDING, HISTORY};

/// When to stop: at a tolerance in standard errors of a parameter, or after so many steps.
type Effort = (f64, usize);

/// The λ in -Σ log p(x_i | rest) + λ Σ J², summed over all rows and variables. Each coupling acts
/// in two conditionals, so this is a normal prior on J of variance 1 / λ.
#[derive(Debug, Clone, Copy)]
pub enum Ridge {
    Fixed(f64),
    /// That under which the data are most probable, by MacKay's approximation (1992), and the
    /// latest estimate of it.
    Auto(Option<f64>),
}

impl Ridge {
    /// Or a first guess for a graph of this size: its mean degree.
    pub fn value(self, edges: usize, variables: usize) -> f64 {
        match self {
            Self::Fixed(value) | Self::Auto(Some(value)) => value,
            Self::Auto(None) => (2 * edges / variables.max(1)).max(1) as f64,
        }
    }

    /// Whoever fixes a faint ridge wants the plain optimum, also of the covariates.
    pub fn design(self, samples: &Samples) -> Design {
        match self {
            Self::Fixed(value) => Design::new(samples).with_ridge_at_most(on_slopes(value)),
            Self::Auto(_) => Design::new(samples),
        }
    }
}

/// A normal prior on one slope of the log odds. It holds where it is narrower than the ridge.
#[derive(Debug, Clone, Copy, Default)]
pub struct SlopePrior {
    pub precision: f64,
    pub mean: f64,
}

/// Edges, with a prior for each or for none.
pub type Terms<'a> = (&'a [Edge], &'a [SlopePrior]);

#[derive(Debug, Clone)]
pub struct PseudoFit {
    /// Of the log odds: one for each edge, and one for each variable.
    pub slopes: Vec<f64>,
    pub intercepts: Vec<f64>,
    /// Where fields differ by row, what is added to each variable's log odds: a formula without
    /// intercept or features.
    pub shifts: Vec<Formula>,
    /// The objective's second derivative in each slope, and then in each intercept.
    pub curvatures: Vec<f64>,
    pub ridge: f64,
    pub stop: Stop,
}

impl PseudoFit {
    /// The slopes and then the intercepts.
    pub fn parameters(&self) -> Vec<f64> {
        [&self.slopes[..], &self.intercepts].concat()
    }

    /// The same as a start for [`refit`].
    pub fn centred(&self, edges: &[Edge], samples: &Samples) -> Vec<f64> {
        let (mut position, k) = (self.parameters(), edges.len());
        for (&[i, j], slope) in zip(edges, &self.slopes) {
            position[k + i as usize] += slope * samples.share(j as usize);
            position[k + j as usize] += slope * samples.share(i as usize);
        }
        position.extend(self.shifts.iter().flat_map(|own| &own.coefficients[1..]));
        position
    }

    /// Moves an edge's slope, and keeps the mean log odds of its ends.
    pub fn move_slope(&mut self, (index, [i, j]): (usize, Edge), by: f64, samples: &Samples) {
        self.slopes[index] += by;
        self.intercepts[i as usize] -= by * samples.share(j as usize);
        self.intercepts[j as usize] -= by * samples.share(i as usize);
    }

    /// The regression of one variable on its neighbours in the graph that was fitted.
    pub fn formula(&self, graph: &Adjacency, node: usize) -> Formula {
        let plain =
            || Formula { target: node as u32, coefficients: vec![0.0], ..Formula::default() };
        let mut formula = self.shifts.get(node).cloned().unwrap_or_else(plain);
        formula.coefficients[0] = self.intercepts[node];
        graph.links(node).for_each(|(other, edge)| formula.add(other as u32, self.slopes[edge]));
        formula
    }

    /// One step of MacKay's iteration, where these `shares` of the curvatures are evidence.
    pub fn reestimated_ridge(&self, shares: &[f64]) -> f64 {
        let floor = on_slopes(self.ridge);
        let observed = zip(&self.curvatures, shares).map(|(all, share)| floor.max(all * share));
        reestimate(self.ridge, &self.slopes, &Vec::from_iter(observed)).0
    }

    /// J and h.
    pub fn spin_parameters(&self, edges: &[Edge]) -> (Vec<f64>, Vec<f64>) {
        spin_parameters(edges, &self.slopes, &self.intercepts)
    }
}

/// J and h, from the coefficients of the log odds.
pub fn spin_parameters(edges: &[Edge], slopes: &[f64], intercepts: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let couplings: Vec<f64> = slopes.iter().map(|slope| slope / 4.0).collect();
    let mut fields: Vec<f64> = intercepts.iter().map(|intercept| intercept / 2.0).collect();
    for (edge, coupling) in zip(edges, &couplings) {
        edge.iter().for_each(|&end| fields[end as usize] += coupling);
    }
    (couplings, fields)
}

/// The memory that a fit takes, apart from its tables.
pub const BYTES_PER_EDGE: f64 = (16 * HISTORY + 180) as f64;

/// The ridge on a slope of the log odds, β = 4 J, as in ridge β² / 2.
pub fn on_slopes(ridge: f64) -> f64 {
    ridge.max(LEAST_RIDGE) / 8.0
}

/// On a complete table, from the regressions of all variables or from independence.
pub fn fit(
    samples: &Samples,
    terms: Terms,
    (ridge, start): (Ridge, &[Formula]),
    (tolerance, max_steps): Effort,
    control: &Control,
) -> Result<PseudoFit> {
    let (design, k) = (ridge.design(samples), terms.0.len());
    let mut objective = Objective::new(&design, terms, control)?;
    let mut point =
        Point::new([&vec![0.0; k], &objective.anchors[..], &objective.dense_centres].concat());
    objective.start_at(start, &mut point.position);
    let rough = (ROUGH_TOLERANCE, max_steps / ROUGH_SHARE);
    let rounds = if let Ridge::Auto(_) = ridge { MAX_RIDGES } else { 0 };
    let mut ridge = ridge.value(k, samples.variables());
    objective.minimise(&mut point, ridge, (rough.0, FIRST_STEPS))?;
    for _ in 0..rounds {
        objective.minimise(&mut point, ridge, rough)?;
        let shift;
        (ridge, shift) = reestimate(ridge, &point.position[..k], &point.diagonal);
        if shift < ROUGH_TOLERANCE || objective.steps + rough.1 > max_steps {
            break;
        }
    }
    let rest = (tolerance, max_steps.saturating_sub(objective.steps));
    objective.finish(point, ridge, rest)
}

/// From a `start` near the optimum: the slopes, and each variable's log odds where its neighbours
/// are at their means. Its further coefficients of the dense block may follow.
pub fn refit(
    design: &Design,
    terms: Terms,
    mut start: Vec<f64>,
    ridge: f64,
    effort: Effort,
    control: &Control,
) -> Result<PseudoFit> {
    start.resize(terms.0.len() + design.dense() * design.samples().variables(), 0.0);
    Objective::new(design, terms, control)?.finish(Point::new(start), ridge, effort)
}

/// The number of well-determined couplings over their sum of squares; and how many standard
/// errors that new ridge would move a typical coupling.
fn reestimate(ridge: f64, slopes: &[f64], diagonal: &[f64]) -> (f64, f64) {
    let (mut determined, mut squares, mut leverage) = (1.0, PRIOR_COUPLING * PRIOR_COUPLING, 0.0);
    for (slope, curvature) in zip(slopes, diagonal) {
        determined += 1.0 - on_slopes(ridge) / curvature;
        squares += slope * slope / 16.0;
        leverage += slope * slope / curvature;
    }
    let better = determined / squares;
    let change = (on_slopes(better) - on_slopes(ridge)).abs();
    (better, change * (leverage / determined).sqrt())
}

/// A position holds the slopes, then each variable's log odds where its neighbours are at their
/// means, then each one's further coefficients of the dense block. Centring so makes the Hessian
/// nearly diagonal.
struct Objective<'a> {
    design: &'a Design,
    graph: Adjacency,
    priors: &'a [SlopePrior],
    regressions: Vec<Regression>,
    /// For each variable in turn, the means of its neighbours.
    centres: Vec<f64>,
    /// And those of its real columns.
    dense_centres: Vec<f64>,
    edges: usize,
    anchors: Vec<f64>,
    /// Of all solves so far.
    steps: usize,
    control: &'a Control,
}

impl<'a> Objective<'a> {
    fn new(design: &'a Design, (edges, priors): Terms<'a>, control: &'a Control) -> Result<Self> {
        let (samples, n) = (design.samples(), design.samples().variables());
        memory::ensure_fits((edges.len() + n) as f64 * BYTES_PER_EDGE, "fitting this graph")?;
        control.begin("fitting parameters", 0);
        let graph = Adjacency::new(n, edges)?;
        let regression = |v: usize| Regression::new(design.formula(v as u32, graph.neighbours(v)));
        let regressions = (0..n).map(regression).collect();
        let centres =
            (0..n).flat_map(|v| graph.neighbours(v)).map(|&v| samples.share(v as usize)).collect();
        let anchors = (0..n).map(|v| samples.log_odds(v)).collect();
        let (dense_centres, edges) = (vec![0.0; n * (design.dense() - 1)], edges.len());
        Ok(Self {
            design,
            graph,
            priors,
            regressions,
            centres,
            dense_centres,
            edges,
            anchors,
            steps: 0,
            control,
        })
    }

    /// Each edge gets the mean of its ends' slopes.
    fn start_at(&mut self, formulas: &[Formula], position: &mut [f64]) {
        let samples = self.design.samples();
        for (node, formula) in formulas.iter().enumerate() {
            position[self.edges + node] = formula.coefficients[0];
            for (other, slope) in formula.slopes() {
                position[self.edges + node] += slope * samples.share(other as usize);
                self.graph
                    .find_edge(node, other as usize)
                    .inspect(|&edge| position[edge] += slope / 2.0);
            }
            position[self.dense_at(node).1]
                .copy_from_slice(&formula.coefficients[1..formula.dense()]);
            self.regressions[node].formula_mut().levels.clone_from(&formula.levels);
        }
    }

    fn finish(mut self, mut point: Point, ridge: f64, effort: Effort) -> Result<PseudoFit> {
        let (stop, n) = (self.minimise(&mut point, ridge, effort)?, self.anchors.len());
        let mut intercepts =
            Vec::from_iter((0..n).map(|node| self.intercept(&point.position, node)));
        let mut shifts = Vec::new();
        for (node, own) in
            self.regressions.iter().enumerate().filter(|_| self.design.samples().is_adjusted())
        {
            let mut shift = Formula {
                levels: own.formula().levels.clone(),
                ..self.design.formula(node as u32, &[])
            };
            shift.coefficients[0] = intercepts[node];
            shift.coefficients[1..].copy_from_slice(&point.position[self.dense_at(node).1]);
            self.design.centre_levels(&mut shift, self.control)?;
            intercepts[node] = std::mem::take(&mut shift.coefficients[0]);
            shifts.push(shift);
        }
        point.position.truncate(self.edges);
        Ok(PseudoFit {
            slopes: point.position,
            intercepts,
            shifts,
            curvatures: point.diagonal,
            ridge,
            stop,
        })
    }

    fn minimise(
        &mut self,
        point: &mut Point,
        ridge: f64,
        (tolerance, max_steps): Effort,
    ) -> Result<Stop> {
        let mut held = std::mem::take(&mut self.regressions);
        let regressions = &mut held[..];
        // An earlier solve has left its derivatives.
        let mut is_current = regressions.iter().all(Regression::is_current);
        if is_current {
            self.recentre(regressions, &mut point.position);
        }
        let evaluate = |point: &mut Point| {
            if !std::mem::take(&mut is_current) {
                let place = |node, own: &mut [f64]| self.place(&point.position, node as usize, own);
                Evaluator::<Logistic>::evaluate_all(self.design, regressions, self.control, place)?;
            }
            self.assemble(regressions, point, on_slopes(ridge));
            self.control.advance(1)
        };
        let projection =
            (self.design.dense() > 1).then(|| self.design.projection(self.control)).transpose()?;
        let guess = projection
            .map(|own| |diagonal: &[f64], step: &mut [f64]| self.precondition(own, diagonal, step));
        let guess = guess.as_ref().map(|guess| guess as Guess);
        let stop = lbfgs::minimise(point, evaluate, guess, tolerance, max_steps)?;
        (self.regressions, self.steps) = (held, self.steps + stop.steps);
        Ok(Stop { steps: self.steps, ..stop })
    }

    /// Where a variable's real columns have their centres, and their coefficients in a position.
    fn dense_at(&self, node: usize) -> (Range<usize>, Range<usize>) {
        let (width, first) = (self.design.dense() - 1, self.edges + self.anchors.len());
        (node * width..(node + 1) * width, first + node * width..first + (node + 1) * width)
    }

    /// For each coefficient of a variable after its intercept: its place in a position, and its centre.
    fn terms(&self, node: usize) -> impl Iterator<Item = (usize, f64)> {
        let (centres, places) = self.dense_at(node);
        let edges = self.graph.edge_ids(node).iter().map(|&edge| edge as usize);
        let centres =
            self.dense_centres[centres].iter().chain(&self.centres[self.graph.slots(node)]);
        zip(places.chain(edges), centres.copied())
    }

    /// Divides by the Hessian that there would be if neighbours were related only through the real
    /// columns: it is diagonal once a slope's step takes those columns' part of its feature back.
    fn precondition(&self, projection: &Projection, diagonal: &[f64], step: &mut [f64]) {
        let (scale, first) = (self.design.samples().size().sqrt().recip(), self.edges);
        let (slopes, rest) = step.split_at_mut(first);
        let nodes = || (0..self.anchors.len()).map(|node| (node, self.dense_at(node).1));
        let part = |other: usize| {
            projection.coordinates.row(other).into_iter().map(|&own| scale * f64::from(own))
        };
        let mut left = vec![0.0; first];
        for (node, places) in nodes() {
            let own = &rest[places.start - first..places.end - first];
            for (other, edge) in self.graph.links(node) {
                slopes[edge] -= zip(own, part(other)).map(|(own, part)| own * part).sum::<f64>();
                left[edge] += projection.unexplained[other] / 2.0;
            }
        }
        zip(&mut *slopes, zip(diagonal, left)).for_each(|(own, (all, left))| *own /= all * left);
        zip(&mut *rest, &diagonal[first..]).for_each(|(own, diagonal)| *own /= diagonal);
        for (node, places) in nodes() {
            let own = &mut rest[places.start - first..places.end - first];
            for (other, edge) in self.graph.links(node) {
                zip(&mut *own, part(other)).for_each(|(own, part)| *own -= part * slopes[edge]);
            }
        }
    }

    /// Weighs the means by curvature, which makes the slopes orthogonal to the intercepts.
    fn recentre(&mut self, regressions: &[Regression], position: &mut [f64]) {
        for (node, regression) in regressions.iter().enumerate() {
            let (curvatures, (dense, places)) =
                (&regression.derivatives.curvatures, self.dense_at(node));
            let places = places.chain(self.graph.edge_ids(node).iter().map(|&edge| edge as usize));
            let centres = self.dense_centres[dense]
                .iter_mut()
                .chain(&mut self.centres[self.graph.slots(node)]);
            for ((centre, own), place) in zip(zip(centres, &curvatures[1..]), places) {
                let mean = (own + LEAST_CURVATURE * *centre) / (curvatures[0] + LEAST_CURVATURE);
                let shift = (mean - std::mem::replace(centre, mean)) * position[place];
                position[self.edges + node] += shift;
                self.anchors[node] += shift;
            }
        }
    }

    fn intercept(&self, position: &[f64], node: usize) -> f64 {
        let mean = self.terms(node).map(|(place, centre)| centre * position[place]);
        position[self.edges + node] - mean.sum::<f64>()
    }

    /// The coefficients of one variable's regression.
    fn place(&self, position: &[f64], node: usize, coefficients: &mut [f64]) {
        coefficients[0] = self.intercept(position, node);
        let slopes = zip(&mut coefficients[1..], self.terms(node));
        slopes.for_each(|(slope, (place, _))| *slope = position[place]);
    }

    /// Adds up the regressions' derivatives, in the centred parameters.
    fn assemble(&self, regressions: &[Regression], point: &mut Point, ridge: f64) {
        let Point { position, value, gradient, diagonal, rounding } = point;
        let (k, dense) = (self.edges, self.design.dense());
        (*value, *rounding) = (0.0, DOUBLE_ROUNDING);
        for edge in 0..k {
            let own = self.priors.get(edge).filter(|own| 2.0 * own.precision > ridge);
            let (precision, mean) = own.map_or((ridge, 0.0), |own| (2.0 * own.precision, own.mean));
            let offset = position[edge] - mean;
            *value += precision * offset * offset / 2.0;
            (gradient[edge], diagonal[edge]) = (precision * offset, precision);
        }
        for (node, (regression, anchor)) in zip(regressions, &self.anchors).enumerate() {
            let found = &regression.derivatives;
            let (slope, curvature, offset) =
                (found.gradient[0], found.curvatures[0], position[k + node] - anchor);
            *value += found.loss + ANCHOR * offset * offset / 2.0;
            *rounding = rounding.max(regression.rounding());
            // A constant variable stays at its anchor.
            let is_constant = self.design.samples().is_constant(node);
            gradient[k + node] = if is_constant { 0.0 } else { slope + ANCHOR * offset };
            diagonal[k + node] = curvature + LEAST_CURVATURE;
            let (centres, places) = self.dense_at(node);
            for ((place, centre), own) in
                zip(zip(places, &self.dense_centres[centres]), &found.gradient[1..])
            {
                let pull = self.design.ridge() * position[place];
                *value += pull * position[place] / 2.0;
                gradient[place] = if is_constant { 0.0 } else { own - centre * slope + pull };
                // A real column has a variance of one, and is taken to have it under any weights.
                diagonal[place] = curvature + LEAST_CURVATURE;
            }
            let ends = zip(&self.centres[self.graph.slots(node)], self.graph.edge_ids(node));
            for ((&centre, &edge), (own_slope, own_curvature)) in
                zip(ends, zip(&found.gradient[dense..], &found.curvatures[dense..]))
            {
                let edge = edge as usize;
                gradient[edge] += own_slope - centre * slope;
                diagonal[edge] +=
                    own_curvature * (1.0 - 2.0 * centre) + centre * centre * curvature;
            }
        }
    }
}
