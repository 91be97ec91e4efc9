//! Lines of delimited text, from columns that are held as codes into their distinct cells.

use rayon::prelude::*;

use crate::error::{ensure, ensure_below};
use crate::{Job, Result};

/// A column's distinct cells, end to end.
pub struct Cells {
    bytes: Vec<u8>,
    offsets: Vec<usize>,
}

impl Cells {
    pub fn new(texts: &[impl AsRef<[u8]>]) -> Self {
        let mut cells = Self { bytes: Vec::new(), offsets: vec![0] };
        for text in texts {
            cells.bytes.extend(text.as_ref());
            cells.offsets.push(cells.bytes.len());
        }
        cells
    }

    fn get(&self, code: u32) -> &[u8] {
        &self.bytes[self.offsets[code as usize]..self.offsets[code as usize + 1]]
    }
}

/// One line for each row of `codes`, in pieces of text that are to be written in order.
pub fn join_rows(
    columns: &[Cells],
    codes: &[&[u32]],
    delimiter: u8,
    job: &Job,
) -> Result<Vec<Vec<u8>>> {
    const ROWS: usize = 8192;
    ensure(!codes.is_empty() && codes.len() == columns.len(), "each column needs codes")?;
    let rows = codes[0].len();
    for (cells, codes) in columns.iter().zip(codes) {
        ensure(codes.len() == rows, "the columns must be equally long")?;
        ensure_below(codes, cells.offsets.len() - 1, "a code is out of range")?;
    }
    let join = |piece: usize| {
        job.check()?;
        let mut text = Vec::new();
        for row in piece * ROWS..rows.min((piece + 1) * ROWS) {
            for (cells, codes) in columns.iter().zip(codes) {
                text.extend(cells.get(codes[row]));
                text.push(delimiter);
            }
            text.pop();
            text.push(b'\n');
        }
        Ok(text)
    };
    (0..rows.div_ceil(ROWS)).into_par_iter().map(join).collect()
}
