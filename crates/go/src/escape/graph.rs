//! Where values flow, and which variables therefore outlive their frames or rounds.
//!
//! An edge says that one location gets another's address, its value, or what that points to. The
//! weight counts dereferences: -1, 0, 1 and so on. A location escapes if its address reaches one that
//! lives longer. This is the analysis of Go's own compiler, without regard to fields or to order.

use smallvec::SmallVec;

use crate::tree::FunctionId;

pub type LocationId = usize;

/// All memory that no variable of the body stands for. The body's variables follow it.
pub const HEAP: LocationId = 0;

/// A search may take this many steps for each location. After that, everything escapes.
const STEPS_FOR_EACH: usize = 256;

#[derive(Default)]
pub struct Location {
    sources: SmallVec<[(LocationId, i32); 2]>,
    pub function: FunctionId,
    /// How many loops it is declared in.
    pub depth: usize,
    pub is_result: bool,
    pub escapes: bool,
    pub leaks: Leaks,
    /// The last search that came here, and with how few dereferences.
    visit: (usize, i32),
}

impl Location {
    pub fn new(function: FunctionId, depth: usize) -> Self {
        Self {
            function,
            depth,
            ..Self::default()
        }
    }
}

/// The fewest dereferences after which a parameter reaches the heap, and its function's results.
#[derive(Clone, Copy, Default)]
pub struct Leaks {
    pub to_heap: Option<i32>,
    pub to_result: Option<i32>,
}

impl Leaks {
    pub const ALL: Self = Self {
        to_heap: Some(0),
        to_result: None,
    };
}

/// Where a value goes, and after how many dereferences. None for nowhere.
pub type Sink = Option<(LocationId, i32)>;

pub const TO_HEAP: Sink = Some((HEAP, 0));

/// The sink for a value whose target goes to a sink, or for a place whose address does if negative.
pub fn shifted(sink: Sink, dereferences: i32) -> Sink {
    sink.map(|(location, count)| (location, count + dereferences))
}

pub struct Graph(pub Vec<Location>);

impl Graph {
    pub fn flow(&mut self, sink: Sink, source: LocationId) {
        if let Some((target, count)) = sink.filter(|&(target, count)| target != source || count < 0)
        {
            self.0[target].sources.push((source, count));
        }
    }

    fn outlives(&self, holder: LocationId, held: LocationId) -> bool {
        let (holder, held) = (&self.0[holder], &self.0[held]);
        // A closure has a higher number than the functions around it.
        holder.escapes
            || holder.is_result
            || (holder.function, holder.depth) < (held.function, held.depth)
    }

    pub fn solve(&mut self) {
        self.0[HEAP].escapes = true;
        let mut roots = Vec::from_iter((0..self.0.len()).rev());
        let (mut steps, mut search) = (STEPS_FOR_EACH * self.0.len(), 0);
        while let Some(root) = roots.pop() {
            search += 1;
            if self
                .search_from(root, search, &mut roots, &mut steps)
                .is_none()
            {
                return self
                    .0
                    .iter_mut()
                    .for_each(|it| (it.escapes, it.leaks) = (true, Leaks::ALL));
            }
        }
    }

    /// Finds all that flows into a root. What turns out to escape becomes a root again.
    fn search_from(
        &mut self,
        root: LocationId,
        search: usize,
        roots: &mut Vec<LocationId>,
        steps: &mut usize,
    ) -> Option<()> {
        self.0[root].visit = (search, 0);
        let mut pending: SmallVec<[LocationId; 16]> = smallvec::smallvec![root];
        while let Some(next) = pending.pop() {
            let count = self.0[next].visit.1;
            if self.outlives(root, next) {
                let is_own_result =
                    self.0[root].is_result && self.0[root].function == 0 && !self.0[root].escapes;
                let leaks = &mut self.0[next].leaks;
                let least = if is_own_result {
                    &mut leaks.to_result
                } else {
                    &mut leaks.to_heap
                };
                *least = Some(count.max(0).min(least.unwrap_or(i32::MAX)));
                if count < 0 {
                    self.0[next].escapes = true;
                    roots.push(next);
                    continue;
                }
            }
            for index in 0..self.0[next].sources.len() {
                *steps = steps.checked_sub(1)?;
                let (id, weight) = self.0[next].sources[index];
                let (source, visit) = (&mut self.0[id], (search, count.max(0) + weight));
                if !source.escapes && (source.visit.0 != search || visit < source.visit) {
                    source.visit = visit;
                    pending.push(id);
                }
            }
        }
        Some(())
    }
}
