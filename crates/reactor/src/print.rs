//! Printing from a routine, through the C library's `dprintf`, so that it works in objects too.

use std::panic::Location;

use lindworm_frontend::{CSignature, CType, IntPredicate, Type, Value};

use crate::emitter::{Context, Emitter};
use crate::layout::{Class, Layout, Shape};
use crate::{Data, Recorder, Typed};

const STANDARD_OUTPUT: i32 = 1;
const STANDARD_ERROR: i32 = 2;

/// What a routine can print: any [`Val`](crate::Val), [`Var`](crate::Var) or constant.
pub trait Printable {
    #[doc(hidden)]
    #[track_caller]
    fn record_copy(&self, context: &Context) -> (&'static Layout, Value);
}

impl<V: Typed + Copy> Printable for V {
    fn record_copy(&self, context: &Context) -> (&'static Layout, Value) {
        (V::Type::LAYOUT, (*self).record(context))
    }
}

/// Printing, when the routine runs. Nothing is buffered.
impl<R> Recorder<'_, R> {
    /// Writes to standard output. In the format, `{0}` is the first value, `{}` is the next, and
    /// `{{` and `}}` are braces. A float gets enough digits to be read back exactly.
    #[track_caller]
    pub fn print(self, format: &str, values: &[&dyn Printable]) {
        self.write(STANDARD_OUTPUT, "", format, values);
    }

    /// Writes a line to standard error, after the file and line of this call.
    #[track_caller]
    pub fn log(self, format: &str, values: &[&dyn Printable]) {
        let caller = Location::caller();
        let place = format!("{}:{}: ", caller.file(), caller.line());
        self.write(STANDARD_ERROR, &place, &format!("{format}\n"), values);
    }

    #[track_caller]
    fn write(self, file: i32, prefix: &str, format: &str, values: &[&dyn Printable]) {
        let mut recorded = Vec::new();
        for value in values {
            recorded.push(value.record_copy(self.context));
        }
        let f = &mut *self.context.emit();
        let mut message = Message {
            f,
            format: String::new(),
            arguments: Vec::new(),
        };
        prefix
            .chars()
            .for_each(|character| message.character(character));
        match message.expand(format, &recorded) {
            Ok(()) => message.send(file),
            Err(reason) => f.fail("print", &reason),
        }
    }
}

/// [Logs](Recorder::log) values with their source text: `watch!(f, x, y + 1)`.
#[macro_export]
macro_rules! watch {
    ($recorder:expr, $($value:expr),+ $(,)?) => {{
        let names = [$(::core::stringify!($value)),+];
        let items = names.map(|name| name.replace('{', "{{").replace('}', "}}") + " = {}");
        $recorder.log(&items.join(", "), &[$(&$value),+])
    }};
}

/// A call of `dprintf` in the making.
struct Message<'a> {
    f: &'a mut Emitter,
    format: String,
    arguments: Vec<(CType, Value)>,
}

impl Message<'_> {
    fn expand(&mut self, format: &str, values: &[(&Layout, Value)]) -> Result<(), String> {
        let (mut characters, mut unnumbered) = (format.chars(), 0..);
        while let Some(character) = characters.next() {
            let rest = characters.as_str();
            match character {
                '{' | '}' if rest.starts_with(character) => {
                    characters.next();
                    self.character(character);
                }
                '}' => return Err("a `}` in the format closes nothing".into()),
                '{' => {
                    let (name, rest) = (rest.split_once('}')).ok_or("a `{` is never closed")?;
                    let index = match name {
                        "" => unnumbered.next(),
                        _ => name.parse().ok(),
                    };
                    let missing = || format!("`{{{name}}}` is none of the {} values", values.len());
                    let &(layout, value) =
                        index.and_then(|it| values.get(it)).ok_or_else(missing)?;
                    self.value(layout, value);
                    characters = rest.chars();
                }
                _ => self.character(character),
            }
        }
        Ok(())
    }

    fn character(&mut self, character: char) {
        match character {
            '%' => self.format.push_str("%%"),
            '\0' => self.argument("%c", CType::I32, self.f.literal(0)),
            _ => self.format.push(character),
        }
    }

    fn argument(&mut self, conversion: &str, ty: CType, value: Value) {
        self.format.push_str(conversion);
        self.arguments.push((ty, value));
    }

    fn value(&mut self, layout: &Layout, value: Value) {
        match layout.shape {
            Shape::Scalar(Class::Bool) => self.either(value, "true", "false"),
            Shape::Scalar(Class::Pointer) => self.argument("%p", CType::PTR, value),
            Shape::Scalar(Class::Half | Class::Float) => {
                let double = self.f.convert(value, layout, f64::LAYOUT);
                let conversion = if layout.size == 8 { "%.17g" } else { "%.9g" };
                self.argument(conversion, CType::DOUBLE, double);
            }
            Shape::Scalar(_) if layout.size == 16 => self.wide_integer(layout, value),
            Shape::Scalar(_) => {
                let word = self.f.convert(value, layout, i64::LAYOUT);
                self.argument(layout.choose("%lld", "%llu", ""), CType::I64, word);
            }
            Shape::Struct(_) => self.parts(layout, value, ['{', '}']),
            _ => self.parts(layout, value, ['[', ']']),
        }
    }

    fn parts(&mut self, layout: &Layout, whole: Value, [open, close]: [char; 2]) {
        self.format.push(open);
        for (index, (_, part)) in (0_u32..).zip(layout.parts()) {
            self.format.push_str(if index > 0 { ", " } else { "" });
            let value = match (&layout.shape, self.f.literal(index)) {
                (Shape::Vector(..), lane) => self.f.extract_element(whole, lane),
                _ => self.f.extract_value(whole, &[index]),
            };
            self.value(part, value);
        }
        self.format.push(close);
    }

    fn either(&mut self, condition: Value, if_true: &str, if_false: &str) {
        let (if_true, if_false) = (self.f.c_string(if_true), self.f.c_string(if_false));
        let text = self.f.select(condition, if_true, if_false);
        self.argument("%s", CType::PTR, text);
    }

    /// C cannot print 128 bits, so they go as three groups of digits. With a precision of zero, a
    /// group that is zero prints nothing.
    fn wide_integer(&mut self, layout: &Layout, mut value: Value) {
        const DIGITS: u32 = 18;
        if layout.is(Class::Signed) {
            let (zero, no) = (self.f.literal(0_i128), self.f.bool(false));
            let is_negative = self.f.icmp(IntPredicate::Slt, value, zero);
            self.either(is_negative, "-", "");
            value = self.f.apply("llvm.abs", &[value, no]);
        }
        let base = self.f.literal(10_u128.pow(DIGITS));
        for position in (0..3).rev() {
            let f = &mut *self.f;
            let unit = f.literal(10_u128.pow(DIGITS * position));
            let (full, least) = (f.literal(DIGITS), f.literal(u32::from(position == 0)));
            let units = f.udiv(value, unit);
            let follows_digits = f.icmp(IntPredicate::Uge, units, base);
            let precision = f.select(follows_digits, full, least);
            let group = f.urem(units, base);
            let group = f.trunc(group, Type::I64);
            self.argument("%.*", CType::I32, precision);
            self.argument("llu", CType::U64, group);
        }
    }

    fn send(self, file: i32) {
        let (types, values): (Vec<_>, Vec<_>) = self.arguments.into_iter().unzip();
        let signature = CSignature::new(CType::I32, &[CType::I32, CType::PTR]);
        let dprintf = self
            .f
            .declare_c("dprintf", &signature.clone().variadic(&[]));
        let named = [self.f.literal(file), self.f.c_string(self.format)];
        let arguments = [&named, &values[..]].concat();
        (self.f).call_c(&signature.variadic(&types), dprintf, &arguments);
    }
}
