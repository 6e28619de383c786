/// Everything that can go wrong in this crate. Messages are written for the end user.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// The input or a parameter is unusable.
    #[error("{0}")]
    Invalid(String),
    /// The job would not fit in memory.
    #[error("{0}")]
    Memory(String),
    /// An iterative method could not reach a trustworthy answer.
    #[error("{0}")]
    NotConverged(String),
    /// [`Control::cancel`](crate::Control::cancel) was called.
    #[error("cancelled")]
    Cancelled,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with the formatted message unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
