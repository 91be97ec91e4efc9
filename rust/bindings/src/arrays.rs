//! Conversions between Python's arrays and the core's slices and keys.

use hine_core::dense::Table;
use hine_core::dense::strip::Line;
use hine_core::random::key;
use numpy::ndarray::Dimension;
use numpy::prelude::*;
use numpy::{
    Element, PyArray1, PyArray2, PyReadonlyArray, PyReadonlyArray2, PyReadwriteArray,
    PyReadwriteArray2,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::thread_pool::raise;

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;
pub type Matrix<'py, T> = Bound<'py, PyArray2<T>>;

/// A seed, followed by the path of a random stream under it.
#[derive(FromPyObject)]
pub struct Key(Vec<u64>);

impl Key {
    pub fn get(&self) -> u64 {
        key(0, &self.0)
    }
}

fn require_row_major(is_row_major: bool) -> PyResult<()> {
    if is_row_major { Ok(()) } else { Err(PyValueError::new_err("the array must be C-contiguous")) }
}

/// The values of a C-contiguous array.
pub fn slice<'a, T: Element, D: Dimension>(array: &'a PyReadonlyArray<T, D>) -> PyResult<&'a [T]> {
    require_row_major(array.is_c_contiguous())?;
    Ok(array.as_slice()?)
}

/// The values of a C-contiguous array, to be changed in place.
pub fn slice_mut<'a, T: Element, D: Dimension>(
    array: &'a mut PyReadwriteArray<T, D>,
) -> PyResult<&'a mut [T]> {
    require_row_major(array.is_c_contiguous())?;
    Ok(array.as_slice_mut()?)
}

pub fn table<'a>(array: &'a PyReadonlyArray2<f32>) -> PyResult<Table<'a>> {
    Table::new(slice(array)?, array.shape()[1]).map_err(raise)
}

/// The cache lines of a strip. Each of its rows is a whole number of them.
pub fn lines<'a>(strip: &'a PyReadonlyArray2<u32>) -> PyResult<&'a [Line]> {
    Ok(slice(strip)?.as_chunks().0)
}

pub fn lines_mut<'a>(strip: &'a mut PyReadwriteArray2<u32>) -> PyResult<&'a mut [Line]> {
    Ok(slice_mut(strip)?.as_chunks_mut().0)
}

/// Hands `values` to NumPy as rows of `width`, without a copy.
pub fn matrix<T: Element>(py: Python<'_>, values: Vec<T>, width: usize) -> PyResult<Matrix<'_, T>> {
    let rows = values.len().checked_div(width).unwrap_or(0);
    values.into_pyarray(py).reshape([rows, width])
}
