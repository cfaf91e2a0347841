//! The `target datalayout` string: its syntax and the rules that it sets.

use std::sync::{Arc, LazyLock};

use crate::{Error, Result, Sort, Type};

/// The alignments, in bytes, of the scalars or vectors of one width.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    bits: u32,
    pub abi: u64,
    pub preferred: u64,
}

#[derive(Clone, Copy, Debug)]
struct PointerRule {
    address_space: u32,
    rule: Rule,
    index_bits: u32,
}

#[derive(Clone, Debug)]
struct Rules {
    text: String,
    big_endian: bool,
    /// By rising width.
    integers: Vec<Rule>,
    floats: Vec<Rule>,
    vectors: Vec<Rule>,
    aggregate: Rule,
    /// Address space 0 comes first.
    pointers: Vec<PointerRule>,
    /// Whether `ptr`, and `i8` to `i64`, take just their own bytes, with 8 for `ptr`.
    has_plain_words: bool,

    program_space: u32,
    alloca_space: u32,
    global_space: u32,
}

/// The sizes and alignments that a target gives to scalars. Cheap to clone.
#[derive(Clone, Debug)]
pub struct DataLayout(Arc<Rules>);

impl Default for DataLayout {
    /// LLVM's rules for a module that states none.
    fn default() -> Self {
        static DEFAULT: LazyLock<Arc<Rules>> = LazyLock::new(|| Arc::new(Rules::unstated()));
        Self(DEFAULT.clone())
    }
}

impl DataLayout {
    /// Reads a data layout string.
    pub fn parse(text: &str) -> Result<Self> {
        let mut rules = Rules::unstated();
        rules.text = text.to_owned();
        for item in text.split('-').filter(|_| !text.is_empty()) {
            let invalid = || Error::new(format!("invalid item `{item}` in the data layout"));
            rules.apply(item).ok_or_else(invalid)?;
        }
        let is_unpadded = |rule: &Rule| rule.bits > 64 || 8 * rule.abi <= rule.bits.into();
        let pointer = rules.pointers[0].rule;
        rules.has_plain_words = pointer.bits == 64
            && rules
                .integers
                .iter()
                .filter(|it| it.bits >= 8)
                .chain([&pointer])
                .all(is_unpadded);
        Ok(Self(Arc::new(rules)))
    }

    /// The size of one of the commonest types, found without a search. Others answer `None`.
    #[inline]
    pub(crate) fn word_size(&self, ty: Type) -> Option<u64> {
        let bits = if ty == Type::PTR { 64 } else { ty.int_bits()? };
        (matches!(bits, 8 | 16 | 32 | 64) && self.0.has_plain_words).then_some((bits / 8).into())
    }

    /// The string as it was given.
    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// Whether the most significant byte comes first.
    pub fn is_big_endian(&self) -> bool {
        self.0.big_endian
    }

    /// The width of a pointer.
    #[inline]
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).rule.bits
    }

    /// The width in which `getelementptr` computes offsets.
    pub fn index_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).index_bits
    }

    /// The address space of functions.
    pub fn program_address_space(&self) -> u32 {
        self.0.program_space
    }

    /// The address space of the stack.
    pub fn alloca_address_space(&self) -> u32 {
        self.0.alloca_space
    }

    /// The address space of global variables that the compiler creates.
    pub fn global_address_space(&self) -> u32 {
        self.0.global_space
    }

    #[inline]
    fn pointer(&self, address_space: u32) -> &PointerRule {
        let pointers = &self.0.pointers;
        let stated = pointers.iter().find(|p| p.address_space == address_space);
        stated.unwrap_or(&pointers[0])
    }

    /// The width of a scalar type, and its rule.
    #[inline(always)]
    pub(crate) fn scalar_rule(&self, ty: Type) -> Option<(u32, Rule)> {
        if let Some(bits) = ty.int_bits() {
            let integers = &self.0.integers;
            let wide_enough = integers.iter().find(|rule| rule.bits >= bits);
            Some((bits, *wide_enough.or(integers.last())?))
        } else if let Some(address_space) = ty.address_space() {
            let rule = self.pointer(address_space).rule;
            Some((rule.bits, rule))
        } else {
            let bits = ty.float_bits()?;
            Some((bits, stated_or_natural(&self.0.floats, bits.into())))
        }
    }

    pub(crate) fn vector_rule(&self, bits: u64) -> Rule {
        stated_or_natural(&self.0.vectors, bits)
    }

    pub(crate) fn aggregate_rule(&self) -> Rule {
        self.0.aggregate
    }
}

fn stated_or_natural(rules: &[Rule], bits: u64) -> Rule {
    let stated = rules.iter().find(|rule| u64::from(rule.bits) == bits);
    let natural = bits.div_ceil(8).next_power_of_two();
    stated.copied().unwrap_or(rule(0, natural, natural))
}

const fn rule(bits: u32, abi: u64, preferred: u64) -> Rule {
    Rule {
        bits,
        abi,
        preferred,
    }
}

/// A decimal number of at most 24 bits.
fn number(text: &str) -> Option<u32> {
    let value = text.parse().ok().filter(|_| !text.starts_with('+'))?;
    (value < 1 << 24).then_some(value)
}

fn width(text: &str) -> Option<u32> {
    number(text).filter(|&bits| bits != 0)
}

/// An alignment written in bits, as bytes.
fn alignment(text: &str) -> Option<u64> {
    let bits = number(text).filter(|&bits| bits < 1 << 16)?;
    (bits % 8 == 0 && bits.is_power_of_two()).then_some(u64::from(bits / 8))
}

/// The `abi[:preferred]` of an item.
fn alignments(bits: u32, fields: &[&str]) -> Option<Rule> {
    let (abi, preferred) = match fields {
        [abi] => (alignment(abi)?, alignment(abi)?),
        [abi, preferred] => (alignment(abi)?, alignment(preferred)?),
        _ => return None,
    };
    (preferred >= abi).then_some(rule(bits, abi, preferred))
}

fn set_rule(rules: &mut Vec<Rule>, new: Rule) {
    rules.retain(|rule| rule.bits != new.bits);
    rules.insert(rules.partition_point(|rule| rule.bits < new.bits), new);
}

impl Rules {
    fn unstated() -> Self {
        Self {
            text: String::new(),
            big_endian: false,
            integers: vec![
                rule(8, 1, 1),
                rule(16, 2, 2),
                rule(32, 4, 4),
                rule(64, 4, 8),
            ],
            floats: Vec::new(),
            vectors: Vec::new(),
            aggregate: rule(0, 1, 8),
            pointers: vec![PointerRule {
                address_space: 0,
                rule: rule(64, 8, 8),
                index_bits: 64,
            }],
            has_plain_words: true,

            program_space: 0,
            alloca_space: 0,
            global_space: 0,
        }
    }

    /// Applies one item, such as `i64:64`, unless it is malformed.
    fn apply(&mut self, item: &str) -> Option<()> {
        if let Some(spaces) = item.strip_prefix("ni:") {
            return spaces
                .split(':')
                .try_for_each(|space| width(space).map(drop));
        }
        let (letter, rest) = item.split_at_checked(1)?;
        let fields: Vec<&str> = rest.split(':').collect();
        match (letter, &fields[..]) {
            ("e" | "E", [""]) => self.big_endian = letter == "E",
            ("i", [bits, fields @ ..]) => {
                let rule = alignments(width(bits)?, fields)?;
                (rule.bits != 8 || rule.abi == 1).then(|| set_rule(&mut self.integers, rule))?;
            }
            ("f", [bits, rest @ ..]) => set_rule(&mut self.floats, alignments(width(bits)?, rest)?),
            ("v", [bits, rest @ ..]) => {
                set_rule(&mut self.vectors, alignments(width(bits)?, rest)?);
            }
            ("a", ["" | "0", "0"]) => self.aggregate = rule(0, 1, 1),
            ("a", ["" | "0", "0", preferred]) => self.aggregate = rule(0, 1, alignment(preferred)?),
            ("a", ["" | "0", fields @ ..]) => self.aggregate = alignments(0, fields)?,
            ("p", [space, bits, fields @ ..]) => self.apply_pointer(space, bits, fields)?,
            ("P", [space]) => self.program_space = number(space)?,
            ("A", [space]) => self.alloca_space = number(space)?,
            ("G", [space]) => self.global_space = number(space)?,
            ("n", widths) => widths.iter().try_for_each(|bits| width(bits).map(drop))?,
            ("S", [bits]) => drop(alignment(bits)?),
            ("F", [rest]) => drop(alignment(rest.strip_prefix(['i', 'n'])?)?),
            ("m", ["", "e" | "l" | "o" | "m" | "x" | "w" | "a"]) | ("s", _) => {}
            _ => return None,
        }
        Some(())
    }

    fn apply_pointer(&mut self, space: &str, bits: &str, fields: &[&str]) -> Option<()> {
        let digits = space.trim_start_matches(['u', 'e']);
        let address_space = if digits.is_empty() {
            0
        } else {
            number(digits)?
        };
        let bits = width(bits)?;
        let (fields, index_bits) = match fields {
            [_, _, index] => (&fields[..2], width(index).filter(|&index| index <= bits)?),
            _ => (fields, bits),
        };
        if digits != space && address_space == 0 {
            return None;
        }
        self.pointers.retain(|p| p.address_space != address_space);
        self.pointers.push(PointerRule {
            address_space,
            rule: alignments(bits, fields)?,
            index_bits,
        });
        self.pointers.order_by_key(|pointer| pointer.address_space);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unstated_address_spaces_follow_the_first() {
        let layout = DataLayout::parse("e-p:32:32-p7:160:256:256:32-ni:7").unwrap();
        assert_eq!(layout.pointer_bits(3), 32);
        assert_eq!((layout.pointer_bits(7), layout.index_bits(7)), (160, 32));
    }

    #[test]
    fn malformed_items_are_named() {
        for text in ["e-", "i8:16", "i32:24", "p:64", "i64:64:32", "ni:0", "q"] {
            let message = DataLayout::parse(text).unwrap_err().to_string();
            assert!(message.contains("data layout"), "{text}: {message}");
        }
    }
}
