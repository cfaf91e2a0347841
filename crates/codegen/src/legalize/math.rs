//! The intrinsics that are functions of C's math library.

use lindworm_ir::{Intrinsic, Type};

use lindworm_target::System;

use super::float::is_short;
use crate::emitter::Terms;
use crate::{Emitter, Target, Term};

/// A function's names for `float`, `double`, `long double` and `fp128`.
type Names = [&'static str; 4];

macro_rules! names {
    ($stem:literal) => {
        [
            concat!($stem, "f"),
            $stem,
            concat!($stem, "l"),
            concat!($stem, "f128"),
        ]
    };
}

pub(super) const REMAINDER: Names = names!("fmod");
pub(super) const SCALE: Names = names!("ldexp");

/// The function that takes the same arguments as an intrinsic and gives its result.
fn same_function(intrinsic: Intrinsic) -> Option<Names> {
    use Intrinsic::*;
    Some(match intrinsic {
        Sqrt => names!("sqrt"),
        Fma => names!("fma"),
        Floor => names!("floor"),
        Ceil => names!("ceil"),
        Trunc => names!("trunc"),
        Round => names!("round"),
        RoundEven => names!("roundeven"),
        Rint => names!("rint"),
        NearbyInt => names!("nearbyint"),
        Pow => names!("pow"),
        Exp => names!("exp"),
        Exp2 => names!("exp2"),
        Exp10 => names!("exp10"),
        Log => names!("log"),
        Log2 => names!("log2"),
        Log10 => names!("log10"),
        Sin => names!("sin"),
        Cos => names!("cos"),
        Tan => names!("tan"),
        Asin => names!("asin"),
        Acos => names!("acos"),
        Atan => names!("atan"),
        Atan2 => names!("atan2"),
        Sinh => names!("sinh"),
        Cosh => names!("cosh"),
        Tanh => names!("tanh"),
        _ => return None,
    })
}

impl<T: Target> Emitter<'_, T> {
    /// Calls the function for the first argument's format. The result has the type `ty`.
    pub(super) fn call_math(&mut self, names: Names, arguments: &[Term], ty: Type) -> Term {
        let arguments: Terms = arguments.iter().map(|&term| self.promoted(term)).collect();
        let formats = [Type::FLOAT, Type::DOUBLE, T::LONG_DOUBLE, Type::FP128];
        let format = formats.iter().position(|&format| format == arguments[0].ty);
        let mut name = names[format.expect("a floating-point argument")];
        match (self.system, arguments[0].ty, name) {
            // Their `long double` is a `double`.
            (System::Windows, Type::X86_FP80, _) | (System::Darwin, Type::FP128, _) => {
                self.code.frame.refusal =
                    Some("on this system, a math function on more than a `double`");
            }
            (System::Darwin, _, "exp10") => name = "__exp10",
            (System::Darwin, _, "exp10f") => name = "__exp10f",
            // Only the runtimes of GCC and LLVM have these.
            (System::Windows, _, "__powisf2" | "__powidf2") => {
                let base = self.convert_float(arguments[0], Type::DOUBLE);
                let exponent = self.int_to_float(arguments[1], Type::DOUBLE, true);
                let result = self.call_runtime("pow", &[base, exponent], Type::DOUBLE);
                return self.convert_float(result, ty);
            }
            // Microsoft's library has these only in its headers.
            (System::Windows, _, "ldexpf" | "frexpf") => {
                let wide = [self.convert_float(arguments[0], Type::DOUBLE), arguments[1]];
                let result = self.call_runtime(&name[..name.len() - 1], &wide, Type::DOUBLE);
                return self.convert_float(result, ty);
            }
            _ => {}
        }
        if !is_short(ty) {
            return self.call_runtime(name, &arguments, ty);
        }
        let result = self.call_runtime(name, &arguments, Type::FLOAT);
        self.convert_float(result, ty)
    }

    /// An intrinsic on scalars, if the math library has it.
    pub(super) fn math(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        use Intrinsic::*;
        Some(match (intrinsic, arguments) {
            (LRound | LlRound | LRint | LlRint, _) => {
                let rounds_away = matches!(intrinsic, LRound | LlRound);
                let names = if rounds_away {
                    names!("llround")
                } else {
                    names!("llrint")
                };
                let rounded = self.call_math(names, arguments, Type::I64);
                self.resize(rounded, ty, true)
            }
            (Powi, &[base, exponent]) => {
                let long = if ty == Type::FP128 {
                    "__powitf2"
                } else {
                    "__powixf2"
                };
                let names = ["__powisf2", "__powidf2", long, long];
                let exponent = self.resize(exponent, Type::I32, true);
                self.call_math(names, &[base, exponent], ty)
            }
            (Ldexp, &[fraction, exponent]) => {
                let exponent = self.saturate_to_int(exponent);
                self.call_math(SCALE, &[fraction, exponent], ty)
            }
            (Frexp | Modf, &[number]) => self.take_apart(intrinsic == Frexp, number, ty),
            (SinCos, _) => {
                let both = [names!("sin"), names!("cos")];
                let both = both.map(|names| self.call_math(names, arguments, arguments[0].ty));
                self.join(ty, &both)
            }
            // A `float` would round the sum before the result is rounded again.
            (Fma, _) if is_short(ty) => {
                let wide = arguments
                    .iter()
                    .map(|&term| self.convert_float(term, Type::FP128));
                let wide: Terms = wide.collect();
                let result = self.call_math(names!("fma"), &wide, Type::FP128);
                self.convert_float(result, ty)
            }
            _ => self.call_math(same_function(intrinsic)?, arguments, ty),
        })
    }

    fn saturate_to_int(&mut self, mut term: Term) -> Term {
        use lindworm_ir::IntPredicate::{Sgt, Slt};
        if self.bits(term.ty) > 32 {
            term = self.prefer(Slt, term, self.int(term.ty, i32::MAX.into()));
            term = self.prefer(Sgt, term, self.int(term.ty, i32::MIN.into()));
        }
        self.resize(term, Type::I32, true)
    }

    /// `frexp` or `modf`, which give their second result through a pointer.
    fn take_apart(&mut self, is_frexp: bool, number: Term, ty: Type) -> Term {
        let second_type = self.module.types.element(ty, 1).expect("two results");
        let (room, promoted) = (self.scratch(16), self.promoted(number));
        let arguments = [promoted, self.pointer(room)];
        let names = if is_frexp {
            names!("frexp")
        } else {
            names!("modf")
        };
        let first = self.call_math(names, &arguments, number.ty);
        let second = if is_frexp {
            let exponent = self.load(Type::I32, room);
            self.resize(exponent, second_type, true)
        } else {
            let whole = self.load(promoted.ty, room);
            self.convert_float(whole, second_type)
        };
        self.join(ty, &[first, second])
    }
}
