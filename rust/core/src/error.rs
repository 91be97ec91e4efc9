//! The one error type of the crate.

use std::fmt;

/// Why a kernel gave no result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// The arguments do not fit together.
    Invalid(String),
    /// A line of an input file, counted from 1, cannot be read.
    Line(u64, String),
    /// The caller stopped the job.
    Stopped,
}

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(cause) => f.write_str(cause),
            Self::Line(line, cause) => write!(f, "line {line}: {cause}"),
            Self::Stopped => f.write_str("stopped"),
        }
    }
}

impl std::error::Error for Error {}

/// Fails with [`Error::Invalid`] unless `condition` holds.
pub fn ensure(condition: bool, cause: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Invalid(cause.to_owned())) }
}

/// Fails unless every index is below `limit`.
pub fn ensure_below<T: Copy + Ord + Into<u64>>(
    indices: &[T],
    limit: usize,
    cause: &str,
) -> Result<()> {
    ensure(indices.iter().copied().max().is_none_or(|top| top.into() < limit as u64), cause)
}
