//! Large allocations that fail with an error, before the system kills the process.

mod cgroup;
mod reserve;

use std::path::Path;

use bytemuck::Zeroable;
use sysinfo::System;

pub(crate) use self::reserve::check_reserve;
pub use self::reserve::{Guarded, reserve_for};
use crate::tuning::system::UNCHECKED_BYTES;
use crate::{Error, Result};

/// The bytes that this process can still use, within the limits of its container or job.
pub fn available() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    system.available_memory().min(cgroup::room(Path::new("/")).unwrap_or(u64::MAX))
}

/// Fails unless `bytes` more can be allocated. `purpose` is the subject of the message.
pub fn ensure_fits(bytes: f64, purpose: &str) -> Result<()> {
    // A reservation that is never touched is free, and meets any limit on address space.
    let fits = bytes < UNCHECKED_BYTES
        || (bytes < available() as f64
            && Vec::<u8>::new().try_reserve_exact(bytes as usize).is_ok());
    if fits { Ok(()) } else { Err(shortage(bytes, purpose)) }
}

/// `len` zeros, or an error if they do not fit.
pub fn zeroed<T: Zeroable>(len: usize, purpose: &str) -> Result<Vec<T>> {
    let bytes = len as f64 * size_of::<T>() as f64;
    ensure_fits(bytes, purpose)?;
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| shortage(bytes, purpose))
}

fn shortage(bytes: f64, purpose: &str) -> Error {
    let size = format!("{:.2} GiB", bytes / f64::from(1 << 30));
    Error::Memory(format!("{purpose} would take {size}, which is more memory than is available"))
}
