//! Delimited text: one tokenizer for every format, and the numbering of ids.
//!
//! What a file means (its delimiter, header and columns) is decided in Python. Text arrives here
//! decoded, with `\n` as its only line end.

pub mod dictionary;
pub mod joining;
pub mod numbers;
pub mod scanner;
pub mod tokenizer;
