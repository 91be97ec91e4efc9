//! Floats that can be changed through a shared reference: by one thread, or by many with no locks.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::prelude::*;

use super::rows::LINE;

/// One number of a table that is being trained.
pub trait Shared: Sized {
    fn view(values: &mut [f32]) -> &[Self];
    fn read(&self) -> f32;
    fn write(&self, value: f32);

    /// The first cells as a vector, of up to [`LINE`] lanes.
    #[inline(always)]
    fn load<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, cells: &[Self]) -> V {
        let mut values = [0.0; LINE];
        for (value, cell) in values.iter_mut().zip(&cells[..V::LEN]) {
            *value = cell.read();
        }
        V::from_slice(simd, &values[..V::LEN])
    }

    #[inline(always)]
    fn store<S: Simd, V: SimdFloat<S, Element = f32>>(_: S, cells: &[Self], values: V) {
        for (cell, &value) in cells[..V::LEN].iter().zip(values.as_slice()) {
            cell.write(value);
        }
    }
}

/// A number that only one thread can reach.
pub type Private = Cell<f32>;

impl Shared for Private {
    fn view(values: &mut [f32]) -> &[Self] {
        Cell::from_mut(values).as_slice_of_cells()
    }

    #[inline(always)]
    fn read(&self) -> f32 {
        self.get()
    }

    #[inline(always)]
    fn write(&self, value: f32) {
        self.set(value);
    }
}

/// A number that threads read and write with no lock, as in Hogwild! (Niu et al. 2011).
///
/// Each access is a relaxed atomic one, so two updates at once may lose one and do no other harm.
#[repr(transparent)]
pub struct LockFree(AtomicU32);

impl Shared for LockFree {
    fn view(values: &mut [f32]) -> &[Self] {
        // SAFETY: `AtomicU32` has the size and alignment of `f32`, every bit pattern is valid for
        // both, and the exclusive borrow rules out any access that is not atomic.
        unsafe { &*(std::ptr::from_mut(values) as *const [Self]) }
    }

    #[inline(always)]
    fn read(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }

    #[inline(always)]
    fn write(&self, value: f32) {
        self.0.store(value.to_bits(), Relaxed);
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn load<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, cells: &[Self]) -> V {
        let mut values = [0.0; LINE];
        x86::load(simd.level(), &cells[..V::LEN], &mut values[..V::LEN]);
        V::from_slice(simd, &values[..V::LEN])
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn store<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, cells: &[Self], values: V) {
        x86::store(simd.level(), &cells[..V::LEN], values.as_slice());
    }
}

/// Compilers do not merge atomic accesses into vector ones. On x86-64 a vector move acts as a
/// relaxed access to each of its aligned lanes, so these are written in assembly.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::asm;
    use std::arch::x86_64::{__m128, __m256, __m512};

    use bytemuck::cast;
    use fearless_simd::Level;

    use super::LockFree;

    macro_rules! moves {
        ($name:ident, $feature:literal, $op:literal, $class:ident, $vector:ty, $lanes:literal) => {
            mod $name {
                use super::*;

                #[target_feature(enable = $feature)]
                #[inline]
                pub fn load(cells: &[LockFree], values: &mut [f32]) {
                    let pairs = values.as_chunks_mut::<$lanes>().0.iter_mut();
                    for (values, cells) in pairs.zip(cells.as_chunks::<$lanes>().0) {
                        let vector: $vector;
                        // SAFETY: it reads just these cells, which are atomics.
                        unsafe {
                            asm!(concat!($op, " {}, [{}]"), out($class) vector, in(reg) cells,
                                options(pure, readonly, nostack, preserves_flags));
                        }
                        *values = cast(vector);
                    }
                }

                #[target_feature(enable = $feature)]
                #[inline]
                pub fn store(cells: &[LockFree], values: &[f32]) {
                    let pairs = values.as_chunks::<$lanes>().0.iter();
                    for (&values, cells) in pairs.zip(cells.as_chunks::<$lanes>().0) {
                        let vector: $vector = cast(values);
                        // SAFETY: it writes just these cells, which are atomics.
                        unsafe {
                            asm!(concat!($op, " [{}], {}"), in(reg) cells, in($class) vector,
                                options(nostack, preserves_flags));
                        }
                    }
                }
            }
        };
    }

    moves!(sse, "sse", "movups", xmm_reg, __m128, 4);
    moves!(avx, "avx", "vmovups", ymm_reg, __m256, 8);
    moves!(avx512, "avx512f", "vmovups", zmm_reg, __m512, 16);

    macro_rules! widest {
        ($name:ident, $values:ty) => {
            #[inline(always)]
            pub fn $name(level: Level, cells: &[LockFree], values: $values) {
                // SAFETY: a `Level` proves that the processor has its features, and all have SSE.
                unsafe {
                    if level.as_avx512().is_some() && cells.len().is_multiple_of(16) {
                        avx512::$name(cells, values)
                    } else if level.as_avx2().is_some() && cells.len().is_multiple_of(8) {
                        avx::$name(cells, values)
                    } else {
                        sse::$name(cells, values)
                    }
                }
            }
        };
    }

    widest!(load, &mut [f32]);
    widest!(store, &[f32]);
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{dispatch, f32x16};

    #[test]
    fn vectors_and_single_cells_agree_at_every_level() {
        for (name, level) in crate::simd::levels() {
            let mut values: Vec<f32> = (0..33).map(|n| n as f32).collect();
            let cells = LockFree::view(&mut values);
            dispatch!(level, simd => {
                let line: f32x16<_> = LockFree::load(simd, &cells[1..]);
                LockFree::store(simd, &cells[17..], line * 2.0);
            });
            assert!((1..17).all(|at| cells[at + 16].read() == 2.0 * at as f32), "{name}");
        }
    }
}
