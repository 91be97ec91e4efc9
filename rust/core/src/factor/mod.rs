//! The products behind a randomised SVD, and GraRep's matrices.
//!
//! A sparse matrix comes as bands of rows, so that a large one is never copied into one piece.

mod sparse;
mod tall;
mod transitions;

pub use sparse::{multiply, multiply_add, multiply_transposed};
pub use tall::{add_low_rank, combine, gram};
pub use transitions::log_transitions;
