//! GraRep's matrices (Cao et al., 2015), a few columns at a time.

use fearless_simd::{dispatch, f32x16, prelude::*};
use rayon::prelude::*;

use crate::error::{ensure, ensure_below};
use crate::simd::set_bits;
use crate::{Csr, Job, Result};

/// Columns that are propagated together.
const STRIP: usize = 32;

/// Some `columns` of max(0, log(Pᵏ / Γ) − log β), as the rows of bands. Γ holds the column sums of
/// Pᵏ, k is `steps`, and `transposed` is Pᵀ. Progress is counted in columns.
pub fn log_transitions(
    transposed: &Csr,
    columns: &[u32],
    steps: usize,
    beta: f64,
    job: &Job,
) -> Result<Vec<Csr>> {
    let nodes = transposed.rows();
    ensure(transposed.width() == nodes, "the matrix must be square")?;
    ensure_below(columns, nodes, "a column is out of range")?;
    let band = |[strip, spare]: &mut [Strip; 2], columns: &[u32]| {
        strip.clear();
        for (lane, &column) in columns.iter().enumerate() {
            strip.reach(column)[lane] = 1.0;
        }
        strip.list_reached();
        let band = dispatch!(job.level, simd => {
            for _ in 0..steps {
                strip.step(simd, transposed, spare, job)?;
                std::mem::swap(strip, spare);
            }
            Ok(strip.positive_logs(simd, columns.len(), beta))
        })?;
        job.advance(columns.len()).map(|()| band)
    };
    let strips = || [Strip::new(nodes), Strip::new(nodes)];
    columns.par_chunks(STRIP).map_init(strips, band).collect()
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Row([f32; STRIP]);

/// A few columns of a power of P. Work on it grows with the rows that are not zero.
struct Strip {
    rows: Vec<Row>,
    /// A bit for each row that has been written, and the list of those rows.
    marks: Vec<u64>,
    reached: Vec<u32>,
}

impl Strip {
    fn new(nodes: usize) -> Self {
        let (rows, marks) = (vec![Row([0.0; STRIP]); nodes], vec![0; nodes.div_ceil(64)]);
        Self { rows, marks, reached: Vec::new() }
    }

    fn clear(&mut self) {
        for row in self.reached.drain(..) {
            self.rows[row as usize].0.fill(0.0);
        }
    }

    #[inline(always)]
    fn reach(&mut self, row: u32) -> &mut [f32; STRIP] {
        self.marks[row as usize / 64] |= 1 << (row % 64);
        &mut self.rows[row as usize].0
    }

    /// Moves the marks to the list, in rising order.
    fn list_reached(&mut self) {
        for (word, marks) in (0..).zip(&mut self.marks) {
            self.reached.extend(set_bits(std::mem::take(marks)).map(|bit| 64 * word + bit as u32));
        }
    }

    /// Writes P times this strip to `next`.
    #[inline(always)]
    fn step<S: Simd>(&self, simd: S, transposed: &Csr, next: &mut Self, job: &Job) -> Result<()> {
        next.clear();
        for &row in &self.reached {
            let halves = load(simd, &self.rows[row as usize].0);
            let (sources, chances) = transposed.row(row as usize);
            for (&source, &chance) in sources.iter().zip(chances) {
                for (sum, half) in next.reach(source).as_chunks_mut().0.iter_mut().zip(halves) {
                    half.mul_add(chance, f32x16::load_array_ref(simd, sum)).store_array(sum);
                }
            }
            job.check()?;
        }
        next.list_reached();
        Ok(())
    }

    /// Each of the first `count` columns as a row of log(entry / (β · its sum)), where that is positive.
    #[inline(always)]
    fn positive_logs<S: Simd>(&self, simd: S, count: usize, beta: f64) -> Csr {
        let mut sums = [0.0; STRIP];
        for &row in &self.reached {
            for (sum, value) in sums.iter_mut().zip(self.rows[row as usize].0) {
                *sum += f64::from(value);
            }
        }
        let floors = sums.map(|sum| ((beta * sum) as f32).max(f32::MIN_POSITIVE));
        let [low_floors, high_floors] = load(simd, &floors);
        let (mut kept, mut sizes) = (Vec::with_capacity(self.reached.len()), [0; STRIP]);
        for &row in &self.reached {
            let [low, high] = load(simd, &self.rows[row as usize].0);
            let above =
                low.simd_gt(low_floors).to_bitmask() | high.simd_gt(high_floors).to_bitmask() << 16;
            for (lane, size) in sizes.iter_mut().enumerate() {
                *size += (above as u32 >> lane) & 1;
            }
            kept.push(above);
        }
        let mut offsets = vec![0];
        for lane in 0..count {
            offsets.push(offsets[lane] + sizes[lane] as usize);
        }
        let (mut columns, mut values) = (vec![0; offsets[count]], vec![0.0; offsets[count]]);
        let mut next = offsets.clone();
        for (&row, above) in self.reached.iter().zip(kept) {
            for lane in set_bits(above) {
                columns[next[lane]] = row;
                values[next[lane]] = (self.rows[row as usize].0[lane] / floors[lane]).ln();
                next[lane] += 1;
            }
        }
        Csr::new(offsets, columns, values, self.rows.len()).expect("the entries were counted")
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, row: &[f32; STRIP]) -> [f32x16<S>; 2] {
    [f32x16::from_slice(simd, &row[..16]), f32x16::from_slice(simd, &row[16..])]
}
