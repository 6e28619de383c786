//! Conversions between Python and `isingrs-core`.

mod classes;
mod cluster;
mod convert;
mod cost;
mod fit;
mod graph;
mod inference;
mod packer;
mod runner;
mod samples;
mod sampling;
mod structure;

/// What nearly every binding needs.
mod prelude {
    pub use numpy::{PyArrayMethods, PyReadonlyArray1};
    pub use pyo3::prelude::*;

    pub(crate) use crate::{classes::*, convert::*, cost, runner::Runner};
}

use isingrs_core::memory::Guarded;

#[global_allocator]
static ALLOCATOR: Guarded = Guarded;

#[pyo3::pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        classes::{Model, Samples},
        cluster::{Assembly, serve},
        convert::ConvergenceError,
        fit::{
            canonical_fit, fit_on_graph, maximum_likelihood, prediction_scores, pseudo_likelihood,
        },
        graph::{edge_differences, peel_leaves, random_high_girth, sorted_edges},
        inference::{
            fill_probabilities, fill_shifted_probabilities, infer_all, log_likelihoods,
            log_partition, marginal_bounds, most_probable, shifted_log_likelihoods,
        },
        packer::Packer,
        runner::{Runner, activate_backend, active_backend, available_backends, available_cores},
        sampling::{draw_counts, draw_samples, draw_shifted},
        structure::{
            cmit, correlated_forest, dependent_pairs, greedy_edges, interaction_screening,
            most_factors, nodewise_lasso, sparse_ising,
        },
    };

    #[pymodule_export]
    const MAX_SET_SIZE: usize = isingrs_core::structure::independence::MAX_SET_SIZE;

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    /// With `__all__`, the stubs would have to list every name twice.
    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        module.delattr("__all__")
    }
}
