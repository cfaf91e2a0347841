//! Uses. Open functions list those by instructions. Those by constants and globals are indexed here,
//! when they are first asked for.

use lindworm_ir::open::Use;
use rustc_hash::FxHashMap;

use crate::prelude::*;

/// A user, and a position among our operands of it.
type Slot = (Value, usize);

#[derive(Default)]
pub(super) struct Users {
    /// The constants and globals that have named each constant, and may still do so.
    of_constants: FxHashMap<Constant, Vec<Constant>>,
    /// So many interned constants are in that index.
    indexed: usize,
    /// The globals that have changed since it was last brought up to date.
    changed: Vec<Global>,
    /// What the handles of uses stand for.
    slots: Vec<Slot>,
    handles: FxHashMap<Slot, UseRef>,
}

impl Context {
    /// Notes that a global may name other constants than before.
    pub fn note_parts(&mut self, global: Global) {
        if self.users.changed.last() != Some(&global) {
            self.users.changed.push(global);
        }
    }

    fn index_users(&mut self) {
        let added = Vec::from_iter(self.ir.interned_constants(self.users.indexed));
        self.users.indexed += added.len();
        let changed = std::mem::take(&mut self.users.changed).into_iter();
        for user in added.into_iter().chain(changed.map(Constant::from)) {
            for part in self.constant_operands(user) {
                self.note_user(part, user);
            }
        }
    }

    fn note_user(&mut self, part: Constant, user: Constant) {
        if self.has_uses(part.into()) {
            let users = self.users.of_constants.entry(part).or_default();
            let is_known = match user.as_global() {
                Some(_) => users.contains(&user),
                None => users.last() == Some(&user),
            };
            if !is_known {
                users.push(user);
            }
        }
    }

    /// Plain data keeps no list.
    fn has_uses(&self, value: Value) -> bool {
        use ConstantKind::*;
        let kind = value.as_constant().map(|it| self.ir.constant(it));
        !matches!(
            kind,
            Some(Int(_) | WideInt(_) | Float(_) | Zero | Undef | Poison | Data(_))
        )
    }

    pub fn use_handle(&mut self, slot: Slot) -> UseRef {
        *self.users.handles.entry(slot).or_insert_with(|| {
            self.users.slots.push(slot);
            UseRef::from_index(self.users.slots.len() - 1)
        })
    }

    pub fn user(&self, handle: UseRef) -> Value {
        self.users.slots[handle.index()].0
    }

    pub fn used_value(&self, handle: UseRef) -> Value {
        let (user, position) = self.users.slots[handle.index()];
        let used = match (user.as_inst(), user.as_constant()) {
            (Some(inst), _) => self.open.operands(inst).get(position).copied(),
            (_, Some(user)) => self
                .constant_operands(user)
                .get(position)
                .map(|&it| it.into()),
            _ => None,
        };
        used.or_stop("the use has gone")
    }

    pub fn first_use(&mut self, value: Value) -> Option<UseRef> {
        self.has_uses(value).then_some(())?;
        let first = self.open.first_use(value);
        self.use_from(value, first)
    }

    pub fn next_use(&mut self, handle: UseRef) -> Option<UseRef> {
        let (value, (user, position)) = (self.used_value(handle), self.users.slots[handle.index()]);
        self.has_uses(value).then_some(())?;
        if let Some(user) = user.as_inst() {
            let next = self.open.next_use(Use { user, position });
            return self.use_from(value, next);
        }
        self.constant_use(value.as_constant()?, Some((user, position)))
    }

    /// The first that counts of these uses by instructions, or else the first by a constant.
    fn use_from(&mut self, value: Value, mut next: Option<Use>) -> Option<UseRef> {
        while let Some(found @ Use { user, position }) = next {
            let function = self.function_of(user.into());
            let is_alive = function.is_none_or(|it| self.node(it).module.is_some());
            if is_alive && self.is_operand(user, position) {
                return Some(self.use_handle((user.into(), position)));
            }
            next = self.open.next_use(found);
        }
        self.constant_use(value.as_constant()?, None)
    }

    fn constant_use(&mut self, used: Constant, after: Option<Slot>) -> Option<UseRef> {
        self.index_users();
        let users = self.users.of_constants.get(&used)?.iter().rev().copied();
        let is_alive = |it: &Constant| {
            it.as_global()
                .is_none_or(|it| self.node(it).module.is_some())
        };
        let users = users.skip_while(|&it| after.is_some_and(|last| last.0 != it.into()));
        let slots_of = |user: Constant| {
            let parts = self.constant_operands(user).into_iter().enumerate();
            parts
                .filter(move |it| it.1 == used)
                .map(move |it| (user.into(), it.0))
        };
        let is_new = |slot: &Slot| after.is_none_or(|last| last.0 != slot.0 || last.1 < slot.1);
        let slot = users.filter(is_alive).flat_map(slots_of).find(is_new)?;
        Some(self.use_handle(slot))
    }

    pub fn replace_uses(&mut self, old: Value, new: Value) {
        if old == new {
            return;
        }
        if self.type_of(old) != self.type_of(new) {
            stop!("the values have different types");
        }
        if !self.has_uses(old) {
            stop!("the uses of plain data cannot be replaced");
        }
        match (old.kind(), new.kind()) {
            (ValueKind::Block(old), ValueKind::Block(new)) => self.replace_block(old, new),
            (ValueKind::Inst(inst), _) => {
                self.open.replace_uses(old, new);
                let wrapped = match new.kind() {
                    ValueKind::Constant(constant) => self.ir.metadata.add_constant(constant).into(),
                    _ => new.as_inst().map_or(new, Value::wrapped),
                };
                self.open.replace_uses(Value::wrapped(inst), wrapped);
            }
            (ValueKind::Constant(old), ValueKind::Constant(new)) if self.is_made_of(new, old) => {
                stop!("the new value is made of the old one")
            }
            (ValueKind::Constant(constant), _) => {
                self.open.replace_uses(old, new);
                self.replace_in_constants(constant, new);
            }
            _ => self.open.replace_uses(old, new),
        }
    }

    /// The phis that follow the old block now follow the new one. Other phis keep it.
    fn replace_block(&mut self, old: Block, new: Block) {
        let terminator = self.open.terminator(old).into_iter();
        let successors = Vec::from_iter(terminator.flat_map(|it| self.open.destinations(it)));
        let first = self.open.first_use(old.into());
        let uses = Vec::from_iter(std::iter::successors(first, |&it| self.open.next_use(it)));
        for Use { user, position } in uses {
            let follows = self
                .open
                .block_of(user)
                .is_some_and(|it| successors.contains(&it));
            if follows || self.open.opcode(user) != Opcode::Phi {
                self.open.set_operand(user, position, new.into());
            }
        }
        if let Some(label) = self.open.label(old) {
            let function = self
                .function_of(old.into())
                .or_stop("the block is in no function");
            let ty = self.type_of(function);
            let address = self
                .ir
                .make_constant(ty, ConstantKind::BlockAddress(function, label));
            let replacement = self.block_address(function, new);
            self.replace_uses(address.into(), replacement.into());
        }
    }

    pub fn block_address(&mut self, function: Global, block: Block) -> Constant {
        let label = self
            .open
            .label(block)
            .unwrap_or_else(|| self.ir.new_label());
        self.open.set_label(block, label);
        self.labels.insert(label, block);
        self.ir.make_constant(
            self.type_of(function),
            ConstantKind::BlockAddress(function, label),
        )
    }

    /// Constants change in place, so their handles follow, as in LLVM.
    fn replace_in_constants(&mut self, old: Constant, new: Value) {
        self.index_users();
        let users = self.users.of_constants.remove(&old).unwrap_or_default();
        let Some(new) = new.as_constant() else {
            if users
                .iter()
                .any(|&it| self.constant_operands(it).contains(&old))
            {
                stop!("a constant uses the value, so only a constant can replace it");
            }
            return;
        };
        for user in users {
            // One that is listed twice would make a walk through the uses go round.
            let is_listed = self.constant_operands(user).contains(&new);
            match user.as_global() {
                Some(global) => self.replace_part_of_global(global, old, new),
                None => self.ir.replace_constant_part(user, old, new),
            }
            if !is_listed {
                self.note_user(new, user);
            }
        }
        self.replace_in_metadata(old, new);
    }

    pub fn replace_part_of_global(&mut self, global: Global, old: Constant, new: Constant) {
        let parts = match &mut self.ir.globals[global].kind {
            GlobalKind::Variable(variable) => [variable.initializer.as_mut(), None, None],
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(target), None, None],
            GlobalKind::Function(it) => {
                [&mut it.personality, &mut it.prefix, &mut it.prologue].map(Option::as_mut)
            }
        };
        for part in parts.into_iter().flatten().filter(|it| **it == old) {
            *part = new;
        }
    }
}
