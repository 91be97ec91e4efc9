//! The checksums of model files.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::slice;
use crate::thread_pool::ThreadPool;

/// The CRC-32 of each piece, as zlib gives it, but several times faster.
#[pyfunction]
pub fn crc32_each(
    py: Python<'_>,
    pool: &ThreadPool,
    pieces: Vec<PyReadonlyArray1<u8>>,
) -> PyResult<Vec<u32>> {
    let pieces = pieces.iter().map(slice).collect::<PyResult<Vec<_>>>()?;
    pool.run(py, |_| Ok(pieces.into_par_iter().with_max_len(1).map(crc32fast::hash).collect()))
}
