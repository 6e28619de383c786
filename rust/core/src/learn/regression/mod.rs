//! Learners that regress each variable on the others.
