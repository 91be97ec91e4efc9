//! Runs kernels on a private thread pool while the calling thread minds Ctrl-C and progress.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use hine_core::simd::{Level, levels};
use hine_core::{Error, Job};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(hine.errors, ParameterError);

/// How often the calling thread wakes.
const TICK: Duration = Duration::from_millis(50);
const MAX_THREADS: usize = 1024;

/// The one place where the core's errors become Python's.
pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Invalid(cause) => PyValueError::new_err(cause),
        Error::Line(line, cause) => PyValueError::new_err((cause, line)),
        Error::Stopped => PyKeyboardInterrupt::new_err(()),
    }
}

/// The SIMD level of that name, or else the one that `HINE_SIMD` names, or else the widest.
fn choose_level(name: Option<&str>) -> PyResult<(&'static str, Level)> {
    let preset = std::env::var("HINE_SIMD").unwrap_or_default();
    let wanted = name.unwrap_or(&preset);
    let fits = |name: &str| wanted.is_empty() || wanted.eq_ignore_ascii_case(name);
    levels().into_iter().rfind(|(name, _)| fits(name)).ok_or_else(|| {
        let known = ThreadPool::simd_levels().join(", ");
        ParameterError::new_err(format!("HINE_SIMD is {wanted:?}, but this processor has {known}"))
    })
}

/// A pool of threads. Each fit makes its own, because a pool does not survive a fork.
#[pyclass(module = "hine._core")]
pub struct ThreadPool {
    pool: rayon::ThreadPool,
    level: (&'static str, Level),
    /// Called with the units of work done since its last call.
    #[pyo3(get, set)]
    on_progress: Option<Py<PyAny>>,
}

#[pymethods]
impl ThreadPool {
    #[new]
    #[pyo3(signature = (threads = None, simd = None))]
    fn new(threads: Option<usize>, simd: Option<&str>) -> PyResult<Self> {
        let threads =
            threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(threads.clamp(1, MAX_THREADS)).build();
        Ok(Self {
            pool: pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?,
            level: choose_level(simd)?,
            on_progress: None,
        })
    }

    #[getter]
    fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    #[getter]
    fn simd(&self) -> &'static str {
        self.level.0
    }

    /// The names of the SIMD levels that this processor supports, from plainest to widest.
    #[staticmethod]
    fn simd_levels() -> Vec<&'static str> {
        levels().into_iter().map(|(name, _)| name).collect()
    }
}

impl ThreadPool {
    /// Runs `kernel` on the pool with the GIL released. A signal, or an error in the progress
    /// callback, stops it and is raised.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        kernel: impl FnOnce(&Job) -> hine_core::Result<T> + Send,
    ) -> PyResult<T> {
        let job = &Job::new(self.level.1);
        let outcome = py.detach(|| {
            self.pool.in_place_scope(|scope| {
                let (sender, receiver) = channel();
                scope.spawn(move |_| {
                    drop(sender.send(catch_unwind(AssertUnwindSafe(|| kernel(job)))))
                });
                loop {
                    match receiver.recv_timeout(TICK) {
                        Ok(Ok(result)) => return result.map_err(raise),
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(|py| self.report(py, job))
                                .inspect_err(|_| job.stop())?;
                        }
                        _ => {
                            return Err(PyRuntimeError::new_err(
                                "internal error in a kernel of hine",
                            ));
                        }
                    }
                }
            })
        })?;
        self.report(py, job)?;
        Ok(outcome)
    }

    fn report(&self, py: Python<'_>, job: &Job) -> PyResult<()> {
        if let (Some(callback), done @ 1..) = (&self.on_progress, job.take_progress()) {
            callback.call1(py, (done,))?;
        }
        py.check_signals()
    }
}
