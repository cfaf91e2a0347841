//! Attributes and calling conventions.

use lindworm_ir::attributes::{
    ALLOC_KIND_NAMES, Attribute, AttributeKind, AttributePlaces, AttributeShape, CaptureComponents,
    Captures, FLOAT_CLASS_NAMES, IntRange, MemoryEffects,
};
use lindworm_ir::upgrade::legacy_memory;
use lindworm_ir::{Align, AttributeList, AttributeSet, CallingConvention, Result};
use smallvec::SmallVec;

use super::literals::wrapped;
use super::parser::Parser;
use super::skip::find;
use crate::words::{self, meaning};

/// The numbers of the `#N` groups that a function, call or variable names.
pub type Groups = SmallVec<[u32; 2]>;

/// Bounds the cache of attribute sets, whose keys may hold any constant.
const MOST_SPELLINGS: usize = 4096;

fn kind_named(word: &[u8]) -> Option<AttributeKind> {
    AttributeKind::from_name(str::from_utf8(word).ok()?)
}

impl Parser<'_, '_> {
    /// Whether a keyword or string is next, other than the commonest types.
    #[inline(always)]
    fn may_see_attribute(&self) -> bool {
        match self.peek() {
            b'i' => !self.byte(self.at + 1).is_ascii_digit(),
            b'p' => self.byte(self.at + 1) != b't' || self.byte(self.at + 2) != b'r',
            b'v' => self.byte(self.at + 1) != b'o',
            first => first.is_ascii_lowercase() || first == b'"',
        }
    }

    /// Whether one of the words that most often follow a call or a function's header is next.
    #[inline]
    fn sees_statement(&self) -> bool {
        self.sees("store")
            || self.sees("br")
            || self.sees("call")
            || self.sees("ret")
            || self.sees("to")
    }

    #[inline]
    pub fn convention(&mut self) -> Result<CallingConvention> {
        if !self.may_see_attribute() || matches!(self.peek(), b'n' | b'd' | b'z') {
            return Ok(CallingConvention::C);
        }
        let at = self.at;
        let number = match self.peek_word() {
            [b'c', b'c', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
                self.move_to(at + 2);
                Some(self.number()?).filter(|&number| number < 1024)
            }
            b"riscv_vls_cc" => {
                self.word();
                let bits: u32 = if self.peek() == b'(' {
                    self.number_in_parentheses()?
                } else {
                    128
                };
                let position = bits
                    .trailing_zeros()
                    .checked_sub(5)
                    .filter(|_| bits.is_power_of_two());
                position.and_then(|position| words::RISCV_VLS.clone().nth(position as usize))
            }
            _ => self
                .eat_known(|word| meaning(words::CONVENTIONS, word))
                .or(Some(0)),
        };
        number
            .map(CallingConvention)
            .ok_or_else(|| self.error_at(at, "invalid calling convention"))
    }

    /// Parses the number after `align`.
    #[inline(always)]
    pub fn alignment(&mut self) -> Result<Align> {
        let at = self.at;
        let message = "an alignment must be a power of two, up to the limit of 2^32";
        Align::new(self.number()?).ok_or_else(|| self.error_at(at, message))
    }

    /// Parses the attributes of a parameter, an argument or a result.
    #[inline(always)]
    pub fn value_attributes(&mut self, place: AttributePlaces) -> Result<AttributeSet> {
        match self.may_see_attribute() {
            true => self.some_value_attributes(place),
            false => Ok(AttributeSet::EMPTY),
        }
    }

    /// The same few spellings come again and again. The text up to the next value or comma is all
    /// that parsing them looks at, so it is the key to a cache.
    fn some_value_attributes(&mut self, place: AttributePlaces) -> Result<AttributeSet> {
        let (start, text) = (self.at, self.cursor.text);
        // By far the commonest spelling.
        if text[start..].starts_with(b"noundef %") {
            self.at += "noundef ".len();
            let make = || self.module.attributes.set([AttributeKind::NoUndef.into()]);
            return Ok(*self.scratch.no_undef.get_or_insert_with(make));
        }
        let near = &text[..text.len().min(start + 128)];
        let end = find(near, start, |byte| {
            (byte == b'%') | (byte == b'@') | (byte == b',') | (byte == b'\n')
        });
        let key = (&text[start..end.map_or(start, |end| end + 1)], place.bits());
        if let Some(&(set, length)) = self.scratch.sets.get(&key) {
            self.at += length;
            return Ok(set);
        }
        let set = self.new_value_attributes(place)?;
        let length = self.at - start;
        if length < key.0.len() && self.peek() != b'"' && self.scratch.sets.len() < MOST_SPELLINGS {
            self.scratch.sets.insert(key, (set, length));
        }
        Ok(set)
    }

    fn new_value_attributes(&mut self, place: AttributePlaces) -> Result<AttributeSet> {
        self.scratch.attributes.clear();
        while self.may_see_attribute() {
            let attribute = if self.eat_word("nocapture") {
                Attribute::Int(AttributeKind::Captures, 0)
            } else if let Some(attribute) = self.attribute(place, false)? {
                attribute
            } else {
                break;
            };
            self.scratch.attributes.push(attribute);
        }
        Ok(self
            .module
            .attributes
            .set(self.scratch.attributes.drain(..)))
    }

    /// Parses the attributes of a function, call or variable; or, without `groups`, of a group.
    pub fn function_attributes(&mut self, mut groups: Option<&mut Groups>) -> Result<AttributeSet> {
        let mut attributes = Vec::new();
        let mut memory = MemoryEffects::UNKNOWN;
        loop {
            if let (b'#', b'0'..=b'9', Some(groups)) =
                (self.peek(), self.byte(self.at + 1), &mut groups)
            {
                self.at += 1;
                groups.push(self.number()?);
            } else if !self.may_see_attribute() || self.sees_statement() {
                break;
            } else if let Some(effects) =
                self.eat_known(|word| legacy_memory(str::from_utf8(word).ok()?))
            {
                memory = memory.intersection(effects);
            } else if let Some(attribute) =
                self.attribute(AttributePlaces::FUNCTION, groups.is_none())?
            {
                attributes.push(attribute);
            } else {
                break;
            }
        }
        if memory != MemoryEffects::UNKNOWN {
            attributes.push(Attribute::Int(AttributeKind::Memory, memory.0));
        }
        Ok(self.module.attributes.set(attributes))
    }

    /// A set with the groups added. A group that is never defined adds nothing.
    #[inline]
    pub fn with_groups(&self, own: AttributeSet, groups: &[u32]) -> AttributeSet {
        let attributes = &self.module.attributes;
        let groups = groups
            .iter()
            .filter_map(|&number| self.symbols.attribute_groups.get(number));
        groups.fold(own, |all, group| match all {
            AttributeSet::EMPTY => group,
            _ => attributes.with(all, attributes.members(group).iter().cloned()),
        })
    }

    pub fn attribute_list(
        &mut self,
        function: AttributeSet,
        result: AttributeSet,
        mut parameters: &[AttributeSet],
    ) -> AttributeList {
        while let [rest @ .., AttributeSet::EMPTY] = parameters {
            parameters = rest;
        }
        let (attributes, key) = (&self.module.attributes, (function, result, parameters));
        let is_right = |list| {
            (
                attributes.function(list),
                attributes.result(list),
                attributes.parameters(list),
            ) == key
        };
        self.scratch.lists.get(key, is_right, || {
            attributes.list(function, result, parameters)
        })
    }

    /// Parses one attribute, if one is next.
    fn attribute(&mut self, place: AttributePlaces, in_group: bool) -> Result<Option<Attribute>> {
        if self.sees_string() {
            let key = self.string()?;
            let value = if self.eat(b'=') {
                self.string()?
            } else {
                Default::default()
            };
            return Ok(Some(Attribute::string(key, value)));
        }
        let at = self.at;
        let Some(kind) = self.eat_known(kind_named) else {
            return Ok(None);
        };
        // A function's alignment is written among its attributes.
        if !kind.places().contains(place) && kind != AttributeKind::Align {
            return Err(self.error_at(
                at,
                format_args!("the attribute `{}` cannot stand here", kind.name()),
            ));
        }
        Ok(Some(match kind.shape() {
            AttributeShape::Flag => kind.into(),
            AttributeShape::Type => Attribute::Type(kind, self.in_parentheses(Self::ty)?),
            AttributeShape::Int => Attribute::Int(kind, self.payload(kind, in_group)?),
            AttributeShape::Range => Attribute::Range(Box::new(self.in_parentheses(Self::range)?)),
            AttributeShape::Ranges => {
                let mut ranges = Vec::new();
                self.expect(b'(')?;
                self.list(b')', |parser| {
                    parser.expect(b'(')?;
                    let start = parser.signed()?;
                    parser.expect(b',')?;
                    ranges.push((start, parser.signed()?));
                    parser.expect(b')')
                })?;
                Attribute::Initializes(ranges.into())
            }
        }))
    }

    fn payload(&mut self, kind: AttributeKind, in_group: bool) -> Result<u64> {
        use AttributeKind::*;
        let at = self.at;
        match kind {
            Align | AlignStack if in_group => {
                self.expect(b'=')?;
                return Ok(self.alignment()?.bytes());
            }
            Align if self.peek() != b'(' => return Ok(self.alignment()?.bytes()),
            UwTable if self.peek() != b'(' => return Ok(2),
            _ => self.expect(b'(')?,
        }
        let payload = match kind {
            Align | AlignStack => Some(self.alignment()?.bytes()),
            UwTable => self.eat_known(|word| meaning(&[("sync", 1), ("async", 2)], word)),
            AllocSize | VScaleRange => {
                let first: u32 = self.number()?;
                let absent = if kind == AllocSize { u32::MAX } else { first };
                let second = if self.eat(b',') {
                    self.number()?
                } else {
                    absent
                };
                (kind == VScaleRange || first != second)
                    .then_some(u64::from(first) << 32 | u64::from(second))
            }
            AllocKind => {
                let bit = |word: &[u8]| {
                    ALLOC_KIND_NAMES
                        .iter()
                        .position(|name| name.as_bytes() == word)
                };
                self.string()?
                    .split(|&byte| byte == b',')
                    .try_fold(0, |bits, word| Some(bits | 1 << bit(word)?))
            }
            NoFpClass if self.sees_integer() => Some(self.number()?),
            NoFpClass => {
                std::iter::from_fn(|| self.eat_known(|word| meaning(&FLOAT_CLASS_NAMES, word)))
                    .reduce(|a, b| a | b)
            }
            Memory => self.memory_effects().map(|effects| effects.0),
            Captures => self.captures(),
            _ => Some(self.number()?).filter(|&bytes| bytes != 0),
        };
        let payload = payload.ok_or_else(|| {
            self.error_at(at, format_args!("invalid argument for `{}`", kind.name()))
        })?;
        self.expect(b')').map(|()| payload)
    }

    fn memory_effects(&mut self) -> Option<MemoryEffects> {
        let (mut effects, mut has_location) = (MemoryEffects::NONE, false);
        loop {
            let location = self.eat_field();
            let access = self.eat_known(|word| meaning(&words::MEMORY_ACCESSES, word))?;
            effects = match location {
                Some(location) => {
                    effects.with(meaning(&words::MEMORY_LOCATIONS, location)?, access)
                }
                None if has_location => return None,
                None => MemoryEffects::everywhere(access),
            };
            has_location |= location.is_some();
            if !self.eat(b',') {
                return Some(effects);
            }
        }
    }

    fn captures(&mut self) -> Option<u64> {
        // What is said before `ret:`, and after it.
        let mut parts = [None::<CaptureComponents>; 2];
        let mut index = 0;
        loop {
            match self.eat_field() {
                Some(b"ret") if index == 0 => index = 1,
                Some(_) => return None,
                None => {}
            }
            parts[index] = match (parts[index], self.eat_word("none")) {
                (None, true) => Some(CaptureComponents::empty()),
                (Some(earlier), is_none) if is_none || earlier.is_empty() => return None,
                (earlier, _) => {
                    let named = self.eat_known(|word| meaning(&words::CAPTURES, word))?;
                    Some(earlier.map_or(named, |earlier| earlier | named))
                }
            };
            if !self.eat(b',') {
                let other = parts[0].unwrap_or(CaptureComponents::empty());
                return Some(
                    Captures {
                        other,
                        result: parts[1].unwrap_or(other),
                    }
                    .pack(),
                );
            }
        }
    }

    fn range(&mut self) -> Result<IntRange> {
        let at = self.at;
        let bits = self
            .ty()?
            .int_bits()
            .ok_or_else(|| self.error_at(at, "a `range` needs an integer type"))?;
        let bound = |parser: &mut Self| match parser.big_integer()? {
            bound if bound.bits() > bits.into() => {
                Err(parser.error_at(at, "a bound of the `range` is too large for its type"))
            }
            bound => Ok(wrapped(&bound, bits)),
        };
        let lower = bound(self)?;
        self.expect(b',')?;
        let upper = bound(self)?;
        if lower == upper && lower.bits() != 0 {
            return Err(self.error_at(at, "only the empty `range`, from 0 to 0, has equal bounds"));
        }
        Ok(IntRange { bits, lower, upper })
    }
}
