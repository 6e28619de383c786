//! Upper bounds on the mass of modes, as cutting planes (Kelley, 1960).
//!
//! The log of a mode's mass is convex in the parameters, with the mode's moments as its gradient.
//! So a mode that was seen once gives a plane below that mass for all parameters, also for those
//! under which no chain would find it. Steps are projected onto the side of each plane that the data
//! allow. That changes the couplings a little, and the odds between modes a lot.

use super::Measured;
use super::target::TargetMoments;
use crate::prelude::*;
use crate::simd::{add_scaled, dot};
use crate::tuning::fit::cuts as tuning;

/// One stratum of a measurement.
pub struct ModeShare {
    /// Of the model's mass.
    pub log_share: f64,
    pub moments: Vec<f64>,
    /// The share of the data's rows that it holds on to.
    pub occupancy: f64,
}

/// The log of a mass as a linear function of the parameters: `level` + `moments` · θ.
struct Plane {
    level: f64,
    moments: Vec<f64>,
}

/// `level` + `normal` · θ must not be positive. `step` lowers that by one at the least cost.
struct Constraint {
    level: f64,
    normal: Vec<f64>,
    step: Vec<f64>,
}

#[derive(Default)]
pub struct Cuts {
    /// The masses over the shares that they may have, the heaviest first.
    planes: Vec<Plane>,
    constraints: Vec<Constraint>,
}

impl Cuts {
    /// Adds the modes of a measurement. Returns by how many nats the worst of them is too heavy,
    /// beside the one that holds most of the data. Those with under the `least` occupancy are to
    /// have no mass.
    pub fn add(
        &mut self,
        target: &TargetMoments,
        at: &Measured,
        mut modes: Vec<ModeShare>,
        least: f64,
    ) -> f64 {
        modes.sort_by(|a, b| a.occupancy.total_cmp(&b.occupancy));
        let plane = |ModeShare { log_share, moments, .. }, allowed: f64| Plane {
            level: at.log_partition + log_share - allowed - dot(&moments, &at.parameters),
            moments,
        };
        let Some(main) = modes.pop() else { return 0.0 };
        let (allowed, count) = (main.occupancy.max(least).ln(), modes.len());
        let main = plane(main, allowed);
        let new = modes.into_iter().map(|mode| {
            let means = zip(&mode.moments, &main.moments).skip(target.edges.len());
            let distance = means.map(|(a, b)| (a - b).abs()).sum();
            let allowed = tuning::log_share(mode.occupancy, least, distance);
            plane(mode, allowed)
        });
        self.planes.splice(..0, new);
        let height = |own: &Plane| own.level + dot(&own.moments, &at.parameters);
        let floor = height(&main);
        let worst = self.planes[..count].iter().map(|own| height(own) - floor).fold(0.0, f64::max);
        self.planes.sort_by_cached_key(|own| (floor - height(own)) as i64);
        self.planes.truncate(tuning::most_planes(main.moments.len()));

        let constrain = |own: &Plane| {
            let normal = Vec::from_iter(zip(&own.moments, &main.moments).map(|(a, b)| a - b));
            // The fields are left to the means.
            let step = cheapest_step(target, &normal, false);
            Constraint { level: own.level - main.level, normal, step }
        };
        self.constraints = self.planes.iter().map(constrain).collect();
        worst
    }

    /// Keeps the product with `normal` from rising past that of these parameters.
    pub fn hold(&mut self, parameters: &[f64], normal: Vec<f64>, step: Vec<f64>) {
        self.constraints.push(Constraint { level: -dot(&normal, parameters), normal, step });
    }

    /// Meets each constraint in turn.
    pub fn project(&self, parameters: &mut [f64]) {
        for Constraint { level, normal, step } in &self.constraints {
            let excess = level + dot(normal, parameters);
            if excess > 0.0 {
                add_scaled(parameters, excess, step);
            }
        }
    }
}

/// The step that lowers the parameters' product with `normal` by one at the least cost in likelihood.
pub fn cheapest_step(target: &TargetMoments, normal: &[f64], moves_fields: bool) -> Vec<f64> {
    let mut step = normal.to_vec();
    target.centre(&mut step);
    zip(&mut step, &target.curvatures).for_each(|(entry, curvature)| *entry /= curvature);
    if !moves_fields {
        step[target.edges.len()..].fill(0.0);
    }
    target.uncentre(&mut step);
    let scale = -1.0 / dot(&step, normal).max(tuning::LEAST_DISTANCE / target.rows);
    step.iter_mut().for_each(|entry| *entry *= scale);
    step
}
