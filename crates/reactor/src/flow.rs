//! Blocks and the edges between them.
//!
//! An edge's branch is written only once its target is reached in the recording. Until then its
//! block stays open, so a variable that has moved to memory meanwhile can be stored on the way.

use lindworm_frontend::{Block, Value};

use crate::emitter::Emitter;
use crate::variable::Moment;

#[derive(Default)]
pub(crate) struct Flow {
    /// Whether the current block takes no more instructions.
    has_ended: bool,
    /// Whether no path leads here, as after a `ret`.
    pub is_dead: bool,
    pub loops: Vec<Loop>,
    /// For each labeled block that is open, the edges to its end.
    pub labels: Vec<Vec<Edge>>,
}

/// A way out of a block, to a place that is not yet recorded.
pub(crate) struct Edge {
    from: Block,
    pub moment: Moment,
    /// A condition, and where to go instead if it holds.
    unless: Option<(Value, Block)>,
}

pub(crate) struct Loop {
    pub entry: Option<Edge>,
    header: Block,
    pub breaks: Vec<Edge>,
    /// `None` once the body is over, in a condition that follows it.
    pub continues: Option<Vec<Edge>>,
}

impl Emitter {
    /// Gives code that nothing leads to a block of its own.
    #[inline]
    pub fn reopen(&mut self) {
        if self.flow.has_ended {
            let block = self.block();
            self.enter(block);
        }
    }

    fn enter(&mut self, block: Block) {
        self.switch_to(block);
        self.flow.has_ended = false;
    }

    /// Notes that the current block has been left for good.
    pub fn end_path(&mut self) {
        (self.flow.has_ended, self.flow.is_dead) = (true, true);
    }

    fn edge(&mut self, unless: Option<(Value, Block)>) -> Option<Edge> {
        if self.flow.is_dead {
            if !self.flow.has_ended {
                self.unreachable();
            }
            return None;
        }
        Some(Edge {
            from: self.current_block(),
            moment: self.variables.tick(),
            unless,
        })
    }

    /// Leaves the current block. There is no edge from dead code.
    pub fn jump(&mut self) -> Option<Edge> {
        let edge = self.edge(None);
        self.end_path();
        edge
    }

    /// Goes on if the condition holds, and gives the edge that is taken if it does not.
    pub fn guard(&mut self, condition: Value) -> Option<Edge> {
        let next = self.block();
        let edge = self.edge(Some((condition, next)));
        self.enter(next);
        edge
    }

    /// Leaves the current block by a `switch`. Gives an edge for each key, and then the default's.
    pub fn dispatch(&mut self, value: Value, keys: &[Value]) -> Vec<Option<Edge>> {
        if self.flow.is_dead {
            return (0..=keys.len()).map(|_| self.jump()).collect();
        }
        let cases: Vec<_> = keys.iter().map(|&key| (key, self.block())).collect();
        let default = self.block();
        self.switch(value, default, &cases);
        self.end_path();
        let edge = |from| {
            Some(Edge {
                from,
                moment: self.variables.tick(),
                unless: None,
            })
        };
        cases
            .iter()
            .map(|case| case.1)
            .chain([default])
            .map(edge)
            .collect()
    }

    pub fn trap(&mut self) {
        self.intrinsic("llvm.trap", &[], &[]);
        self.unreachable();
        self.end_path();
    }

    /// Ends the process, as a panic in an `extern "C" fn` does, if the condition holds in any lane.
    pub fn trap_if(&mut self, mut condition: Value) {
        if self.type_of(condition).is_vector() {
            condition = self.apply("llvm.vector.reduce.or", &[condition]);
        }
        let skip = self.guard(condition);
        self.trap();
        self.join(skip);
        self.reopen();
    }

    /// Goes on where the current block and the edges meet.
    pub fn join(&mut self, edges: impl IntoIterator<Item = Edge>) {
        let mut edges = edges.into_iter().peekable();
        if edges.peek().is_some() {
            let (own, target) = (self.jump(), self.block());
            for edge in edges.chain(own) {
                self.connect(edge, target);
            }
            self.enter(target);
            self.flow.is_dead = false;
        }
    }

    fn connect(&mut self, edge: Edge, target: Block) {
        self.switch_to(edge.from);
        if let Some((condition, taken)) = edge.unless {
            if !self.variables.have_moved_since(edge.moment) {
                self.cond_br(condition, taken, target);
                return;
            }
            let detour = self.block();
            self.cond_br(condition, taken, detour);
            self.switch_to(detour);
        }
        self.store_moved_since(edge.moment);
        self.br(target);
    }

    pub fn open_loop(&mut self) {
        let (entry, header) = (self.edge(None), self.block());
        self.enter(header);
        self.flow.loops.push(Loop {
            entry,
            header,
            breaks: Vec::new(),
            continues: Some(Vec::new()),
        });
    }

    pub fn innermost(&mut self) -> &mut Loop {
        self.flow.loops.last_mut().expect("a loop is open")
    }

    /// Goes on where the loop's body ends and its `continue`s arrive.
    pub fn end_pass(&mut self) {
        let continues = self.innermost().continues.take();
        self.join(continues.into_iter().flatten());
    }

    /// Goes back to the loop's start, if the condition holds or there is none, and goes on after it.
    pub fn close_loop(&mut self, condition: Option<Value>) {
        let closed = self.flow.loops.pop().expect("a loop is open");
        let exit = match condition {
            None if !self.flow.is_dead => {
                self.br(closed.header);
                None
            }
            _ => self.edge(condition.map(|condition| (condition, closed.header))),
        };
        self.end_path();
        if let Some(entry) = closed.entry {
            self.connect(entry, closed.header);
        }
        self.join(closed.breaks.into_iter().chain(exit));
    }
}
