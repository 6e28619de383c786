/// The strongest few of a variable's partners, in memory that does not grow with those offered.
#[derive(Debug, Clone)]
pub struct Shortlist {
    room: usize,
    entries: Vec<(f64, u32)>,
    floor: f64,
    /// Partners that it does not take, rising.
    excluded: Vec<u32>,
}

impl Shortlist {
    pub fn new(room: usize, floor: f64, excluded: Vec<u32>) -> Self {
        Self { room, entries: Vec::new(), floor, excluded }
    }

    /// Weaker offers cannot make the list.
    pub fn floor(&self) -> f64 {
        self.floor
    }

    pub fn offer(&mut self, strength: f64, partner: u32) {
        if strength >= self.floor && self.excluded.binary_search(&partner).is_err() {
            self.entries.push((strength, partner));
            if self.entries.len() == 2 * self.room {
                self.trim();
                self.floor = self.entries[self.room - 1].0;
            }
        }
    }

    /// Strongest first, whatever the order of the offers.
    pub fn finish(mut self) -> impl Iterator<Item = u32> {
        self.trim();
        self.entries.into_iter().map(|(_, partner)| partner)
    }

    fn trim(&mut self) {
        self.entries.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        self.entries.truncate(self.room);
    }
}
