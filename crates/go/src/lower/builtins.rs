//! The built-in functions.

use lindworm::{Type, Value};
use smallvec::smallvec;

use super::Parts;
use super::function::Lowerer;
use crate::tree::{Builtin, Expression};
use crate::types::{Basic, Kind, Ty};

impl<'p> Lowerer<'_, 'p> {
    pub fn builtin(&mut self, builtin: Builtin, arguments: &'p [Expression], ty: Ty) -> Parts {
        let values = Vec::from_iter(arguments.iter().map(|it| self.value(it)));
        let is_map = |ty| matches!(self.types.kind(ty), Kind::Map(..));
        match builtin {
            Builtin::Append => self.append(ty, &values[0], &values[1..]),
            Builtin::AppendAll => self.append_all(ty, &values[0], &values[1]),
            Builtin::Copy => smallvec![self.copy(arguments[0].ty, &values[0], &values[1])],
            Builtin::Len if is_map(arguments[0].ty) => smallvec![self.map_length(values[0][0])],
            Builtin::Real => smallvec![values[0][0]],
            Builtin::Len | Builtin::Imag => smallvec![values[0][1]],
            Builtin::Cap => smallvec![values[0][2]],
            Builtin::Complex => smallvec![values[0][0], values[1][0]],
            Builtin::CheckNil => {
                self.check_not_nil(values[0][0]);
                values[0].clone()
            }
            Builtin::Delete => {
                self.map_call("mapDelete", arguments[0].ty, values[0][0], &values[1])
            }
            Builtin::Make if is_map(ty) => self.runtime("makeMap", &[]),
            Builtin::Make => self.make_slice(ty, values[0][0], values[values.len() - 1][0]),
            Builtin::Panic => self.runtime("start", &values[0]),
            Builtin::Recover => match self.claim {
                Some(claim) => self.runtime("stop", &[claim]),
                None => self.zero(ty),
            },
            Builtin::Print | Builtin::Println => {
                let mark = self.runtime("mark", &[])[0];
                for (index, (argument, value)) in arguments.iter().zip(&values).enumerate() {
                    if builtin == Builtin::Println && index > 0 {
                        self.put(" ");
                    }
                    self.print(argument.ty, value);
                }
                if builtin == Builtin::Println {
                    self.put("\n");
                }
                self.runtime("flush", &[self.word(2), mark]);
                Parts::new()
            }
            Builtin::Close | Builtin::New => unreachable!("the checker leaves none"),
        }
    }

    fn put(&mut self, text: &str) {
        let arguments = [
            self.unit.string(&mut self.f, text.as_bytes()),
            self.word(text.len() as u64),
        ];
        self.runtime("put", &arguments);
    }

    fn print(&mut self, ty: Ty, value: &[Value]) {
        match *self.types.kind(ty) {
            Kind::Basic(Basic::Bool) => self.runtime("printBool", value),
            Kind::Basic(Basic::String) => self.runtime("put", value),
            Kind::Basic(basic) if basic.is_integer() => {
                let wide = self.resize_integer(value[0], !basic.is_unsigned(), Type::I64);
                self.runtime("printInteger", &[wide, self.f.bool(!basic.is_unsigned())])
            }
            Kind::Basic(basic) if basic.is_numeric() => {
                let wide =
                    Parts::from_iter(value.iter().map(|&it| self.resize_float(it, Type::DOUBLE)));
                self.runtime(
                    if basic.is_float() {
                        "printFloat"
                    } else {
                        "printComplex"
                    },
                    &wide,
                )
            }
            Kind::Slice(_) => self.runtime("printSlice", value),
            Kind::Interface(_) => self.runtime("printInterface", value),
            _ => self.runtime("printPointer", value),
        };
    }
}
