//! Regressions of one variable on others.
//!
//! A [`Design`] holds a table's predictors: binary features, the rows' weights, and a dense block
//! of the intercept, any covariates and the scores of any hidden factors. A [`Formula`] picks a
//! target and features from it. An [`Evaluator`] gives the derivatives of any [`Loss`] for such a
//! regression, through one of three layouts, and [`newton`] minimises that loss plus any
//! [`Penalty`].
//!
//! The table has no gaps. In a completed one, a regression leaves out the rows where its own target
//! was drawn.
//!
//! Features are 0/1 and coefficients are in log odds, so a slope is 4 J. Callers first turn each
//! variable so that +1 is its rarer value ([`Coding`]), since the work grows with the set bits.

mod association;
mod cholesky;
mod coding;
mod columns;
mod dense;
mod design;
mod evaluator;
mod formula;
mod joint_type;
pub mod lbfgs;
mod levels;
mod loss;
pub mod newton;
mod observations;
mod penalty;
mod pooling;
mod products;
mod projection;
mod regression;
mod row_lists;
mod rows;
mod scores;
#[cfg(test)]
mod tests;
mod working_set;

pub use association::{Association, towards_independence};
pub use cholesky::Cholesky;
pub use coding::Coding;
pub use design::Design;
pub use evaluator::Evaluator;
pub use formula::{Derivatives, Formula, Order};
pub use lbfgs::Stop;
pub use loss::{Exponential, Logistic, Loss, by_cell};
pub use observations::Residuals;
pub use penalty::{Lasso, Penalty, Ridge};
pub use pooling::Pooling;
pub use projection::Projection;
pub use regression::Regression;
pub use working_set::WorkingSet;
