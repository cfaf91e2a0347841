//! What follows from all that lies within a value. Each type is looked at once, however many
//! others share it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, Ty, Types};

/// How deeply structs and arrays may lie within each other. It leaves a `CType` some room.
pub const MAX_NESTING: u32 = 250;

#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// Its bytes, without padding.
    pub least_size: u64,
    pub holds_interface: bool,
    /// Whether it holds a slice, a map or a function.
    holds_incomparable: bool,
    /// Whether it holds a type whose declaration is still being checked.
    holds_undefined: bool,
    nesting: u32,
}

#[derive(Default)]
pub struct Known {
    facts: FxHashMap<Ty, Facts>,
    /// The types whose facts may change with the next definition.
    provisional: Vec<Ty>,
}

impl Known {
    pub fn forget_provisional(&mut self) {
        for ty in self.provisional.drain(..) {
            self.facts.remove(&ty);
        }
    }
}

impl Types {
    /// None if the type nests too deeply, as one that holds itself does.
    pub fn facts(&self, ty: Ty) -> Option<Facts> {
        self.facts_within(ty, MAX_NESTING)
    }

    pub fn is_comparable(&self, ty: Ty) -> bool {
        self.facts(ty).is_none_or(|it| !it.holds_incomparable)
    }

    /// Whether a value of one type has one of another within its own bytes.
    pub fn contains(&self, outer: Ty, inner: Ty) -> bool {
        let (mut pending, mut seen) = (vec![outer], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            match self.kind(ty) {
                _ if !seen.insert(ty) => {}
                Kind::Array(element, _) => pending.push(*element),
                _ => pending.extend(self.members(ty)),
            }
        }
        seen.contains(&inner)
    }

    fn facts_within(&self, ty: Ty, room: u32) -> Option<Facts> {
        if let Some(&facts) = self.facts.borrow().facts.get(&ty) {
            return Some(facts).filter(|it| it.nesting <= room);
        }
        let mut facts = Facts::default();
        let mut add = |part, count: u64| {
            let part = self.facts_within(part, room.checked_sub(1)?)?;
            let size = part.least_size.saturating_mul(count);
            facts.least_size = facts.least_size.saturating_add(size);
            facts.holds_interface |= part.holds_interface;
            facts.holds_incomparable |= part.holds_incomparable;
            facts.holds_undefined |= part.holds_undefined;
            facts.nesting = facts.nesting.max(part.nesting + 1);
            Some(())
        };
        match self.kind(ty) {
            Kind::Array(element, length) => add(*element, *length)?,
            Kind::Struct(fields) => fields.iter().try_for_each(|field| add(field.ty, 1))?,
            Kind::Basic(basic) => facts.least_size = u64::from(basic.bits() / 8),
            Kind::Named(_) => facts.holds_undefined = true,
            kind => {
                facts.least_size = 8;
                facts.holds_interface = matches!(kind, Kind::Interface(_));
                facts.holds_incomparable =
                    matches!(kind, Kind::Slice(_) | Kind::Map(..) | Kind::Function(_));
            }
        }
        let mut known = self.facts.borrow_mut();
        known.facts.insert(ty, facts);
        known
            .provisional
            .extend(facts.holds_undefined.then_some(ty));
        Some(facts)
    }
}
