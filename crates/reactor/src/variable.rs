//! Variables, and the one place where they materialise.
//!
//! A variable is SSA values until its address is first asked for, and a stack slot from then on.
//! Code that is already recorded stays as it is: each edge from there to later code stores the
//! value. Inside a loop that the variable is older than, the move is dated back to the loop's
//! start, because a pointer can come round to the code above.

use std::fmt;
use std::marker::PhantomData;

use lindworm_frontend::{Type, Value, Variable};

use crate::emitter::{Context, Emitter, Scope};
use crate::layout::{Layout, Shape};
use crate::{Data, Index, Lane, Number, Operand, Recorder, Typed, Val, Vector};

/// A point in the recording.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    time: u32,
    moved_count: usize,
}

#[derive(Default)]
pub(crate) struct Variables {
    all: Vec<State>,
    moved: Vec<Move>,
    /// Advances at each edge.
    time: u32,
}

#[derive(Clone, Copy)]
struct State {
    layout: &'static Layout,
    ssa: Variable,
    slot: Option<Value>,
    made: u32,
    last_used: u32,
}

/// A variable's move to memory.
#[derive(Clone, Copy)]
struct Move {
    variable: usize,
    time: u32,
}

impl Variables {
    pub fn tick(&mut self) -> Moment {
        let (time, moved_count) = (self.time, self.moved.len());
        self.time += 1;
        Moment { time, moved_count }
    }

    /// Those that were SSA values at that moment, and are in memory now.
    fn moved_since(&self, moment: Moment) -> impl Iterator<Item = State> {
        let moves = self.moved[moment.moved_count..].iter();
        (moves.filter(move |it| it.time > moment.time))
            .map(|it| self.all[it.variable])
            .filter(move |state| state.made <= moment.time)
    }

    pub fn have_moved_since(&self, moment: Moment) -> bool {
        self.moved_since(moment).next().is_some()
    }

    fn touch(&mut self, index: usize) -> State {
        self.all[index].last_used = self.time;
        self.all[index]
    }
}

impl Emitter {
    fn new_variable(
        &mut self,
        layout: &'static Layout,
        value: Value,
        slot: Option<Value>,
    ) -> usize {
        let (ssa, now) = (self.variable(value), self.variables.time);
        self.variables.all.push(State {
            layout,
            ssa,
            slot,
            made: now,
            last_used: now,
        });
        self.variables.all.len() - 1
    }

    fn read_variable(&mut self, index: usize) -> Value {
        let state = self.variables.touch(index);
        match state.slot {
            Some(slot) => self.read(state.layout, slot, state.layout.align),
            None => self.get(state.ssa),
        }
    }

    fn write_variable(&mut self, index: usize, value: Value) {
        let state = self.variables.touch(index);
        match state.slot {
            Some(slot) => self.write(state.layout, value, slot, state.layout.align),
            None => self.set(state.ssa, value),
        }
    }

    #[track_caller]
    fn materialise(&mut self, variable: usize) -> Value {
        let state = self.variables.all[variable];
        if let Some(slot) = state.slot {
            return slot;
        }
        let slot = self.slot(state.layout);
        self.variables.all[variable].slot = Some(slot);
        let entries = self.flow.loops.iter().filter_map(|it| it.entry.as_ref());
        let mut starts = entries.map(|entry| entry.moment.time + 1);
        let loop_start = starts.find(|&start| start > state.made);
        match loop_start {
            None => self.store_ssa(self.variables.all[variable]),
            Some(start) if state.last_used < start => {}
            Some(_) => {
                let reason = "this loop has already used the variable without an address; \
                              take the address before the loop";
                self.fail("address", reason);
            }
        }
        let time = loop_start.unwrap_or(self.variables.time);
        self.variables.moved.push(Move { variable, time });
        slot
    }

    /// Completes an edge that left at that moment.
    pub fn store_moved_since(&mut self, moment: Moment) {
        for state in self.variables.moved_since(moment).collect::<Vec<_>>() {
            self.store_ssa(state);
        }
    }

    fn store_ssa(&mut self, state: State) {
        let (value, slot) = (self.get(state.ssa), state.slot.expect("it has moved"));
        self.write(state.layout, value, slot, state.layout.align);
    }
}

/// A mutable variable of the routine, from [`Recorder::var`] or [`Recorder::zeroed`].
///
/// It stays in registers unless its [`address`](Self::address) is taken or it is
/// [indexed](Self::at). It can be an operand, and has `+=` and the like. Copies of a `Var` are the
/// same variable, and it keeps its type:
///
/// ```compile_fail,E0277
/// # use lindworm::reactor::*;
/// fn assign(total: Var<i64>, part: Val<i32>) { total.set(part) }
/// ```
pub struct Var<'f, T> {
    context: &'f Context,
    index: usize,
    scope: Scope,
    ty: PhantomData<T>,
}

impl<T> Clone for Var<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Var<'_, T> {}

impl<T> fmt::Debug for Var<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Var<{}>", std::any::type_name::<T>())
    }
}

/// Variables.
impl<'f, R> Recorder<'f, R> {
    /// A variable that starts as this value.
    #[track_caller]
    pub fn var<V: Typed>(self, initial: V) -> Var<'f, V::Type> {
        Var::new(self.context, initial.record(self.context), None)
    }

    /// A variable whose bits start as zeros. This is the way to make a large array.
    pub fn zeroed<T: Data>(self) -> Var<'f, T> {
        let mut f = self.context.emit();
        let (zero, mut slot) = (f.zero(f.ty(T::LAYOUT)), None);
        if let Shape::Array(..) = T::LAYOUT.shape {
            let (address, size) = (f.slot(T::LAYOUT), f.literal(size_of::<T>()));
            let arguments = [address, f.literal(0_u8), size, f.bool(false)];
            f.intrinsic("llvm.memset", &[Type::PTR, Type::I64], &arguments);
            slot = Some(address);
        }
        drop(f);
        Var::new(self.context, zero, slot)
    }
}

impl<'f, T: Data> Var<'f, T> {
    fn new(context: &'f Context, initial: Value, slot: Option<Value>) -> Self {
        let mut f = context.emit();
        Self {
            context,
            index: f.new_variable(T::LAYOUT, initial, slot),
            scope: f.scope,
            ty: PhantomData,
        }
    }

    /// The value that it has here.
    #[track_caller]
    pub fn get(self) -> Val<'f, T> {
        self.context.admits(self.context, self.scope, "Var");
        self.context.make(|f| f.read_variable(self.index))
    }

    /// Gives it a new value.
    #[track_caller]
    pub fn set(self, value: impl Operand<T>) {
        self.context.admits(self.context, self.scope, "Var");
        let value = value.record(self.context);
        self.context.emit().write_variable(self.index, value);
    }

    /// Its address, which is good for as long as the variable is.
    ///
    /// Asking for the first time in a loop that has already read or set the variable is an error,
    /// unless the variable was made in that loop. Ask before the loop.
    #[track_caller]
    pub fn address(self) -> Val<'f, *mut T> {
        self.context.admits(self.context, self.scope, "Var");
        let slot = self.context.emit().materialise(self.index);
        self.context.make(|_| slot)
    }
}

impl<'f, T: Data, const N: usize> Var<'f, [T; N]> {
    /// The address of an element. The index is not checked.
    #[track_caller]
    pub fn at(self, index: impl Index) -> Val<'f, *mut T> {
        self.address().cast::<T>().at(index)
    }
}

impl<T: Data> Operand<T> for Var<'_, T> {
    fn record(self, context: &Context) -> Value {
        match context.admits(self.context, self.scope, "Var") {
            true => context.emit().read_variable(self.index),
            false => context.state().bool(false),
        }
    }
}

impl<T: Lane, const N: usize> Operand<Vector<T, N>> for Var<'_, T> {
    fn record(self, context: &Context) -> Value {
        Operand::<Vector<T, N>>::record(self.get(), context)
    }
}

impl<T: Data> Typed for Var<'_, T> {
    type Type = T;
}

macro_rules! comparisons {
    ($($method:ident)*) => {
        /// Comparisons of the present value.
        impl<'f, T: Number> Var<'f, T> {$(
            #[doc = concat!("As [`Val::", stringify!($method), "`].")]
            #[track_caller]
            pub fn $method(self, other: impl Operand<T>) -> Val<'f, T::Mask> {
                self.get().$method(other)
            }
        )*}
    };
}

comparisons!(eq ne lt le gt ge);

/// The methods of the present value for which Rust would otherwise look to `Iterator` or `Ord`.
/// The others need a [`get`](Self::get).
impl<'f, T: Number> Var<'f, T> {
    /// As [`Val::min`].
    #[track_caller]
    pub fn min(self, other: impl Operand<T>) -> Val<'f, T> {
        self.get().min(other)
    }

    /// As [`Val::max`].
    #[track_caller]
    pub fn max(self, other: impl Operand<T>) -> Val<'f, T> {
        self.get().max(other)
    }

    /// As [`Val::clamp`].
    #[track_caller]
    pub fn clamp(self, low: impl Operand<T>, high: impl Operand<T>) -> Val<'f, T> {
        self.get().clamp(low, high)
    }
}
