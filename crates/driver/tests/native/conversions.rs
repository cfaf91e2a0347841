//! Constrained conversions and comparisons raise just the exceptions that IEEE 754 names.

use std::fmt::Write;

use lindworm_target::Architecture::{self, AArch64, X86_64};

use crate::build::{BackEnd, Workshop, assert_same_lines};

const STRICT: &str = r#"metadata !"fpexcept.strict""#;
const DYNAMIC: &str = r#"metadata !"round.dynamic""#;

/// Each format with the bits of its significand.
const FORMATS: [(&str, u32); 4] = [
    ("float", 24),
    ("double", 53),
    ("fp128", 113),
    ("x86_fp80", 64),
];

#[derive(Default)]
struct Program {
    body: String,
    expected: String,
    count: usize,
}

impl Program {
    /// Runs `setup`, which makes `%x`, and then `operation` with no exception pending.
    fn case(&mut self, setup: &str, operation: &str, is_invalid: bool, is_inexact: bool) {
        let number = self.count;
        let code = format!("{setup}\ncall i32 @feclearexcept(i32 63)\n{operation}\n");
        let code = code.replace('%', &format!("%case{number}."));
        writeln!(self.body, "{code}call void @report(i32 {number})").unwrap();
        writeln!(
            self.expected,
            "{number} {} {}",
            u8::from(is_invalid),
            u8::from(is_inexact)
        )
        .unwrap();
        self.count += 1;
    }

    fn truncations(&mut self, format: &str, precision: u32, bits: u32) {
        let wide = |number: &str| format!("%x = sitofp i256 {number} to {format}");
        let power = |exponent: u32, sign: i32, more: i32| {
            format!(
                "%power = shl i256 {sign}, {exponent}\n%n = add i256 %power, {more}\n{}",
                wide("%n")
            )
        };
        for (sign, top) in [("s", bits - 1), ("u", bits)] {
            let convert = format!(
                "call i{bits} @llvm.experimental.constrained.fpto{sign}i({format} %x, {STRICT})"
            );
            self.case(&power(top, 1, 0), &convert, true, false);
            self.case(&power(top - 1, 1, 0), &convert, false, false);
            self.case(&power(top, -1, 0), &convert, sign == "u", false);
            self.case(
                &power(top, -1, -1),
                &convert,
                sign == "u" || top < precision,
                false,
            );
            self.case(&wide("-1"), &convert, sign == "u", false);
            self.case(&wide("3"), &convert, false, false);
            let nan = format!("%x = fdiv {format} zeroinitializer, zeroinitializer");
            self.case(&nan, &convert, true, false);
        }
    }

    fn roundings(&mut self, format: &str, precision: u32) {
        for number in [
            0,
            1,
            (1 << 53) + 1,
            1 << 63,
            (1 << 63) + (1 << 40),
            u64::MAX,
        ] {
            let digits = 64_u32.saturating_sub(number.leading_zeros() + number.trailing_zeros());
            let convert = format!(
                "call {format} @llvm.experimental.constrained.uitofp(i64 {number}, {DYNAMIC}, {STRICT})"
            );
            self.case("", &convert, false, digits > precision);
        }
    }

    fn comparisons(&mut self, format: &str) {
        let nan = format!("%x = fdiv {format} zeroinitializer, zeroinitializer");
        for (name, predicate) in [("fcmp", "olt"), ("fcmp", "one"), ("fcmps", "oeq")] {
            let compare = format!(
                "call i1 @llvm.experimental.constrained.{name}({format} %x, {format} %x, metadata !\"{predicate}\", {STRICT})"
            );
            self.case(&nan, &compare, name == "fcmps", false);
        }
    }
}

fn check(target: Architecture, formats: &[(&str, u32)]) {
    let mut program = Program::default();
    for &(format, precision) in formats {
        for bits in [8, 32, 33, 64, 128] {
            program.truncations(format, precision, bits);
        }
        program.roundings(format, precision);
        program.comparisons(format);
    }
    // "Invalid" is the lowest bit on both targets.
    let text = format!(
        r#"@line = constant [10 x i8] c"%d %d %d\0A\00"
        declare i32 @printf(ptr, ...)
        declare i32 @feclearexcept(i32)
        declare i32 @fetestexcept(i32)
        define void @report(i32 %case) {{
          %invalid = call i32 @fetestexcept(i32 1)
          %others = call i32 @fetestexcept(i32 62)
          %any = call i32 @llvm.umin(i32 %others, i32 1)
          call i32 (ptr, ...) @printf(ptr @line, i32 %case, i32 %invalid, i32 %any)
          ret void
        }}
        define i32 @main() strictfp {{
          {}
          ret i32 0
        }}"#,
        program.body
    );
    let mut workshop = Workshop::new(target);
    let object = workshop.compile(&text, BackEnd::Optimizing);
    assert_same_lines(&workshop.run(&[&object], &[]), &program.expected, target);
}

#[test]
fn exceptions_are_exact() {
    check(X86_64, &FORMATS);
}

#[test]
#[ignore = "needs qemu-user and g++-aarch64-linux-gnu"]
fn exceptions_are_exact_on_aarch64() {
    check(AArch64, &FORMATS[..3]);
}
