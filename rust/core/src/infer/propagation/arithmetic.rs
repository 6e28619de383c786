//! Two ways to hold a message: as odds, which need no transcendental function, or as log-odds,
//! which cannot overflow.

use crate::Model;

pub trait Arithmetic {
    /// The message that says nothing.
    const NEUTRAL: f64;
    /// The own factors of variables that are fixed at -1 and at +1.
    const FIXED: [f64; 2];

    /// The message e^(field · x).
    fn from_field(field: f64) -> f64;
    fn to_field(message: f64) -> f64;
    /// P(+1).
    fn probability(message: f64) -> f64;
    fn times(a: f64, b: f64) -> f64;
    /// What a variable with this `belief` sends along an edge on which it received `back`.
    /// `link` is `from_field(-J)`.
    fn send<const DAMPED: bool>(belief: f64, back: f64, link: f64, old: f64, damping: f64) -> f64;
    /// How far a message moved, as bits that sort as the distance does.
    fn change(old: f64, new: f64) -> u64;
    /// That distance in log-odds.
    fn residual(change: u64) -> f64;
}

/// Whether no product that [`Odds`] forms can leave the range of floating point.
pub fn fits_odds(model: &Model) -> bool {
    let reach =
        |v: usize| model.fields()[v].abs() + model.neighbours(v).map(|(_, j)| j.abs()).sum::<f64>();
    model.couplings().iter().all(|j| j.abs() <= 50.0)
        && (0..model.variables()).all(|v| reach(v) <= 150.0)
}

pub struct Odds;

impl Odds {
    /// Certainty, to within rounding, on any edge; with room left for two more factors of e^100.
    const CERTAIN: f64 = 1e195;
}

impl Arithmetic for Odds {
    const NEUTRAL: f64 = 1.0;
    const FIXED: [f64; 2] = [0.0, f64::INFINITY];

    fn from_field(field: f64) -> f64 {
        (2.0 * field).exp()
    }

    fn to_field(message: f64) -> f64 {
        0.5 * message.ln()
    }

    fn probability(message: f64) -> f64 {
        message / (1.0 + message)
    }

    #[inline(always)]
    fn times(a: f64, b: f64) -> f64 {
        a * b
    }

    #[inline(always)]
    fn send<const DAMPED: bool>(belief: f64, back: f64, link: f64, old: f64, damping: f64) -> f64 {
        let belief = if belief < Self::CERTAIN { belief } else { Self::CERTAIN };
        let (plus, minus) = (belief + link * back, link * belief + back);
        if !DAMPED {
            return plus / minus;
        }
        // The mean of the two messages as probabilities, over a common denominator.
        let (fresh, stale) = ((1.0 - damping) * (1.0 + old), damping * (plus + minus));
        (fresh * plus + stale * old) / (fresh * minus + stale)
    }

    /// The bits of a positive float are a piecewise linear logarithm.
    #[inline(always)]
    fn change(old: f64, new: f64) -> u64 {
        (old.to_bits().wrapping_sub(new.to_bits()) as i64).unsigned_abs()
    }

    fn residual(change: u64) -> f64 {
        change as f64 * f64::EPSILON
    }
}

pub struct LogOdds;

impl Arithmetic for LogOdds {
    const NEUTRAL: f64 = 0.0;
    const FIXED: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

    fn from_field(field: f64) -> f64 {
        2.0 * field
    }

    fn to_field(message: f64) -> f64 {
        0.5 * message
    }

    fn probability(message: f64) -> f64 {
        1.0 / (1.0 + (-message).exp())
    }

    #[inline(always)]
    fn times(a: f64, b: f64) -> f64 {
        a + b
    }

    #[inline(always)]
    fn send<const DAMPED: bool>(belief: f64, back: f64, link: f64, old: f64, damping: f64) -> f64 {
        let (a, b) = ((belief - back).abs(), link.abs());
        let rounding = ((1.0 + (-a - b).exp()) / (1.0 + (-(a - b).abs()).exp())).ln();
        let new = (a.min(b) + rounding) * (belief - back).signum() * -link.signum();
        if DAMPED { new + damping * (old - new) } else { new }
    }

    #[inline(always)]
    fn change(old: f64, new: f64) -> u64 {
        (old - new).abs().to_bits()
    }

    fn residual(change: u64) -> f64 {
        f64::from_bits(change)
    }
}
