//! Keeping every thread busy until a loop's end.

use rayon::iter::MaxLen;
use rayon::prelude::*;

const RUNS_PER_THREAD: usize = 64;

pub trait Balance: IndexedParallelIterator {
    /// Cuts the work into short runs. Left alone, rayon may give one thread a quarter of it in a
    /// run that no idle thread can share.
    fn balanced(self) -> MaxLen<Self> {
        let longest = self.len().div_ceil(RUNS_PER_THREAD * rayon::current_num_threads());
        self.with_max_len(longest.max(1))
    }
}

impl<I: IndexedParallelIterator> Balance for I {}
