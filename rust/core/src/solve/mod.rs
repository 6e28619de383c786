//! Losses, penalties and the solver over them.
