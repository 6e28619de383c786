use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Error, Result, memory};

/// Cancellation and progress, shared between a job and whoever waits for it.
///
/// Jobs call [`check`](Self::check) or [`advance`](Self::advance) at least every 50 ms.
#[derive(Debug, Default)]
pub struct Control {
    cancelled: AtomicBool,
    done: AtomicU64,
    stage: Mutex<(&'static str, u64)>,
}

impl Control {
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            return Err(Error::Cancelled);
        }
        memory::check_reserve()
    }

    /// Starts a stage of `total` steps.
    pub fn begin(&self, stage: &'static str, total: u64) {
        *self.stage.lock().unwrap() = (stage, total);
        self.done.store(0, Relaxed);
    }

    /// Records finished steps, then checks for cancellation.
    pub fn advance(&self, steps: u64) -> Result<()> {
        self.done.fetch_add(steps, Relaxed);
        self.check()
    }

    /// The stage, its finished steps, and their total: zero if that is unknown.
    pub fn progress(&self) -> (&'static str, u64, u64) {
        let (stage, total) = *self.stage.lock().unwrap();
        (stage, self.done.load(Relaxed), total)
    }
}

/// A [`Control`] whose progress can be muted, for a job that is one of many.
#[derive(Clone, Copy)]
pub struct Monitor<'a> {
    pub control: &'a Control,
    pub shown: bool,
}

impl Monitor<'_> {
    pub fn begin(self, stage: &'static str, total: usize) {
        if self.shown {
            self.control.begin(stage, total as u64);
        }
    }

    pub fn advance(self, steps: usize) -> Result<()> {
        if self.shown { self.control.advance(steps as u64) } else { self.control.check() }
    }
}
