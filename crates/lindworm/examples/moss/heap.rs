//! A copying collector. Under stress it runs at every safepoint, so a missed root shows at once.

use std::cell::RefCell;
use std::collections::VecDeque;

use lindworm_gc_runtime::{LastFrame, Safepoints};

/// Every object: a number, and two pointers that may be null.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cell {
    pub number: i64,
    pub head: *mut Cell,
    pub tail: *mut Cell,
    /// Where it has been copied to, during a collection.
    copy: *mut Cell,
}

const EMPTY: Cell = Cell::filled(0);
const POISON: Cell = Cell::filled(0x5a5a_5a5a_5a5a_5a5a);
const FIRST_CAPACITY: usize = 1 << 10;
/// Under stress, so many old spaces stay poisoned before their memory is used again.
const QUARANTINED: usize = 16;

impl Cell {
    const fn filled(word: usize) -> Self {
        let pointer = std::ptr::without_provenance_mut(word);
        Self {
            number: word as i64,
            head: pointer,
            tail: pointer,
            copy: pointer,
        }
    }
}

#[derive(Default)]
pub struct Heap {
    pub safepoints: Safepoints,
    pub is_stressed: bool,
    pub collections: usize,
    /// It never grows, so its cells stay where they are.
    space: Vec<Cell>,
    old_spaces: VecDeque<Vec<Cell>>,
}

thread_local! {
    pub static HEAP: RefCell<Heap> = RefCell::default();
    pub static LAST_FRAME: LastFrame = const { LastFrame::new() };
}

/// What generated code calls for a new object.
pub extern "C" fn allocate() -> *mut Cell {
    HEAP.with_borrow_mut(|heap| {
        if heap.is_stressed || heap.space.len() == heap.space.capacity() {
            heap.collect();
        }
        push(&mut heap.space, EMPTY)
    })
}

fn push(space: &mut Vec<Cell>, cell: Cell) -> *mut Cell {
    space.push(cell);
    space.as_mut_ptr().wrapping_add(space.len() - 1)
}

impl Heap {
    /// Cheney's algorithm: copy what the stack points to, then what the copies point to.
    fn collect(&mut self) {
        let mut space = Vec::with_capacity(FIRST_CAPACITY.max(2 * self.space.len()));
        // SAFETY: This thread's managed code is waiting in a call to the host, and all its pointers,
        // like those in cells, are null or point to cells of the old space.
        unsafe {
            LAST_FRAME.with(|last_frame| {
                let visited = (self.safepoints)
                    .visit_roots(last_frame, |root| copy(root.base.cast(), &mut space).cast());
                visited.expect("the stack maps have been added");
            });
            let mut scanned = 0;
            while scanned < space.len() {
                let cell = space.as_mut_ptr().add(scanned);
                (*cell).head = copy((*cell).head, &mut space);
                (*cell).tail = copy((*cell).tail, &mut space);
                scanned += 1;
            }
        }
        let mut old = std::mem::replace(&mut self.space, space);
        if self.is_stressed {
            old.fill(POISON);
            self.old_spaces.push_front(old);
            self.old_spaces.truncate(QUARANTINED);
        }
        self.collections += 1;
    }
}

/// # Safety
///
/// `cell` must be null or lie in the old space, and the new one must have room.
unsafe fn copy(cell: *mut Cell, space: &mut Vec<Cell>) -> *mut Cell {
    // SAFETY: The caller says so.
    let Some(old) = (unsafe { cell.as_mut() }) else {
        return cell;
    };
    if old.copy.is_null() {
        old.copy = push(space, *old);
    }
    old.copy
}
