//! The functions of the library and the runtime that are a few instructions each.

use lindworm::{Ordering, RmwOperation, Type, Value};
use smallvec::smallvec;

use super::Parts;
use super::data::{CONSTANTS, Spot};
use super::function::Lowerer;

impl Lowerer<'_, '_> {
    pub fn intrinsic(&mut self, name: &str, arguments: &[Value]) -> Option<Parts> {
        match name.rsplit_once('.')? {
            ("runtime", name) => self.runtime_intrinsic(name, arguments),
            ("math", name) => self
                .float_intrinsic(name, arguments)
                .map(|it| smallvec![it]),
            ("math/bits" | "internal/runtime/sys", name) => self.bit_intrinsic(name, arguments),
            ("sync/atomic", name) => self.atomic(name, arguments),
            ("internal/abi", "NoEscape") => Some(arguments.into()),
            ("crypto/internal/constanttime", "boolToUint8") => {
                Some(smallvec![self.f.zext(arguments[0], Type::I8)])
            }
            _ => None,
        }
    }

    fn runtime_intrinsic(&mut self, name: &str, arguments: &[Value]) -> Option<Parts> {
        match (name, arguments) {
            ("context", []) => return Some(smallvec![self.f.parameter(0)]),
            ("tables", []) => {
                return Some(smallvec![self.unit.data.managed(
                    &self.f,
                    Spot {
                        region: CONSTANTS,
                        offset: 0
                    }
                )]);
            }
            ("loadAnew", &[address]) => return Some(smallvec![self.load_anew(address)]),
            ("KeepAlive", &[_, data]) => self.keep_alive(data),
            ("moveBytes", &[to, from, size]) => self.move_bytes(to, from, size),
            ("clearBytes", &[address, size]) => self.clear_bytes(address, size),
            _ => return None,
        }
        Some(Parts::new())
    }

    /// A pointer that the optimizer does not take for the one that was last stored there.
    pub fn load_anew(&mut self, address: Value) -> Value {
        let pointer = self.f.load(Type::MANAGED, address);
        self.f.set_volatile(pointer);
        pointer
    }

    fn float_intrinsic(&mut self, name: &str, arguments: &[Value]) -> Option<Value> {
        let name = match name {
            "Float32bits" => return Some(self.f.bitcast(arguments[0], Type::I32)),
            "Float64bits" => return Some(self.f.bitcast(arguments[0], Type::I64)),
            "Float32frombits" => return Some(self.f.bitcast(arguments[0], Type::FLOAT)),
            "Float64frombits" => return Some(self.f.bitcast(arguments[0], Type::DOUBLE)),
            "Abs" => "llvm.fabs",
            "Sqrt" | "sqrt" => "llvm.sqrt",
            "Floor" | "archFloor" => "llvm.floor",
            "Ceil" | "archCeil" => "llvm.ceil",
            "Trunc" | "archTrunc" => "llvm.trunc",
            "Copysign" => "llvm.copysign",
            _ => return None,
        };
        Some(self.f.intrinsic(name, &[Type::DOUBLE], arguments))
    }

    fn bit_intrinsic(&mut self, name: &str, arguments: &[Value]) -> Option<Parts> {
        let (&value, no) = (arguments.first()?, self.f.bool(false));
        let ty = self.f.type_of(value);
        let count = match name.trim_end_matches(char::is_numeric) {
            "TrailingZeros" => self.f.intrinsic("llvm.cttz", &[ty], &[value, no]),
            "LeadingZeros" => self.f.intrinsic("llvm.ctlz", &[ty], &[value, no]),
            "OnesCount" => self.f.intrinsic("llvm.ctpop", &[ty], &[value]),
            "Len" => {
                let zeros = self.f.intrinsic("llvm.ctlz", &[ty], &[value, no]);
                self.f.sub(self.f.int(ty, ty.int_bits()?.into()), zeros)
            }
            "ReverseBytes" | "Bswap" => {
                return Some(smallvec![self.f.intrinsic("llvm.bswap", &[ty], &[value])]);
            }
            "RotateLeft" => {
                let count = self.resize_integer(arguments[1], true, ty);
                return Some(smallvec![self.f.intrinsic(
                    "llvm.fshl",
                    &[ty],
                    &[value, value, count]
                )]);
            }
            operation @ ("Mul" | "Add" | "Sub") if ty == Type::I64 => {
                return Some(self.double_word(operation, arguments));
            }
            _ => return None,
        };
        Some(smallvec![self.resize_integer(count, false, Type::I64)])
    }

    /// A product gives its high word first. A sum or difference gives its carry last.
    fn double_word(&mut self, operation: &str, arguments: &[Value]) -> Parts {
        let wide = Type::int(128);
        let operands = Vec::from_iter(arguments.iter().map(|&it| self.f.zext(it, wide)));
        let whole = operands.into_iter().reduce(|left, right| match operation {
            "Mul" => self.f.mul(left, right),
            "Add" => self.f.add(left, right),
            _ => self.f.sub(left, right),
        });
        let whole = whole.expect("there are operands");
        let high = self.f.lshr(whole, self.f.int(wide, 64));
        let [high, low] = [high, whole].map(|it| self.f.trunc(it, Type::I64));
        if operation == "Mul" {
            smallvec![high, low]
        } else {
            smallvec![low, self.f.and(high, self.word(1))]
        }
    }

    /// One thread runs Go, but memory may be shared with another process.
    fn atomic(&mut self, name: &str, arguments: &[Value]) -> Option<Parts> {
        const ORDER: Ordering = Ordering::SequentiallyConsistent;
        let kinds = [
            ("Int32", Type::I32),
            ("Uint32", Type::I32),
            ("Int64", Type::I64),
            ("Uint64", Type::I64),
            ("Uintptr", Type::I64),
            ("Pointer", Type::MANAGED),
        ];
        let (verb, ty) = kinds
            .into_iter()
            .find_map(|(suffix, ty)| Some((name.strip_suffix(suffix)?, ty)))?;
        let operation = match verb {
            "Load" | "Store" | "CompareAndSwap" | "Swap" => RmwOperation::Xchg,
            "Add" => RmwOperation::Add,
            "And" => RmwOperation::And,
            "Or" => RmwOperation::Or,
            _ => return None,
        };
        self.check_not_nil(arguments[0]);
        Some(smallvec![match (verb, arguments) {
            ("Store", &[address, value]) => {
                self.f.atomic_store(value, address, ORDER);
                return Some(Parts::new());
            }
            (_, &[address, expected, new]) => {
                let outcome = self.f.cmpxchg(address, expected, new, ORDER, ORDER);
                self.f.extract_value(outcome, &[1])
            }
            (_, &[address, value]) => {
                let old = self.f.atomic_rmw(operation, address, value, ORDER);
                if verb == "Add" {
                    self.f.add(old, value)
                } else {
                    old
                }
            }
            _ => self.f.atomic_load(ty, arguments[0], ORDER),
        }])
    }
}
