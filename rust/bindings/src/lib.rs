//! `hine._core`: converts arrays and delegates to `hine_core`, one submodule per concept.

mod arrays;
mod checksum;
mod dense;
mod factor;
mod graph;
mod hine;
#[cfg(target_os = "linux")]
mod huge_pages;
mod retrieval;
mod skipgram;
mod text;
mod thread_pool;
mod translate;

use pyo3::prelude::*;

type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

#[pymodule]
fn _core(core: &Bound<'_, PyModule>) -> PyResult<()> {
    core.add("__version__", env!("CARGO_PKG_VERSION"))?;
    core.add_class::<thread_pool::ThreadPool>()?;
    core.add_class::<graph::Csr>()?;
    core.add_function(wrap_pyfunction!(checksum::crc32_each, core)?)?;
    let submodules: [(&str, Register); _] = [
        ("dense", dense::register),
        ("factor", factor::register),
        ("graph", graph::register),
        ("hine", hine::register),
        ("retrieval", retrieval::register),
        ("skipgram", skipgram::register),
        ("text", text::register),
        ("translate", translate::register),
    ];
    let imported = core.py().import("sys")?.getattr("modules")?;
    for (name, register) in submodules {
        let module = PyModule::new(core.py(), &format!("hine._core.{name}"))?;
        register(&module)?;
        core.add(name, &module)?;
        imported.set_item(module.name()?, module)?;
    }
    Ok(())
}
