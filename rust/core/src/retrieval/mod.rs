//! Similar nodes and likely links, found by following typed paths from one asking node.
//!
//! A *step* follows one relation: step `2r` is relation `r`, and step `2r + 1` is a directed
//! relation read backwards. A *path* is a sequence of steps. Every search has a budget, so its cost
//! does not grow with the graph.

mod duplicates;
mod edges;
mod index;
mod joins;
mod low_rank;
mod ranker;
mod scratch;
mod signals;
mod similar;
mod walk;

pub use duplicates::duplicates;
pub use edges::{end_counts, end_types};
pub use index::{ANY, Index};
pub use joins::{Bridge, bridges, joining_paths};
pub use low_rank::solve_rows;
pub use ranker::{Context, Described, Ranker};
pub use similar::similar;
