//! Conversions between Python and `isingrs-core`.

mod cluster;
mod convert;
mod edges;
mod greedy;
mod independence;
mod inference;
mod likelihood;
mod model;
mod packer;
mod runner;
mod samples;
mod sampling;
mod solving;

use isingrs_core::memory::Guarded;
use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: Guarded = Guarded;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;
    let submodules: [(&str, Register); 5] = [
        ("greedy", greedy::register),
        ("independence", independence::register),
        ("inference", inference::register),
        ("sampling", sampling::register),
        ("solving", solving::register),
    ];
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    edges::register(module)?;
    runner::register(module)?;
    module.add_function(wrap_pyfunction!(cluster::serve, module)?)?;
    module.add_function(wrap_pyfunction!(likelihood::maximum_likelihood, module)?)?;
    module.add_function(wrap_pyfunction!(samples::draw_counts, module)?)?;
    module.add_class::<packer::Packer>()?;
    module.add_class::<samples::Samples>()?;
    module.add_class::<model::Model>()?;
    let imported = module.py().import("sys")?.getattr("modules")?;
    for (name, register) in submodules {
        let path = format!("isingrs._core.{name}");
        let submodule = PyModule::new(module.py(), &path)?;
        register(&submodule)?;
        imported.set_item(path, &submodule)?;
        module.add(name, submodule)?;
    }
    Ok(())
}
