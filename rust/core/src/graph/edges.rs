//! Edge lists as sets.

use super::Edge;

/// The distinct edges, each with its lower end first, in rising order.
pub fn sorted(mut edges: Vec<Edge>) -> Vec<Edge> {
    edges.iter_mut().for_each(|edge| *edge = [edge[0].min(edge[1]), edge[0].max(edge[1])]);
    edges.sort_unstable_by_key(|&[i, j]| u64::from(i) << 32 | u64::from(j));
    edges.dedup();
    edges
}

/// The edges of one sorted list that another lacks.
pub fn difference(edges: &[Edge], others: &[Edge]) -> Vec<Edge> {
    let mut others = others.iter().peekable();
    let is_own = |edge: &&Edge| {
        while others.next_if(|other| other < edge).is_some() {}
        others.peek() != Some(edge)
    };
    edges.iter().filter(is_own).copied().collect()
}
