//! The link between a running kernel and its caller.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use fearless_simd::Level;

use crate::{Error, Result};

/// Tells a kernel which instructions to use and when to stop, and counts its progress.
#[derive(Debug)]
pub struct Job {
    /// The SIMD level to dispatch on.
    pub level: Level,
    stopped: AtomicBool,
    done: AtomicU64,
}

impl Job {
    pub fn new(level: Level) -> Self {
        Self { level, stopped: AtomicBool::new(false), done: AtomicU64::new(0) }
    }

    /// Fails once the job is stopped. Kernels call this or [`Job::advance`] every few milliseconds.
    pub fn check(&self) -> Result<()> {
        if self.stopped.load(Relaxed) { Err(Error::Stopped) } else { Ok(()) }
    }

    /// Records finished units of work, then checks.
    pub fn advance(&self, units: usize) -> Result<()> {
        self.done.fetch_add(units as u64, Relaxed);
        self.check()
    }

    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    /// The units of work finished since the last call.
    pub fn take_progress(&self) -> u64 {
        self.done.swap(0, Relaxed)
    }
}

impl Default for Job {
    fn default() -> Self {
        Self::new(Level::new())
    }
}
