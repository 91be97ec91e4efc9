//! Neighbour smoothing.

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, prelude::*};
use rayon::prelude::*;

use super::Table;
use crate::balance::Balance;
use crate::csr::split;
use crate::error::ensure;
use crate::simd::prefetch;
use crate::{Csr, Job, Result};

/// A cache line of columns.
type Line = [f32; 16];
/// Entries in one share of work. Longer rows are summed in pieces of this size.
const PIECE: usize = 1 << 13;
/// How many neighbours ahead to prefetch.
const AHEAD: usize = 32;

/// One step of X ← ½X + ½·(the weighted mean of the neighbours' X), written to `out`.
///
/// Row `r` of `graph` and of `out` is row `first + r` of `table`, which has 16 or 32 columns.
/// A row with no neighbours is kept.
pub fn smooth(graph: &Csr, first: usize, table: Table, out: &mut [f32], job: &Job) -> Result<()> {
    ensure(
        graph.width() == table.rows() && first.saturating_add(graph.rows()) <= table.rows(),
        "the table does not fit the graph",
    )?;
    ensure(out.len() == graph.rows() * table.width(), "the output does not fit the graph")?;
    let (lines, out) = (table.values().as_chunks().0, out.as_chunks_mut().0);
    if table.width() == 16 {
        return Strip::<1> { graph, first, rows: lines.as_chunks().0 }
            .smooth(out.as_chunks_mut().0, job);
    }
    ensure(table.width() == 32, "the table must have 16 or 32 columns")?;
    Strip::<2> { graph, first, rows: lines.as_chunks().0 }.smooth(out.as_chunks_mut().0, job)
}

/// A table narrow enough for a row's sum to stay in registers.
struct Strip<'a, const LINES: usize> {
    graph: &'a Csr,
    first: usize,
    rows: &'a [[Line; LINES]],
}

/// A weighted sum of rows, and the sum of the weights.
type Sum<S, const LINES: usize> = ([f32x16<S>; LINES], f32);

impl<const LINES: usize> Strip<'_, LINES> {
    fn smooth(&self, out: &mut [[Line; LINES]], job: &Job) -> Result<()> {
        let blocks = self.graph.blocks(PIECE);
        let parts = split(out, blocks.iter().map(Range::len));
        blocks.into_par_iter().zip(parts).balanced().try_for_each(|(rows, out)| {
            dispatch!(job.level, simd => self.smooth_rows(simd, rows, out));
            job.check()
        })
    }

    #[inline(always)]
    fn smooth_rows<S: Simd>(&self, simd: S, rows: Range<usize>, out: &mut [[Line; LINES]]) {
        for (row, out) in rows.zip(out) {
            let (span, own) = (self.graph.span(row), &self.rows[self.first + row]);
            let (sum, total) = match span.len() {
                0 => {
                    *out = *own;
                    continue;
                }
                1..=PIECE => self.sum(simd, span),
                _ => self.hub_sum(simd, span),
            };
            for line in 0..LINES {
                let half = f32x16::load_array_ref(simd, &own[line]) * 0.5;
                out[line] = (half + sum[line] * (0.5 / total)).to_array();
            }
        }
    }

    /// The weighted sum of the neighbours in `span`.
    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, span: Range<usize>) -> Sum<S, LINES> {
        let (columns, mut sum, mut total) =
            (self.graph.columns(), [f32x16::splat(simd, 0.0); LINES], 0.0);
        let entries = columns[span.clone()].iter().zip(&self.graph.values()[span.clone()]);
        for (at, (&column, &weight)) in span.zip(entries) {
            let later =
                self.rows.as_ptr().wrapping_add(*columns.get(at + AHEAD).unwrap_or(&0) as usize);
            for (line, values) in self.rows[column as usize].iter().enumerate() {
                prefetch(later.cast::<Line>().wrapping_add(line));
                sum[line] = f32x16::load_array_ref(simd, values).mul_add(weight, sum[line]);
            }
            total += weight;
        }
        (sum, total)
    }

    /// [`Strip::sum`] of a long row, shared among threads and added up in order.
    #[inline(never)]
    fn hub_sum<S: Simd>(&self, simd: S, span: Range<usize>) -> Sum<S, LINES> {
        let of_piece = |start: usize| {
            simd.vectorize(
                #[inline(always)]
                || self.sum(simd, start..span.end.min(start + PIECE)),
            )
        };
        let pieces: Vec<_> = span.clone().into_par_iter().step_by(PIECE).map(of_piece).collect();
        let add = |(a, n): Sum<S, LINES>, (b, m): Sum<S, LINES>| {
            (std::array::from_fn(|line| a[line] + b[line]), n + m)
        };
        pieces.into_iter().reduce(add).expect("a hub has entries")
    }
}
