//! Branches and loops. Each closure runs once, while recording.

use lindworm_frontend::embedding::any_lane;
use lindworm_frontend::{IntPredicate, Value};

use crate::emitter::{Context, Emitter, Scope};
use crate::layout::{Class, Layout};
use crate::{Integer, Lane, Operand, Recorder, Typed, Val};

/// The end of a [labeled](Recorder::labeled) block. It can be used only inside that block.
#[derive(Clone, Copy)]
pub struct Label<'f> {
    context: &'f Context,
    scope: Scope,
    depth: usize,
}

impl std::fmt::Debug for Label<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Label").finish_non_exhaustive()
    }
}

impl Emitter {
    fn positive_step(&mut self, layout: &Layout, step: Value) -> Value {
        let is_signed = layout.is(Class::Signed);
        match any_lane(self, step, |step| step == 0 || is_signed && step < 0) {
            Some(true) => self.refuse("the step of a loop must be positive"),
            Some(false) => {}
            None => {
                let stalls = if is_signed {
                    IntPredicate::Sle
                } else {
                    IntPredicate::Eq
                };
                let zero = self.int_like(step, 0);
                let stalls = self.icmp(stalls, step, zero);
                self.trap_if(stalls);
            }
        }
        step
    }
}

impl Context {
    #[track_caller]
    pub(crate) fn when(&self, condition: impl Operand<bool>, then: impl FnOnce()) {
        let condition = condition.record(self);
        let skip = self.emit().guard(condition);
        self.scoped(then);
        self.state().join(skip);
    }
}

/// Control flow. Rust's own `if` and `for` run while recording, and so specialise the routine;
/// these run when it does.
impl<'f, R> Recorder<'f, R> {
    /// `if condition { then }`
    ///
    /// ```compile_fail,E0277
    /// # use lindworm::reactor::*;
    /// fn check(f: Recorder, n: Val<i32>) { f.when(n, || f.ret(())) }
    /// ```
    #[track_caller]
    pub fn when(self, condition: impl Operand<bool>, then: impl FnOnce()) {
        self.context.when(condition, then);
    }

    /// `if condition { then } else { otherwise }`
    #[track_caller]
    pub fn if_else(
        self,
        condition: impl Operand<bool>,
        then: impl FnOnce(),
        otherwise: impl FnOnce(),
    ) {
        let context = self.context;
        let condition = condition.record(context);
        let to_otherwise = context.emit().guard(condition);
        context.scoped(then);
        let to_end = context.state().jump();
        context.state().join(to_otherwise);
        context.scoped(otherwise);
        context.state().join(to_end);
    }

    /// `if condition { then } else { otherwise }` as an expression. Unlike
    /// [`select`](Val::select), it runs only the arm that it needs.
    #[track_caller]
    pub fn choose<V: Typed, W: Operand<V::Type>>(
        self,
        condition: impl Operand<bool>,
        then: impl FnOnce() -> V,
        otherwise: impl FnOnce() -> W,
    ) -> Val<'f, V::Type> {
        let result = self.zeroed::<V::Type>();
        self.if_else(condition, || result.set(then()), || result.set(otherwise()));
        result.get()
    }

    /// `match value { key => arm(Some(key)), ..., _ => arm(None) }`. The keys must all differ.
    #[track_caller]
    pub fn switch<T: Integer + Lane>(
        self,
        value: impl Typed<Type = T>,
        keys: &[T],
        mut arm: impl FnMut(Option<T>),
    ) {
        let (context, value) = (self.context, self.val(value).raw());
        let mut f = context.emit();
        let constants: Vec<_> = keys.iter().map(|&key| f.literal(key)).collect();
        let entries = f.dispatch(value, &constants);
        drop(f);
        let mut exits = Vec::new();
        for (index, entry) in entries.into_iter().enumerate() {
            context.state().join(entry);
            context.scoped(|| arm(keys.get(index).copied()));
            exits.extend(context.state().jump());
        }
        context.state().join(exits);
    }

    /// Ends the process.
    #[track_caller]
    pub fn trap(self) {
        self.context.emit().trap();
    }

    /// `loop { body }`
    pub fn repeat(self, body: impl FnOnce()) {
        self.context.emit().open_loop();
        self.context.scoped(body);
        let mut f = self.context.state();
        f.end_pass();
        f.close_loop(None);
    }

    /// `while condition() { body }`
    pub fn while_loop<C: Operand<bool>>(self, condition: impl FnOnce() -> C, body: impl FnOnce()) {
        self.repeat(|| {
            let condition = condition().record(self.context);
            let mut f = self.context.emit();
            let exit = f.guard(condition);
            f.innermost().breaks.extend(exit);
            drop(f);
            body();
        });
    }

    /// Runs `body`, and again until `condition()` holds.
    pub fn do_until<C: Operand<bool>>(self, body: impl FnOnce(), condition: impl FnOnce() -> C) {
        let context = self.context;
        context.emit().open_loop();
        context.scoped(body);
        context.state().end_pass();
        let is_done = context.scoped(|| condition().record(context));
        let mut f = context.emit();
        let yes = f.bool(true);
        let goes_on = f.xor(is_done, yes);
        f.close_loop(Some(goes_on));
    }

    /// `for index in start..end { body(index) }`
    #[track_caller]
    pub fn for_range<T: Integer + Lane>(
        self,
        start: impl Operand<T>,
        end: impl Typed<Type = T>,
        body: impl FnOnce(Val<'f, T>),
    ) {
        self.count(start, self.val(end), body, |index, end| {
            let next: Val<T> = index.map(|f, index| {
                let one = f.int_like(index, 1);
                f.add(index, one)
            });
            (next, next.lt(end))
        });
    }

    /// `for index in (start..end).step_by(step) { body(index) }`
    ///
    /// A step that is not positive is an error if it is a constant, and otherwise traps.
    #[track_caller]
    pub fn for_step<T: Integer + Lane>(
        self,
        start: impl Operand<T>,
        end: impl Typed<Type = T>,
        step: impl Operand<T>,
        body: impl FnOnce(Val<'f, T>),
    ) {
        let end = self.val(end);
        let step: Val<T> = end
            .sibling::<T>(step)
            .map(|f, step| f.positive_step(T::LAYOUT, step));
        self.count(start, end, body, |index, end| {
            // The distance left cannot overflow, as the next index can.
            let is_greater = IntPredicate::Ugt;
            let goes_on = (end - index).zip::<T, _>(step, |f, a, b| f.icmp(is_greater, a, b));
            (index + step, goes_on)
        });
    }

    /// A counted loop, with its test at the bottom. `advance` gives the next index and that test.
    #[track_caller]
    fn count<T: Integer + Lane>(
        self,
        start: impl Operand<T>,
        end: Val<'f, T>,
        body: impl FnOnce(Val<'f, T>),
        advance: impl FnOnce(Val<'f, T>, Val<'f, T>) -> (Val<'f, T>, Val<'f, bool>),
    ) {
        let (context, start) = (self.context, end.sibling::<T>(start));
        let has_any = start.lt(end).raw();
        let skip = context.emit().guard(has_any);
        context.scoped(|| {
            let counter = self.var(start);
            context.emit().open_loop();
            context.state().innermost().breaks.extend(skip);
            let index = counter.get();
            context.scoped(|| body(index));
            context.state().end_pass();
            let (next, goes_on) = advance(index, end);
            counter.set(next);
            let goes_on = goes_on.raw();
            context.emit().close_loop(Some(goes_on));
        });
    }

    /// `'label: { body }`. Around a loop it lets inner loops `break` that one, and around a loop's
    /// body `continue` it.
    ///
    /// ```
    /// use lindworm::reactor::{Recorder, Val};
    ///
    /// let root = lindworm::Jit::new().function(|f: Recorder<u32>, n: Val<u32>| {
    ///     let found = f.var(0);
    ///     f.labeled(|search| {
    ///         f.for_range(2, n, |a| {
    ///             f.for_range(2, n, |b| {
    ///                 found.set(a);
    ///                 f.when((a * b).eq(n), || f.break_to(search));
    ///             });
    ///         });
    ///     });
    ///     f.ret(found);
    /// })?;
    /// assert_eq!(unsafe { root(35) }, 5);
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    #[track_caller]
    pub fn labeled(self, body: impl FnOnce(Label<'f>)) {
        let (context, depth) = (self.context, self.context.state().flow.labels.len());
        context.state().flow.labels.push(Vec::new());
        context.scoped(|| {
            let scope = context.state().scope;
            body(Label {
                context,
                scope,
                depth,
            });
        });
        let mut f = context.state();
        let edges = f.flow.labels.pop().expect("it was pushed");
        f.join(edges);
    }

    /// `break 'label`
    #[track_caller]
    pub fn break_to(self, label: Label<'_>) {
        if self.context.admits(label.context, label.scope, "Label") {
            let mut f = self.context.state();
            let edge = f.jump();
            f.flow.labels[label.depth].extend(edge);
        }
    }

    /// Leaves the innermost loop.
    #[track_caller]
    pub fn break_loop(self) {
        let mut f = self.context.state();
        let edge = f.jump();
        match f.flow.loops.last_mut() {
            Some(innermost) => innermost.breaks.extend(edge),
            None => f.fail("break_loop", "this is not in a loop"),
        }
    }

    /// Goes on with the next pass of the innermost loop.
    #[track_caller]
    pub fn continue_loop(self) {
        let mut f = self.context.state();
        let edge = f.jump();
        match f.flow.loops.last_mut().and_then(|it| it.continues.as_mut()) {
            Some(continues) => continues.extend(edge),
            None => f.fail("continue_loop", "this is not in a loop's body"),
        }
    }
}
