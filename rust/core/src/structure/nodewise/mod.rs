//! Estimators that regress each variable on all others, with a lasso.

mod lasso;
mod regressions;
mod screening;

pub use lasso::nodewise_lasso;
pub use regressions::NodewiseFit;
pub use screening::{ScreeningLoss, interaction_screening};
