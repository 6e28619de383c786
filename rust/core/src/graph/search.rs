/// The nodes near a centre, found breadth first. Reusing one costs only the nodes that it visits.
#[derive(Debug, Clone)]
pub struct Ball {
    inside: Vec<bool>,
    members: Vec<u32>,
    /// Where the outermost layer starts in `members`.
    rim: usize,
}

impl Ball {
    pub fn new(nodes: usize) -> Self {
        Self { inside: vec![false; nodes], members: Vec::new(), rim: 0 }
    }

    /// Shrinks the ball to one node.
    pub fn reset(&mut self, centre: u32) {
        self.members.drain(..).for_each(|node| self.inside[node as usize] = false);
        self.rim = 0;
        self.inside[centre as usize] = true;
        self.members.push(centre);
    }

    /// Adds the next layer of the graph with these neighbour lists.
    pub fn grow(&mut self, neighbours: &[Vec<u32>]) {
        let layer = self.rim..self.members.len();
        self.rim = layer.end;
        for position in layer {
            for &next in &neighbours[self.members[position] as usize] {
                if !std::mem::replace(&mut self.inside[next as usize], true) {
                    self.members.push(next);
                }
            }
        }
    }

    #[inline]
    pub fn contains(&self, node: u32) -> bool {
        self.inside[node as usize]
    }

    /// The outermost layer; empty once the whole component is inside.
    pub fn rim(&self) -> &[u32] {
        &self.members[self.rim..]
    }
}
