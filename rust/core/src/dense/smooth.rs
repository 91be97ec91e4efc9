//! Neighbour smoothing.

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, prelude::*};
use rayon::prelude::*;

use super::Table;
use crate::csr::split;
use crate::error::ensure;
use crate::simd::prefetch;
use crate::{Csr, Job, Result};

/// Columns that are summed in registers at once.
const STRIP: usize = 32;
/// Entries in one share of work. Longer rows are summed in pieces of this size.
const PIECE: usize = 1 << 13;
/// How many neighbours ahead to prefetch.
const AHEAD: usize = 32;

/// One step of X ← ½X + ½·(the weighted mean of the neighbours' X), written to `out`.
///
/// Row `r` of `graph` and of `out` is row `first + r` of `table`, whose width is a multiple of 32.
/// A row with no neighbours is kept.
pub fn smooth(graph: &Csr, first: usize, table: Table, out: &mut [f32], job: &Job) -> Result<()> {
    let width = table.width();
    ensure(width.is_multiple_of(STRIP), "the width must be a multiple of 32")?;
    ensure(
        graph.width() == table.rows() && first.saturating_add(graph.rows()) <= table.rows(),
        "the table does not fit the graph",
    )?;
    ensure(out.len() == graph.rows() * width, "the output does not fit the graph")?;
    let blocks = graph.blocks(PIECE);
    let pieces = split(out, blocks.iter().map(|rows| rows.len() * width));
    blocks.into_par_iter().zip(pieces).try_for_each(|(rows, out)| {
        dispatch!(job.level, simd => smooth_rows(simd, graph, first, table, rows, out));
        job.check()
    })
}

#[inline(always)]
fn smooth_rows<S: Simd>(
    simd: S,
    graph: &Csr,
    first: usize,
    table: Table,
    rows: Range<usize>,
    out: &mut [f32],
) {
    for (row, out) in rows.zip(out.chunks_exact_mut(table.width())) {
        let (span, own) = (graph.span(row), table.row(first + row));
        if span.is_empty() {
            out.copy_from_slice(own);
            continue;
        }
        let strips = out.as_chunks_mut::<STRIP>().0.iter_mut().zip(own.as_chunks::<STRIP>().0);
        for (strip, (out, own)) in strips.enumerate() {
            let (sum, total) = if span.len() <= PIECE {
                weighted_sum(simd, graph, table, span.clone(), strip)
            } else {
                hub_sum(simd, graph, table, span.clone(), strip)
            };
            let scale = 0.5 / total;
            for column in 0..STRIP {
                out[column] = 0.5 * own[column] + scale * sum[column];
            }
        }
    }
}

/// The weighted sum of one strip of the neighbours in `span`, and the sum of their weights.
#[inline(always)]
fn weighted_sum<S: Simd>(
    simd: S,
    graph: &Csr,
    table: Table,
    span: Range<usize>,
    strip: usize,
) -> ([f32; STRIP], f32) {
    let (strips, per_row) = (table.values().as_chunks::<STRIP>().0, table.width() / STRIP);
    let (mut low, mut high, mut total) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0), 0.0);
    let entries = graph.columns()[span.clone()].iter().zip(&graph.values()[span.clone()]);
    for (at, (&column, &weight)) in span.zip(entries) {
        if let Some(&later) = graph.columns().get(at + AHEAD) {
            let place =
                strips.as_ptr().wrapping_add(later as usize * per_row + strip).cast::<f32>();
            prefetch(place);
            prefetch(place.wrapping_add(16));
        }
        let values = &strips[column as usize * per_row + strip];
        low = f32x16::from_slice(simd, &values[..16]).mul_add(weight, low);
        high = f32x16::from_slice(simd, &values[16..]).mul_add(weight, high);
        total += weight;
    }
    let mut sum = [0.0; STRIP];
    low.store_slice(&mut sum[..16]);
    high.store_slice(&mut sum[16..]);
    (sum, total)
}

/// [`weighted_sum`] of a long row, shared among threads and added up in order.
#[inline(never)]
fn hub_sum<S: Simd>(
    simd: S,
    graph: &Csr,
    table: Table,
    span: Range<usize>,
    strip: usize,
) -> ([f32; STRIP], f32) {
    let piece = |start: usize| {
        let piece = start..span.end.min(start + PIECE);
        simd.vectorize(
            #[inline(always)]
            || weighted_sum(simd, graph, table, piece, strip),
        )
    };
    let pieces: Vec<_> = span.clone().into_par_iter().step_by(PIECE).map(piece).collect();
    let add = |(a, n): ([f32; STRIP], f32), (b, m): ([f32; STRIP], f32)| {
        (std::array::from_fn(|k| a[k] + b[k]), n + m)
    };
    pieces.into_iter().fold(([0.0; STRIP], 0.0), add)
}
