//! A list for each of some numbered things, in one vector.

pub struct Lists<I> {
    starts: Vec<u32>,
    items: Vec<I>,
}

impl<I> Default for Lists<I> {
    fn default() -> Self {
        Self {
            starts: Vec::new(),
            items: Vec::new(),
        }
    }
}

impl<I: Copy> Lists<I> {
    /// Groups pairs by their number, keeping their order.
    pub fn group(&mut self, count: usize, pairs: &[(u32, I)]) {
        self.starts.clear();
        self.starts.resize(count + 2, 0);
        let starts = &mut self.starts[..];
        for &(owner, _) in pairs {
            starts[owner as usize + 2] += 1;
        }
        let mut total = 0;
        for start in starts.iter_mut() {
            total += *start;
            *start = total;
        }
        if let Some(&(_, filler)) = pairs.first() {
            self.items.resize(pairs.len(), filler);
        }
        let items = &mut self.items[..];
        for &(owner, item) in pairs {
            let cursor = &mut starts[owner as usize + 1];
            items[*cursor as usize] = item;
            *cursor += 1;
        }
    }

    /// Starts over, to be filled with so many lists, one after another.
    pub fn restart(&mut self, count: usize) {
        self.items.clear();
        self.items.reserve(count);
        self.starts.clear();
        self.starts.reserve(count + 1);
        self.starts.push(0);
    }

    /// Adds an item to the list that is being filled.
    #[inline]
    pub fn push(&mut self, item: I) {
        self.items.push(item);
    }

    /// Goes on to the next list.
    #[inline]
    pub fn end_list(&mut self) {
        self.starts.push(self.items.len() as u32);
    }

    #[inline]
    pub fn of(&self, owner: usize) -> &[I] {
        &self.items[self.starts[owner] as usize..self.starts[owner + 1] as usize]
    }

    #[inline]
    pub fn of_mut(&mut self, owner: usize) -> &mut [I] {
        &mut self.items[self.starts[owner] as usize..self.starts[owner + 1] as usize]
    }
}
