//! How names, strings and types are spelled, in printed IR and in messages.

use std::fmt::{self, Display, Formatter, Write};

use rustc_hash::FxHashMap;

use crate::{Type, TypeKind, Types};

/// Bytes in double quotes, with `\XX` for all but plain ASCII.
pub fn quoted(text: &[u8]) -> impl Display {
    fmt::from_fn(move |out| {
        out.write_char('"')?;
        for &byte in text {
            match byte {
                b'\\' => out.write_str("\\\\")?,
                b' '..=b'~' if byte != b'"' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_char('"')
    })
}

/// A name as it follows `%`, `@` or `$`: in quotes unless it is a plain word.
pub fn name(text: &[u8]) -> impl Display {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._".contains(byte);
    let is_word = text.iter().all(is_plain) && !text.first().is_none_or(u8::is_ascii_digit);
    fmt::from_fn(move |out| match str::from_utf8(text) {
        Ok(word) if is_word => out.write_str(word),
        _ => quoted(text).fmt(out),
    })
}

/// A type as text. See [`Types::display`].
#[derive(Clone, Copy)]
pub struct TypeSpelling<'a> {
    types: &'a Types,
    ty: Type,
    numbers: Option<&'a FxHashMap<Type, usize>>,
}

impl Types {
    /// A type as the text format writes it.
    pub fn display(&self, ty: Type) -> TypeSpelling<'_> {
        TypeSpelling {
            types: self,
            ty,
            numbers: None,
        }
    }
}

impl<'a> TypeSpelling<'a> {
    /// Spells each of these nameless structs as `%` and its number.
    pub fn numbering(self, numbers: &'a FxHashMap<Type, usize>) -> Self {
        Self {
            numbers: Some(numbers),
            ..self
        }
    }

    fn of(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    fn list(self, out: &mut Formatter<'_>, items: &[Type]) -> fmt::Result {
        for (index, &item) in items.iter().enumerate() {
            out.write_str(if index == 0 { "" } else { ", " })?;
            self.of(item).fmt(out)?;
        }
        Ok(())
    }

    /// A struct's fields in their braces, even if it has a name.
    pub fn fields(self) -> impl Display {
        fmt::from_fn(move |out| {
            let Some(shape) = self.types.as_struct(self.ty).filter(|it| !it.opaque) else {
                return out.write_str("opaque");
            };
            let gap = if shape.fields.is_empty() { "" } else { " " };
            let (open, close) = if shape.packed {
                ("<{", "}>")
            } else {
                ("{", "}")
            };
            write!(out, "{open}{gap}")?;
            self.list(out, shape.fields)?;
            write!(out, "{gap}{close}")
        })
    }
}

impl Display for TypeSpelling<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.types.kind(self.ty) {
            TypeKind::Vector(vector) => {
                let scale = if vector.scalable { "vscale x " } else { "" };
                write!(
                    out,
                    "<{scale}{} x {}>",
                    vector.lanes,
                    self.of(vector.element)
                )
            }
            TypeKind::Array(element, length) => write!(out, "[{length} x {}]", self.of(element)),
            TypeKind::Struct(shape) => match shape.name {
                None => self.fields().fmt(out),
                Some([]) => match self.numbers.and_then(|numbers| numbers.get(&self.ty)) {
                    Some(number) => write!(out, "%{number}"),
                    None => out.write_str("%\"\""),
                },
                Some(own) => write!(out, "%{}", name(own)),
            },
            TypeKind::Function(function) => {
                write!(out, "{} (", self.of(function.result))?;
                self.list(out, &function.parameters)?;
                out.write_str(match (function.variadic, function.parameters.is_empty()) {
                    (true, true) => "...)",
                    (true, false) => ", ...)",
                    (false, _) => ")",
                })
            }
            TypeKind::Target(target) => {
                write!(out, "target({}", quoted(&target.name))?;
                for &parameter in &target.types {
                    write!(out, ", {}", self.of(parameter))?;
                }
                for integer in &target.integers {
                    write!(out, ", {integer}")?;
                }
                out.write_char(')')
            }
            _ => write!(out, "{:?}", self.ty),
        }
    }
}
