//! The built-in functions.

use lindworm::{Type, Value};
use smallvec::smallvec;

use super::Parts;
use super::function::Lowerer;
use crate::constant::Constant;
use crate::tree::{Builtin, Expression};
use crate::types::{Basic, Kind, Ty};

impl Lowerer<'_, '_> {
    pub fn builtin(
        &mut self,
        call: &'static Expression,
        builtin: Builtin,
        arguments: &'static [Expression],
    ) -> Parts {
        use Builtin::*;
        match builtin {
            Make => return self.make(call, arguments),
            Append => return self.append(&arguments[0], &arguments[1..]),
            Delete => return self.delete(&arguments[0], &arguments[1]),
            Sizeof | Alignof | Offsetof => {
                return smallvec![self.word(arguments[0].measure(builtin, self.types))];
            }
            Add | Slice | String => return self.address_with_count(call.ty, builtin, arguments),
            _ => {}
        }
        let values = Vec::from_iter(arguments.iter().map(|it| self.value(it)));
        let first = arguments.first().map_or(Ty::VOID, |it| it.ty);
        match builtin {
            AppendAll => return self.append_all(call.ty, &values[0], &values[1]),
            Copy => return smallvec![self.copy(first, &values[0], &values[1])],
            Len | Cap => return smallvec![self.length(builtin, first, &values[0])],
            Real | SliceData | StringData => return smallvec![values[0][0]],
            Imag => return smallvec![values[0][1]],
            Complex => return smallvec![values[0][0], values[1][0]],
            Extract => return self.extract(first, &values[0], call.ty),
            Min | Max => {
                return values[1..].iter().fold(values[0].clone(), |best, next| {
                    self.extreme(builtin, call.ty, &best, next)
                });
            }
            CheckNil | Publish => {
                if builtin == CheckNil && self.types.is_interface(first) {
                    self.check_not_nil(values[0][0]);
                }
                return self.own(first, values[0].clone());
            }
            Clear => self.clear(first, &values[0]),
            Close => _ = self.runtime("closeChannel", &values[0]),
            Panic => _ = self.runtime("gopanic", &values[0]),
            Send => {
                let pointer = self.lend(arguments[1].ty, &values[1]);
                self.runtime("send", &[values[0][0], pointer]);
            }
            Print | Println => self.print_all(builtin == Println, arguments, &values),
            _ => unreachable!("the checker leaves no other"),
        }
        Parts::new()
    }

    fn make(&mut self, call: &'static Expression, sizes: &'static [Expression]) -> Parts {
        let Kind::Slice(_) = self.types.kind(call.ty) else {
            let size = sizes
                .first()
                .map_or(self.word(0), |it| self.index(it).value);
            return match *self.types.kind(call.ty) {
                Kind::Channel(_, element) => {
                    let layout = self.layout_of(element);
                    self.runtime("makeChannel", &[layout, size])
                }
                _ => self.make_map(call.ty, size),
            };
        };
        self.make_slice(call, sizes)
    }

    fn length(&mut self, builtin: Builtin, ty: Ty, value: &[Value]) -> Value {
        match (self.types.kind(ty), builtin) {
            _ if let Some((_, length)) = self.types.array_behind(ty) => self.word(length),
            (Kind::Map(..), _) => self.runtime("mapLength", value)[0],
            (Kind::Channel(..), Builtin::Len) => self.runtime("channelLength", value)[0],
            (Kind::Channel(..), _) => self.runtime("channelCapacity", value)[0],
            (_, Builtin::Len) => value[1],
            _ => value[2],
        }
    }

    fn clear(&mut self, ty: Ty, value: &[Value]) {
        if let Kind::Map(..) = self.types.kind(ty) {
            let arguments = [self.descriptor(ty), value[0]];
            self.runtime("mapClear", &arguments);
        } else {
            let size = self.bytes_in(ty, value[1]);
            self.clear_bytes(value[0], size);
        }
    }

    /// `unsafe`'s functions of a pointer and a number.
    fn address_with_count(
        &mut self,
        ty: Ty,
        builtin: Builtin,
        arguments: &'static [Expression],
    ) -> Parts {
        let (pointer, count) = (self.scalar(&arguments[0]), self.index(&arguments[1]).value);
        if builtin == Builtin::Add {
            return smallvec![self.f.gep(Type::I8, pointer, &[count])];
        }
        let (size, is_slice) = (
            self.word(self.types.size(self.types.element(ty))),
            builtin == Builtin::Slice,
        );
        self.runtime(
            "checkExtent",
            &[pointer, count, size, self.f.bool(is_slice)],
        );
        [pointer, count]
            .into_iter()
            .chain(is_slice.then_some(count))
            .collect()
    }

    fn print_all(&mut self, is_line: bool, arguments: &[Expression], values: &[Parts]) {
        let put = |this: &mut Self, text| {
            let text = this.constant(&Constant::text(text), Ty::STRING);
            this.print(Ty::STRING, &text);
        };
        for (index, (argument, value)) in arguments.iter().zip(values).enumerate() {
            if is_line && index > 0 {
                put(self, " ");
            }
            self.print(argument.ty, value);
        }
        if is_line {
            put(self, "\n");
        }
        self.runtime("flushPrinted", &[]);
    }

    fn print(&mut self, ty: Ty, value: &[Value]) {
        match *self.types.kind(ty) {
            Kind::Basic(Basic::Bool) => self.runtime("printBool", value),
            Kind::Basic(Basic::String) => self.runtime("printString", value),
            Kind::Basic(basic) if basic.is_integer() => {
                let wide = self.resize_integer(value[0], !basic.is_unsigned(), Type::I64);
                self.runtime(
                    if basic.is_unsigned() {
                        "printUnsigned"
                    } else {
                        "printSigned"
                    },
                    &[wide],
                )
            }
            Kind::Basic(basic) if basic.is_numeric() => {
                let mut arguments =
                    Vec::from_iter(value.iter().map(|&it| self.resize_float(it, Type::DOUBLE)));
                arguments.push(self.word(u64::from(basic.bits()) / value.len() as u64));
                self.runtime(
                    if basic.is_float() {
                        "printFloat"
                    } else {
                        "printComplex"
                    },
                    &arguments,
                )
            }
            Kind::Slice(_) => self.runtime("printSlice", value),
            Kind::Interface(_) => self.runtime("printInterface", value),
            _ => self.runtime("printPointer", value),
        };
    }
}
