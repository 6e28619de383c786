//! The one way into native work: off the GIL, on a private pool, watched for signals.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use isingrs_core::cluster::Executor;
use isingrs_core::simd::Backend;
use isingrs_core::{Control, Result};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cluster::PythonCluster;
use crate::convert::{reserve, to_exception};
use crate::cost;

/// Ctrl-C seems instant within this time, and the GIL is taken too seldom to slow other threads.
const POLL: Duration = Duration::from_millis(50);
/// Rayon never frees the 8 KB of a thread that it has adopted, and a server starts threads for ever.
const MOST_ADOPTED: usize = 32;
/// The pools that are kept, the latest first: enough for a job, its resamples and a cluster's.
const MOST_POOLS: usize = 3;

/// Runs jobs on `threads` threads, and calls `report(stage, done, total)` while they last.
/// With a `cluster`, the stages that can be distributed are.
#[pyclass(frozen, module = "isingrs._core")]
pub struct Runner {
    #[pyo3(get)]
    threads: usize,
    report: Option<Py<PyAny>>,
    cluster: Option<Arc<PythonCluster>>,
}

#[pymethods]
impl Runner {
    #[new]
    #[pyo3(signature = (threads, report, cluster = None))]
    fn new(
        threads: usize,
        report: Option<Py<PyAny>>,
        cluster: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let cluster = cluster.map(PythonCluster::new).transpose()?.map(Arc::new);
        Ok(Self { threads: threads.max(1), report, cluster })
    }
}

impl Runner {
    /// Runs `job`, whose time on one thread is about `cost` nanoseconds. A tiny job runs on the
    /// calling thread and cannot be interrupted, so pass [`cost::UNBOUNDED`] when in doubt.
    pub fn run<T: Send>(
        &self,
        cost: f64,
        job: impl FnOnce(&Executor) -> Result<T> + Send,
    ) -> PyResult<T> {
        reserve(0, 0)?;
        Python::attach(|py| {
            if cost >= cost::INLINE || !adopt_this_thread()? {
                return self.run_on_pool(py, job);
            }
            py.detach(|| job(&Executor::default())).map_err(to_exception)
        })
    }

    fn run_on_pool<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&Executor) -> Result<T> + Send,
    ) -> PyResult<T> {
        let control =
            self.cluster.clone().map_or_else(Executor::default, |c| Executor::on_cluster(c));
        let pool = shared_pool(py, self.threads, self.cluster.is_some())?;
        py.detach(|| {
            pool.in_place_scope(|scope| {
                let (sender, receiver) = mpsc::channel();
                let control = &control;
                scope.spawn(move |_| drop(sender.send(job(control))));
                loop {
                    match receiver.recv_timeout(POLL) {
                        Ok(outcome) => return outcome.map_err(to_exception),
                        // The job panicked, and the scope passes that on.
                        Err(RecvTimeoutError::Disconnected) => {
                            return Err(PyRuntimeError::new_err("the job was lost"));
                        }
                        Err(RecvTimeoutError::Timeout) => {
                            self.poll(control).inspect_err(|_| control.cancel())?;
                        }
                    }
                }
            })
        })
        .map_err(|error| self.cluster.as_ref().and_then(|c| c.take_failure()).unwrap_or(error))
    }

    fn poll(&self, control: &Control) -> PyResult<()> {
        // A daemon thread may still be waiting here while the interpreter shuts down.
        let polled = Python::try_attach(|py| {
            py.check_signals()?;
            if let Some(report) = &self.report {
                report.call1(py, control.progress())?;
            }
            Ok(())
        });
        polled.unwrap_or(Ok(()))
    }
}

/// Makes the calling thread a pool of one, so that parallel loops run inline. They must never
/// reach rayon's global pool, whose threads are gone after `fork`. Returns whether it is one.
fn adopt_this_thread() -> PyResult<bool> {
    thread_local!(static POOL: OnceCell<ThreadPool> = const { OnceCell::new() });
    static ASKED: AtomicUsize = AtomicUsize::new(0);
    POOL.with(|pool| {
        if pool.get().is_none() && ASKED.fetch_add(1, Relaxed) < MOST_ADOPTED {
            let adopted = build(ThreadPoolBuilder::new().num_threads(1).use_current_thread())?;
            pool.get_or_init(|| adopted);
        }
        Ok(pool.get().is_some())
    })
}

/// This process's pool of the given size. Holding the GIL keeps `fork` from copying a held lock.
///
/// Jobs that wait for a cluster have pools of their own, since its workers may be in this process.
fn shared_pool(_gil: Python<'_>, threads: usize, waits: bool) -> PyResult<Arc<ThreadPool>> {
    type Key = (u32, usize, bool);
    // Pools inherited through `fork` have no threads; they stay here unused, as dropping may block.
    static POOLS: Mutex<Vec<(Key, Arc<ThreadPool>)>> = Mutex::new(Vec::new());
    let mut pools = POOLS.lock().unwrap();
    let key = (std::process::id(), threads, waits);
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(16 << 20);
    let pool = match pools.iter().position(|pool| pool.0 == key) {
        Some(place) => pools.remove(place).1,
        None => Arc::new(build(builder.thread_name(|index| format!("isingrs-{index}")))?),
    };
    pools.insert(0, (key, pool.clone()));
    // A pool that is let go ends once its jobs have.
    if pools.get(MOST_POOLS).is_some_and(|oldest| oldest.0.0 == key.0) {
        pools.remove(MOST_POOLS);
    }
    Ok(pool)
}

fn build(builder: ThreadPoolBuilder) -> PyResult<ThreadPool> {
    builder.build().map_err(|e| PyRuntimeError::new_err(format!("cannot start threads: {e}")))
}

/// The cores that this process may use, within its affinity and its container's quota.
#[pyfunction]
pub fn available_cores() -> PyResult<usize> {
    Ok(std::thread::available_parallelism()?.get())
}

#[pyfunction]
pub fn available_backends() -> Vec<&'static str> {
    Backend::available().map(Backend::name).collect()
}

#[pyfunction]
pub fn active_backend() -> &'static str {
    Backend::active().name()
}

#[pyfunction]
pub fn activate_backend(name: &str) -> PyResult<()> {
    let backend = Backend::available().find(|backend| backend.name() == name).ok_or_else(|| {
        let choices = available_backends().join(", ");
        PyValueError::new_err(format!("no back end {name:?} on this processor; it has {choices}"))
    })?;
    backend.activate().map_err(to_exception)
}
