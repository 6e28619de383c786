//! Counting on packed samples: joint types, information and the all-pairs pass.

mod buckets;
mod cut;
mod extensions;
mod gram;
mod information;
mod joint;
mod layout;
mod matrices;
mod scan;
mod screen;
mod table;
#[cfg(test)]
mod tests;
mod tiles;

pub use cut::{Candidate, Cut, dependent_pairs};
pub use extensions::JointExtensions;
pub use gram::{Gram, PANEL};
pub use information::{
    GTest, conditional_information, conditional_information_batch, table_statistic,
};
pub use joint::{
    MAX_JOINT, joint_counts, joint_counts_batch, joint_counts_within, moebius_inversion,
};
pub use layout::arranged_for_counting;
pub use matrices::{correlation_matrix, mutual_information_matrix};
pub(crate) use scan::ScanBand;
pub use scan::scan_pairs;
pub use screen::{Pair, Screen};
pub use table::PairTable;
