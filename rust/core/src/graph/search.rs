use super::Edge;

/// Neighbour lists that grow edge by edge.
#[derive(Debug, Clone)]
pub struct GrowingGraph(Vec<Vec<u32>>);

impl GrowingGraph {
    pub fn new(nodes: usize, edges: impl IntoIterator<Item = Edge>) -> Self {
        let mut graph = Self(vec![Vec::new(); nodes]);
        edges.into_iter().for_each(|edge| graph.add(edge));
        graph
    }

    pub fn add(&mut self, [i, j]: Edge) {
        self.0[i as usize].push(j);
        self.0[j as usize].push(i);
    }

    pub fn neighbours(&self, node: u32) -> &[u32] {
        &self.0[node as usize]
    }
}

/// Breadth-first search from both ends of a pair. Reusing it costs only the nodes that it visits.
#[derive(Debug, Clone)]
pub struct CycleSearch {
    /// 0 for a node not reached, else 1 + the end that reached it.
    side: Vec<u8>,
    reached: [Vec<u32>; 2],
}

impl CycleSearch {
    pub fn new(nodes: usize) -> Self {
        Self { side: vec![0; nodes], reached: Default::default() }
    }

    /// Whether adding `edge` would close a cycle of fewer than `girth` edges.
    pub fn closes_short_cycle(&mut self, graph: &GrowingGraph, edge: Edge, girth: usize) -> bool {
        for (end, reached) in self.reached.iter_mut().enumerate() {
            reached.drain(..).for_each(|node| self.side[node as usize] = 0);
            reached.push(edge[end]);
        }
        (0..2).for_each(|end| self.side[edge[end] as usize] = end as u8 + 1);
        // Where each end's outermost layer starts, and how many edges leave it.
        let mut rim = [0; 2];
        let mut work = edge.map(|node| graph.neighbours(node).len());
        for _ in 2..girth {
            let end = usize::from(work[1] < work[0]);
            let layer = rim[end]..self.reached[end].len();
            if layer.is_empty() {
                break;
            }
            (rim[end], work[end]) = (layer.end, 0);
            for position in layer {
                for &next in graph.neighbours(self.reached[end][position]) {
                    match self.side[next as usize] {
                        0 => {
                            self.side[next as usize] = end as u8 + 1;
                            self.reached[end].push(next);
                            work[end] += graph.neighbours(next).len();
                        }
                        side if side != end as u8 + 1 => return true,
                        _ => {}
                    }
                }
            }
        }
        false
    }
}
