//! Learners that test pairs for independence.
