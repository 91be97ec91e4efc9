//! The hot loops of `hine`, in plain Rust.
//!
//! Kernels run on the rayon pool that calls them and take a [`Job`], through which they are
//! stopped and report progress. Their results never depend on the number of threads.

pub mod alias;
mod balance;
pub mod components;
pub mod csr;
pub mod dense;
pub mod edges;
pub mod error;
pub mod factor;
pub mod hine;
pub mod job;
pub mod random;
pub mod retrieval;
pub mod simd;
pub mod skipgram;
pub mod text;
pub mod translate;

pub use csr::Csr;
pub use error::{Error, Result};
pub use job::Job;
