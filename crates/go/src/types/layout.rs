//! How values lie in memory, and what else follows from all that lies within one. The layout is
//! that of Go's own compiler. Each type is looked at once, however many others share it.

use rustc_hash::FxHashSet;

use super::{Basic, Kind, Ty, Types};
use crate::source::leak;

/// How deeply structs and arrays may lie within each other.
pub const MAX_NESTING: u32 = 250;

#[derive(Clone, Default)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
    /// The bytes up to the end of its last pointer.
    pub pointer_bytes: u64,
    pub pointer_count: u64,
    /// Of each field or member.
    pub offsets: Vec<u64>,
    /// Whether it holds a slice, a map or a function.
    pub is_incomparable: bool,
    pub holds_interface: bool,
    /// Whether equal values have equal bytes, and the other way round.
    pub is_plain: bool,
    /// Whether it holds a type parameter, so that the sizes mean nothing.
    pub is_variable: bool,
    nesting: u32,
}

impl Layout {
    fn of_words(words: u64, pointer_count: u64) -> Self {
        Self {
            size: 8 * words,
            align: 8,
            pointer_bytes: 8 * pointer_count,
            pointer_count,
            ..Self::default()
        }
    }

    /// Adds a number of values at its end.
    fn append(&mut self, part: &Self, count: u64) {
        let offset = self
            .size
            .checked_next_multiple_of(part.align)
            .unwrap_or(u64::MAX);
        self.is_plain &= count == 0 || part.is_plain && offset == self.size;
        self.size = offset.saturating_add(part.size.saturating_mul(count));
        if part.pointer_count > 0 && count > 0 {
            self.pointer_bytes = self.size - (part.size - part.pointer_bytes);
            self.pointer_count = self
                .pointer_count
                .saturating_add(part.pointer_count.saturating_mul(count));
        }
        self.offsets.push(offset);
        self.align = self.align.max(part.align);
        self.is_incomparable |= part.is_incomparable;
        self.holds_interface |= part.holds_interface;
        self.is_variable |= part.is_variable;
        self.nesting = self.nesting.max(part.nesting + 1);
    }
}

impl Types {
    /// None if the type nests too deeply, as one that holds itself does, or is not yet known.
    pub fn try_layout(&self, ty: Ty) -> Option<&'static Layout> {
        self.layout_within(ty, MAX_NESTING)
    }

    /// The layout of a type that has been checked.
    pub fn layout(&self, ty: Ty) -> &'static Layout {
        let known = self.entry(ty).layout;
        known
            .or_else(|| self.layout_within(ty, u32::MAX))
            .expect("the checker has completed the type")
    }

    pub fn size(&self, ty: Ty) -> u64 {
        self.layout(ty).size
    }

    /// Where a struct's field or an array's element lies.
    pub fn offset_of(&self, ty: Ty, index: u64) -> u64 {
        match *self.kind(ty) {
            Kind::Array(element, _) => index * self.size(element),
            _ => self.layout(ty).offsets[index as usize],
        }
    }

    /// A literal's value for such a field is dropped.
    pub fn is_blank_field(&self, ty: Ty, index: u64) -> bool {
        matches!(self.kind(ty), Kind::Struct(fields) if fields[index as usize].name.text == "_")
    }

    /// The type that an array repeats, however deeply, or any other type itself.
    pub fn innermost_element(&self, mut ty: Ty) -> Ty {
        while let Kind::Array(element, _) = *self.kind(ty) {
            ty = element;
        }
        ty
    }

    pub fn has_pointers(&self, ty: Ty) -> bool {
        self.layout(ty).pointer_count > 0
    }

    /// Whether a value is one pointer, which an interface holds as it is.
    pub fn is_pointer_shaped(&self, ty: Ty) -> bool {
        let layout = self.layout(ty);
        layout.size == 8 && layout.pointer_count == 1
    }

    pub fn is_comparable(&self, ty: Ty) -> bool {
        self.try_layout(ty).is_none_or(|it| !it.is_incomparable)
    }

    /// Whether a value of a named type has one of the same definition within its own bytes.
    pub fn holds_itself(&self, outer: Ty) -> bool {
        let (mut pending, mut seen) = (vec![outer], FxHashSet::default());
        while let Some(ty) = pending.pop().filter(|_| seen.len() < 1 << 16) {
            let is_first = seen.insert(ty);
            match *self.kind(ty) {
                _ if !is_first && ty == outer => return true,
                _ if !is_first => {}
                Kind::Array(element, _) => pending.push(element),
                _ => pending.extend(self.members(ty)),
            }
        }
        !pending.is_empty()
    }

    /// Visits the offset of each pointer in a value that starts at some offset.
    pub fn for_each_pointer(&self, ty: Ty, start: u64, visit: &mut impl FnMut(u64)) {
        let layout = self.layout(ty);
        match *self.kind(ty) {
            _ if layout.pointer_count == 0 => {}
            Kind::Array(element, length) => {
                (0..length).for_each(|it| {
                    self.for_each_pointer(element, start + it * (layout.size / length), visit)
                });
            }
            Kind::Struct(_) | Kind::Tuple(_) => {
                for (member, offset) in self.members(ty).zip(&layout.offsets) {
                    self.for_each_pointer(member, start + offset, visit);
                }
            }
            _ => (0..layout.pointer_count).for_each(|word| visit(start + 8 * word)),
        }
    }

    fn layout_within(&self, ty: Ty, room: u32) -> Option<&'static Layout> {
        if let Some(layout) = self.entry(ty).layout {
            return Some(layout).filter(|it| it.nesting <= room);
        }
        let part = |ty| self.layout_within(ty, room.checked_sub(1)?);
        let mut whole = Layout {
            align: 1,
            is_plain: true,
            ..Layout::default()
        };
        let layout = match self.kind(ty) {
            Kind::Named(..) => return None,
            Kind::Basic(Basic::String) => Layout::of_words(2, 1),
            Kind::Basic(Basic::UnsafePointer) | Kind::Pointer(_) | Kind::Channel(..) => Layout {
                is_plain: true,
                ..Layout::of_words(1, 1)
            },
            Kind::Basic(basic) => {
                let size = u64::from(basic.bits() / 8);
                let align = if basic.is_complex() { size / 2 } else { size }.max(1);
                Layout {
                    size,
                    align,
                    is_plain: basic.is_integer() || basic.is_bool(),
                    ..whole
                }
            }
            Kind::Slice(_) => Layout {
                is_incomparable: true,
                ..Layout::of_words(3, 1)
            },
            Kind::Map(..) | Kind::Function(_) => Layout {
                is_incomparable: true,
                ..Layout::of_words(1, 1)
            },
            // The first word is a pointer too: the library reads it as one.
            Kind::Interface(_) => Layout {
                holds_interface: true,
                ..Layout::of_words(2, 2)
            },
            Kind::Parameter(_) => {
                let is_strict =
                    |it| part(it).is_some_and(|it| !it.is_incomparable && !it.holds_interface);
                let is_comparable = self.bounds(ty)?.is_comparable || self.all(ty, is_strict);
                Layout {
                    is_variable: true,
                    is_incomparable: !is_comparable,
                    ..Layout::of_words(1, 0)
                }
            }
            &Kind::Array(element, length) => {
                whole.append(part(element)?, length);
                whole
            }
            kind @ (Kind::Struct(_) | Kind::Tuple(_)) => {
                for member in self.members(ty) {
                    whole.append(part(member)?, 1);
                }
                let end = whole.size;
                if let Kind::Struct(fields) = kind {
                    whole.is_plain &= fields
                        .iter()
                        .all(|it| it.name.text != "_" || self.size(it.ty) == 0);
                    // The address of an empty last field must not be that of the next object.
                    whole.size =
                        end.saturating_add((end > 0 && whole.offsets.last() == Some(&end)).into());
                }
                whole.size = whole
                    .size
                    .checked_next_multiple_of(whole.align)
                    .unwrap_or(u64::MAX);
                whole.is_plain &= whole.size == end;
                whole
            }
        };
        let layout = leak(Layout {
            is_plain: layout.is_plain && !layout.is_incomparable,
            ..layout
        });
        self.entries.borrow_mut()[ty.0 as usize].layout = Some(layout);
        Some(layout)
    }
}
