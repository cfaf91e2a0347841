//! `for` statements.

use lindworm::{Block, Flags, IntPredicate, Type, Value, Variable};

use super::function::Lowerer;
use crate::runtime::map::KEY_OFFSET;
use crate::tree::{Expression, Header, LocalId, Loop};
use crate::types::{Basic, Kind, Ty};

impl<'p> Lowerer<'_, 'p> {
    pub fn repeat(&mut self, source: &'p Loop) {
        let (top, next, exit) = (
            self.f.block(),
            self.label(source.next),
            self.label(source.exit),
        );
        match &source.header {
            Header::While(condition, post) => {
                self.continue_in(top);
                if let Some(condition) = condition {
                    let body = self.f.block();
                    self.set_position(condition.position);
                    self.branch(condition, body, exit);
                    self.f.switch_to(body);
                }
                self.statements(&source.body);
                self.continue_in(next);
                self.statements(post);
            }
            Header::Range(subject, variables) => {
                let (index, following) = self.start_round(subject, *variables, [top, next, exit]);
                self.statements(&source.body);
                self.continue_in(next);
                let following = following.unwrap_or_else(|| self.successor(index));
                self.f.set(index, following);
            }
        }
        self.jump(top);
        self.f.switch_to(exit);
    }

    fn successor(&mut self, index: Variable) -> Value {
        let current = self.f.get(index);
        let following = self.f.add(current, self.word(1));
        self.f
            .set_flags(following, Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP);
        following
    }

    /// Leaves the loop, or declares a round's variables. Gives the index, and a string's next one.
    fn start_round(
        &mut self,
        subject: &'p Expression,
        [key, value]: [Option<LocalId>; 2],
        [top, next, exit]: [Block; 3],
    ) -> (Variable, Option<Value>) {
        let (whole, ty) = (self.evaluate(subject), subject.ty);
        let (element, first, length) = match *self.types.kind(ty) {
            Kind::Basic(Basic::Int) => (Ty::VOID, whole[0], whole[0]),
            Kind::Map(_, element) => (element, whole[0], self.map_extent(whole[0])),
            Kind::Array(element, length) => (element, self.spill(ty, &whole), self.word(length)),
            _ => self.elements(ty, &whole),
        };
        let (variable, body) = (self.f.variable(self.word(0)), self.f.block());
        self.continue_in(top);
        let index = self.f.get(variable);
        let goes_on = self.f.icmp(IntPredicate::Slt, index, length);
        self.f.cond_br(goes_on, body, exit);
        self.f.switch_to(body);
        if let Kind::Map(..) = self.types.kind(ty) {
            self.map_round(ty, first, index, [key, value], next);
            return (variable, None);
        }
        key.into_iter().for_each(|key| self.declare(key, &[index]));
        if self.types.is(ty, Basic::is_string) {
            let address = self.element(element, first, index);
            let byte = self.f.load(Type::I8, address);
            let is_longer = self.f.icmp(IntPredicate::Slt, byte, self.f.zero(Type::I8));
            let ascii = [self.f.zext(byte, Type::I32), self.successor(variable)];
            let decoded = self.replaced_when(is_longer, &ascii, |this| {
                this.runtime("decodeRune", &[first, length, index])
            });
            value
                .into_iter()
                .for_each(|value| self.declare(value, &decoded[..1]));
            return (variable, Some(decoded[1]));
        }
        if let Some(value) = value {
            if self.types.pointee(ty).is_some() {
                self.check_not_nil(first);
            }
            let address = self.element(element, first, index);
            let loaded = self.load(element, address);
            self.declare(value, &loaded);
        }
        (variable, None)
    }

    /// An entry that is not in use starts with a zero, and its round is skipped.
    fn map_round(
        &mut self,
        ty: Ty,
        map: Value,
        index: Value,
        variables: [Option<LocalId>; 2],
        next: Block,
    ) {
        let entry = self.unit.map_entry(ty);
        let (address, used) = (self.map_entry_at(&entry, map, index), self.f.block());
        let hash = self.f.load(Type::I32, address);
        let is_free = self.f.icmp(IntPredicate::Eq, hash, self.f.zero(Type::I32));
        self.f.cond_br(is_free, next, used);
        self.f.switch_to(used);
        for (variable, offset) in variables
            .into_iter()
            .zip([KEY_OFFSET as u64, entry.value_offset])
        {
            if let Some(variable) = variable {
                let address = self.offset(address, offset);
                let loaded = self.load(self.type_of(variable), address);
                self.declare(variable, &loaded);
            }
        }
    }
}
