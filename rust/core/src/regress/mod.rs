//! Regressions of one variable on others.
//!
//! A [`Design`] holds a table's predictors: binary features, an unpenalised dense block whose first
//! column is the intercept, and the rows' weights. A [`Formula`] picks a target and features from
//! it. An [`Evaluator`] gives the derivatives of any [`Loss`] for such a regression, through one of
//! three layouts, and [`newton`] minimises that loss plus any [`Penalty`].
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
mod design;
mod evaluator;
mod formula;
mod joint_type;
pub mod lbfgs;
mod loss;
pub mod newton;
mod observations;
mod penalty;
mod pooling;
mod products;
mod regression;
mod row_lists;
mod rows;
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
pub use penalty::{Lasso, Penalty, Ridge};
pub use pooling::Pooling;
pub use regression::Regression;
pub use working_set::WorkingSet;
