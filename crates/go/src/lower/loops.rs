//! `for` statements.

use lindworm::{Block, Flags, IntPredicate, Type, Value};

use super::function::Lowerer;
use crate::tree::{Expression, Header, LocalId, Loop};
use crate::types::{Basic, Kind, Ty};

impl Lowerer<'_, '_> {
    pub fn repeat(&mut self, source: &'static Loop) {
        let (top, exit) = (self.f.block(), self.label(source.exit));
        match &source.header {
            Header::While {
                condition,
                renewed,
                post,
            } => {
                self.continue_in(top);
                // A loop of the library's that counts its rounds soon ends.
                if post.is_empty() || condition.is_none() || !self.code.instance.package.is_standard
                {
                    self.poll_in_loop();
                }
                if let Some(condition) = condition {
                    let body = self.f.block();
                    self.set_position(condition.position);
                    self.branch(condition, body, exit);
                    self.f.switch_to(body);
                }
                self.round(source);
                renewed.iter().for_each(|&it| self.renew(it));
                self.statements(post);
            }
            Header::Range(subject, variables) => match self.types.kind(subject.ty) {
                Kind::Map(..) => self.walk_map(source, subject, *variables, top),
                _ => self.count(source, subject, *variables, top),
            },
        }
        self.jump(top);
        self.f.switch_to(exit);
    }

    /// The runtime, and what it builds on, is never interrupted.
    pub fn poll_in_loop(&mut self) {
        let package = self.code.instance.package;
        if !package.is_standard
            || !(package.path == "runtime" || package.path.starts_with("internal/"))
        {
            self.poll();
        }
    }

    fn round(&mut self, source: &'static Loop) {
        self.statements(&source.body);
        let next = self.label(source.next);
        self.continue_in(next);
    }

    fn leave_unless(&mut self, condition: Value, source: &Loop) {
        let (body, exit) = (self.f.block(), self.label(source.exit));
        self.f.cond_br(condition, body, exit);
        self.f.switch_to(body);
    }

    fn declare_loaded(&mut self, local: LocalId, address: Value) {
        let value = self.load(self.type_of(local), address);
        self.declare(local, &value);
    }

    /// A range over an integer, a string, a slice or an array.
    fn count(
        &mut self,
        source: &'static Loop,
        subject: &'static Expression,
        [key, value]: [Option<LocalId>; 2],
        top: Block,
    ) {
        let (whole, ty) = (self.evaluate(subject), subject.ty);
        let is_integer = self.types.is(ty, Basic::is_integer);
        let (first, length) = match (self.types.kind(ty), self.types.array_behind(ty)) {
            (Kind::Array(..), Some((_, length))) => {
                (value.map(|_| self.spill(ty, &whole)), self.word(length))
            }
            (_, Some((_, length))) => (Some(whole[0]), self.word(length)),
            _ => (Some(whole[0]), whole[usize::from(!is_integer)]),
        };
        let is_unsigned = self.types.is(ty, Basic::is_unsigned);
        let counter = self.f.variable(self.f.zero(self.f.type_of(length)));
        self.continue_in(top);
        if is_integer && !self.code.instance.package.is_standard {
            self.poll();
        }
        let index = self.f.get(counter);
        let goes_on = self.f.icmp(
            if is_unsigned {
                IntPredicate::Ult
            } else {
                IntPredicate::Slt
            },
            index,
            length,
        );
        self.leave_unless(goes_on, source);
        key.into_iter().for_each(|key| self.declare(key, &[index]));
        let mut following = None;
        match (first, value) {
            (Some(first), _) if self.types.is(ty, Basic::is_string) => {
                following = Some(self.decode(first, length, index, value))
            }
            (Some(first), Some(value)) => {
                if self.types.pointee(ty).is_some() {
                    self.check_not_nil(first);
                }
                let address = self.element(self.type_of(value), first, index);
                self.declare_loaded(value, address);
            }
            _ => {}
        }
        self.round(source);
        let following = following.unwrap_or_else(|| self.successor(index, is_unsigned));
        self.f.set(counter, following);
    }

    fn successor(&mut self, index: Value, is_unsigned: bool) -> Value {
        let following = self.f.add(index, self.f.int(self.f.type_of(index), 1));
        let flags = if is_unsigned {
            Flags::NO_UNSIGNED_WRAP
        } else {
            Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP
        };
        self.f.set_flags(following, flags);
        following
    }

    /// Declares the rune at an index of a string, and gives the next one's index.
    fn decode(
        &mut self,
        first: Value,
        length: Value,
        index: Value,
        rune: Option<LocalId>,
    ) -> Value {
        let address = self.element(Ty::UINT8, first, index);
        let byte = self.f.load(Type::I8, address);
        let is_longer = self.f.icmp(IntPredicate::Slt, byte, self.f.zero(Type::I8));
        let ascii = [self.f.zext(byte, Type::I32), self.successor(index, false)];
        let decoded = self.replaced_when(is_longer, &ascii, |this| {
            this.runtime("decodeRune", &[first, length, index])
        });
        rune.into_iter()
            .for_each(|rune| self.declare(rune, &decoded[..1]));
        decoded[1]
    }

    fn walk_map(
        &mut self,
        source: &'static Loop,
        map: &'static Expression,
        variables: [Option<LocalId>; 2],
        top: Block,
    ) {
        let (pointer, ty) = (
            self.evaluate(map)[0],
            self.unit.program.checker.runtime_type("mapIterator"),
        );
        let iterator = self.new_object(ty, true);
        let arguments = [self.descriptor(map.ty), pointer, self.managed(iterator)];
        self.runtime("mapStart", &arguments);
        self.continue_in(top);
        // These point to the key and the element.
        let entry = self.runtime("mapNext", &arguments[2..]);
        let goes_on = self
            .f
            .icmp(IntPredicate::Ne, entry[0], self.f.zero(Type::MANAGED));
        self.leave_unless(goes_on, source);
        for (local, address) in variables.into_iter().zip(entry) {
            local
                .into_iter()
                .for_each(|it| self.declare_loaded(it, address));
        }
        self.round(source);
    }
}
