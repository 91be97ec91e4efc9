//! `hine._core.text`: tokenising, numbering ids, and formatting floats.

use std::ops::Range;

use hine_core::Error;
use hine_core::error::ensure_below;
use hine_core::text::dictionary::Dictionary;
use hine_core::text::tokenizer::Dialect;
use hine_core::text::{joining, numbers, scanner};
use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBytes, PyString};

use crate::arrays::{Array, slice, table};
use crate::thread_pool::{ThreadPool, raise};

/// The tuple (delimiter, escape, rest).
type DialectParts = (char, Option<char>, Option<usize>);

fn dialect((delimiter, escape, rest): DialectParts) -> PyResult<Dialect> {
    let byte = |character: char| u8::try_from(character).unwrap_or(u8::MAX);
    let dialect = Dialect { delimiter: byte(delimiter), escape: escape.map(byte), rest };
    dialect.check().map_err(raise)?;
    Ok(dialect)
}

fn strings<'py>(py: Python<'py>, dictionary: &Dictionary) -> PyResult<Array<'py, Py<PyAny>>> {
    let string = |value| Ok(PyString::from_bytes(py, value)?.into_any().unbind());
    Ok(dictionary.values().map(string).collect::<PyResult<Vec<_>>>()?.into_pyarray(py))
}

/// The first rows of `text`, each with the number of lines before it.
#[pyfunction]
fn split(text: &str, parts: DialectParts, most: usize) -> PyResult<Vec<(u64, Vec<String>)>> {
    let rows = dialect(parts)?.rows(text.as_bytes(), most).into_iter();
    let owned = |cell: &_| String::from_utf8_lossy(AsRef::as_ref(cell)).into_owned();
    Ok(rows.map(|(line, cells)| (line, cells.iter().map(owned).collect())).collect())
}

/// Reads one table, a block of text at a time.
#[pyclass(module = "hine._core.text")]
struct Scanner(scanner::Scanner);

type Block<'py> = (Vec<Array<'py, u32>>, Array<'py, f64>, Array<'py, u32>);

#[pymethods]
impl Scanner {
    #[new]
    fn new(
        parts: DialectParts,
        lines_before: u32,
        widths: (usize, usize),
        groups: Vec<Vec<usize>>,
        numbers: (Vec<usize>, String, Option<char>, bool),
        marks: (Option<bool>, bool),
    ) -> PyResult<Self> {
        let (dialect, (numbers, number_name, decimal, allows_missing)) = (dialect(parts)?, numbers);
        let (comments, trusts_quotes) = marks;
        let schema = scanner::Schema {
            dialect,
            widths,
            groups,
            numbers,
            number_name,
            decimal,
            allows_missing,
            trusts_quotes,
            comments,
        };
        scanner::Scanner::new(schema, lines_before).map(Self).map_err(raise)
    }

    fn feed<'py>(
        &mut self,
        py: Python<'py>,
        pool: &ThreadPool,
        text: &str,
    ) -> PyResult<Block<'py>> {
        let block = pool.run(py, |job| self.0.feed(text, job))?;
        let codes = block.codes.into_iter().map(|codes| codes.into_pyarray(py)).collect();
        Ok((codes, block.numbers.into_pyarray(py), block.widths.into_pyarray(py)))
    }

    fn values<'py>(&self, py: Python<'py>) -> PyResult<Vec<Array<'py, Py<PyAny>>>> {
        self.0.dictionaries.iter().map(|dictionary| strings(py, dictionary)).collect()
    }

    fn line_of(&self, row: usize) -> PyResult<u64> {
        self.0.line_of(row).map_err(raise)
    }

    /// The rows read, the comments skipped, and the rows read that start like a comment.
    #[getter]
    fn counts(&self) -> (usize, u64, u64) {
        (self.0.counts.rows, self.0.counts.comments, self.0.counts.marked)
    }

    #[getter]
    fn nbytes(&self) -> usize {
        self.0.dictionaries.iter().map(Dictionary::nbytes).sum()
    }
}

/// Numbers distinct integers in order of appearance.
#[pyfunction]
fn number_integers<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    values: PyReadonlyArray1<u64>,
) -> PyResult<Array<'py, u32>> {
    let values = slice(&values)?;
    let batch = |range: Range<usize>| Ok(values[range].iter().map(|n| n.to_le_bytes()).collect());
    let codes = pool.run(py, |job| Dictionary::default().encode(values.len(), batch, job))?;
    Ok(codes.into_pyarray(py))
}

/// Numbers the distinct strings of Arrow columns, each (offsets, bytes), row by row.
#[pyfunction]
fn number_strings<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    columns: Vec<(PyReadonlyArray1<usize>, PyReadonlyArray1<u8>)>,
) -> PyResult<(Array<'py, u32>, Array<'py, Py<PyAny>>)> {
    let columns = columns.iter().map(|(offsets, bytes)| Ok((slice(offsets)?, slice(bytes)?)));
    let columns = columns.collect::<PyResult<Vec<_>>>()?;
    let rows = columns.iter().map(|(offsets, _)| offsets.len().saturating_sub(1)).min();
    let cell = |at: usize| {
        let ((offsets, bytes), row) = (columns[at % columns.len()], at / columns.len());
        let cell = bytes.get(offsets[row]..offsets[row + 1]);
        cell.ok_or_else(|| Error::Invalid("an offset is out of range".to_owned()))
    };
    let (mut dictionary, count) = (Dictionary::default(), rows.unwrap_or(0) * columns.len());
    let codes =
        pool.run(py, |job| dictionary.encode(count, |range| range.map(cell).collect(), job))?;
    Ok((codes.into_pyarray(py), strings(py, &dictionary)?))
}

/// Numbers Python's strings in order of appearance, over any number of calls.
#[pyclass(module = "hine._core.text")]
#[derive(Default)]
struct Numbering {
    dictionary: Dictionary,
    firsts: Vec<Py<PyAny>>,
}

#[pymethods]
impl Numbering {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn __len__(&self) -> usize {
        self.firsts.len()
    }

    fn add<'py>(
        &mut self,
        py: Python<'py>,
        pool: &ThreadPool,
        texts: Vec<Bound<'py, PyString>>,
    ) -> PyResult<Array<'py, u32>> {
        let cells = texts.iter().map(|text| text.to_str()).collect::<PyResult<Vec<_>>>()?;
        let batch = |range: Range<usize>| Ok(cells[range].to_vec());
        let codes = pool.run(py, |job| self.dictionary.encode(cells.len(), batch, job))?;
        for (text, &code) in texts.iter().zip(&codes) {
            if code as usize == self.firsts.len() {
                self.firsts.push(text.clone().into_any().unbind());
            }
        }
        Ok(codes.into_pyarray(py))
    }

    /// The first string that had each code.
    fn take<'py>(
        &self,
        py: Python<'py>,
        codes: PyReadonlyArray1<u32>,
    ) -> PyResult<Array<'py, Py<PyAny>>> {
        let codes = slice(&codes)?;
        ensure_below(codes, self.firsts.len(), "a code is out of range").map_err(raise)?;
        let texts = codes.iter().map(|&code| self.firsts[code as usize].clone_ref(py));
        Ok(texts.collect::<Vec<_>>().into_pyarray(py))
    }
}

/// Lines of text, in pieces: each row's prefix, then its floats.
#[pyfunction]
fn format_rows<'py>(
    py: Python<'py>,
    pool: &ThreadPool,
    prefixes: Vec<PyBackedStr>,
    vectors: PyReadonlyArray2<f32>,
    delimiter: char,
) -> PyResult<Vec<Bound<'py, PyBytes>>> {
    let (vectors, delimiter) = (table(&vectors)?, dialect((delimiter, None, None))?.delimiter);
    let pieces = pool.run(py, |job| numbers::format_rows(&prefixes, vectors, delimiter, job))?;
    Ok(pieces.iter().map(|piece| PyBytes::new(py, piece)).collect())
}

/// Writes rows whose columns are codes into lists of texts.
#[pyclass(module = "hine._core.text", frozen)]
struct CellWriter(Vec<joining::Cells>);

#[pymethods]
impl CellWriter {
    #[new]
    fn new(columns: Vec<Vec<PyBackedStr>>) -> Self {
        Self(columns.iter().map(|texts| joining::Cells::new(texts)).collect())
    }

    fn join<'py>(
        &self,
        py: Python<'py>,
        pool: &ThreadPool,
        codes: Vec<PyReadonlyArray1<u32>>,
        delimiter: char,
    ) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        let codes = codes.iter().map(slice).collect::<PyResult<Vec<_>>>()?;
        let delimiter = dialect((delimiter, None, None))?.delimiter;
        let pieces = pool.run(py, |job| joining::join_rows(&self.0, &codes, delimiter, job))?;
        Ok(pieces.iter().map(|piece| PyBytes::new(py, piece)).collect())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<CellWriter>()?;
    module.add_class::<Numbering>()?;
    module.add_class::<Scanner>()?;
    module.add_function(wrap_pyfunction!(format_rows, module)?)?;
    module.add_function(wrap_pyfunction!(number_integers, module)?)?;
    module.add_function(wrap_pyfunction!(number_strings, module)?)?;
    module.add_function(wrap_pyfunction!(split, module)?)
}
