//! Skip-gram with negative sampling: one SGD step, and edges and walks as its sources of pairs.
//!
//! Nodes are assigned to a power of two of *parts*: the node in *slot* `s` is row `s / parts` of
//! part `s % parts`. A *bucket* holds the pairs from one part to another. The block schedule trains
//! buckets that share no rows side by side; the lock-free one has a single part that all threads
//! write to at once.

mod bias;
mod edges;
mod expand;
mod fold;
mod rows;
mod shared;
mod step;
mod walker;
mod windows;

pub use edges::{Sampler, Task, Visit, bucket_edges, train_edges};
pub use expand::expand;
pub use fold::fold_in;
pub use rows::{Parts, gather};
pub use step::{Loss, Objective, Rule, SHARED};
pub use walker::{END, State, Strategy, Walker};
pub use windows::{Noise, WindowTrainer, Windows};
