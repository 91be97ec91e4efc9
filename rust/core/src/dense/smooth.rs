//! Neighbour smoothing.

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, prelude::*};
use rayon::prelude::*;

use super::strip::{Line, lines_per_row, load, store};
use crate::balance::Balance;
use crate::csr::split;
use crate::error::ensure;
use crate::simd::prefetch;
use crate::{Csr, Job, Result};

/// Entries in one share of work. Longer rows are summed in pieces of this size.
const PIECE: usize = 1 << 13;
/// How many neighbours ahead to prefetch.
const AHEAD: usize = 32;

/// How far a row moves towards its neighbours' mean in one step.
#[derive(Debug, Clone, Copy)]
pub struct Smoothing {
    /// The share of the way.
    pub rate: f32,
    /// Whether the strips hold 16-bit numbers.
    pub half: bool,
}

/// One step of X ← (1 − a)·X + a·(the weighted mean of the neighbours' X), written to `out`.
///
/// `strip` has a row for each column of `graph`, and the nodes of the graph's own rows come first.
/// A row with no neighbours is kept.
pub fn smooth(
    graph: &Csr,
    strip: &[Line],
    out: &mut [Line],
    smoothing: Smoothing,
    job: &Job,
) -> Result<()> {
    let lines = lines_per_row(strip, graph.width())?;
    let fits = graph.rows() <= graph.width() && out.len() == graph.rows() * lines;
    ensure(fits, "the output does not fit the graph")?;
    let step = match (lines, smoothing.half) {
        (1, false) => Step::<1, false>::run,
        (2, false) => Step::<2, false>::run,
        (1, true) => Step::<1, true>::run,
        (2, true) => Step::<2, true>::run,
        (4, true) => Step::<4, true>::run,
        _ => return ensure(false, "a strip must have 1 or 2 lines, or 4 at half precision"),
    };
    step(graph, strip, out, smoothing, job)
}

/// A step on a strip that is narrow enough for a row's sum to stay in registers.
struct Step<'a, const LINES: usize, const HALF: bool> {
    graph: &'a Csr,
    rows: &'a [[Line; LINES]],
    smoothing: Smoothing,
}

/// A weighted sum of rows, and the sum of the weights.
type Sum<S, const LINES: usize> = ([[f32x16<S>; 2]; LINES], f32);

impl<const LINES: usize, const HALF: bool> Step<'_, LINES, HALF> {
    fn run(
        graph: &Csr,
        strip: &[Line],
        out: &mut [Line],
        smoothing: Smoothing,
        job: &Job,
    ) -> Result<()> {
        let step = Step::<LINES, HALF> { graph, rows: strip.as_chunks().0, smoothing };
        let blocks = graph.blocks(PIECE);
        let parts = split(out.as_chunks_mut().0, blocks.iter().map(Range::len));
        blocks.into_par_iter().zip(parts).balanced().try_for_each(|(rows, out)| {
            dispatch!(job.level, simd => step.smooth_rows(simd, rows, out));
            job.check()
        })
    }

    #[inline(always)]
    fn smooth_rows<S: Simd>(&self, simd: S, rows: Range<usize>, out: &mut [[Line; LINES]]) {
        for (row, out) in rows.zip(out) {
            let (span, own) = (self.graph.span(row), &self.rows[row]);
            let rate = self.smoothing.rate;
            let (sum, total) = match span.len() {
                0 => {
                    *out = *own;
                    continue;
                }
                1..=PIECE => self.sum(simd, span),
                _ => self.hub_sum(simd, span),
            };
            let (kept, taken) = (1.0 - rate, rate / total);
            for line in 0..LINES {
                let ([a, b], [sum_a, sum_b]) = (load(simd, &own[line], HALF), sum[line]);
                out[line] = store([a * kept + sum_a * taken, b * kept + sum_b * taken], HALF);
            }
        }
    }

    /// The weighted sum of the neighbours in `span`.
    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, span: Range<usize>) -> Sum<S, LINES> {
        let (columns, mut sum, mut total) =
            (self.graph.columns(), [[f32x16::splat(simd, 0.0); 2]; LINES], 0.0);
        let entries = columns[span.clone()].iter().zip(&self.graph.values()[span.clone()]);
        for (at, (&column, &weight)) in span.zip(entries) {
            let later =
                self.rows.as_ptr().wrapping_add(*columns.get(at + AHEAD).unwrap_or(&0) as usize);
            for (line, words) in self.rows[column as usize].iter().enumerate() {
                prefetch(later.cast::<Line>().wrapping_add(line));
                let values = load(simd, words, HALF);
                for part in 0..1 + usize::from(HALF) {
                    sum[line][part] = values[part].mul_add(weight, sum[line][part]);
                }
            }
            total += weight;
        }
        (sum, total)
    }

    /// [`Step::sum`] of a long row, shared among threads and added up in order.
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
            (std::array::from_fn(|line| [0, 1].map(|part| a[line][part] + b[line][part])), n + m)
        };
        pieces.into_iter().reduce(add).expect("a hub has entries")
    }
}
