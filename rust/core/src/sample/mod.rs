//! Drawing samples from a model.
