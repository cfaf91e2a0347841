//! The number of threads changes neither the output nor which error is reported.

use std::num::NonZeroUsize;

use lindworm_driver::{Job, Level, Options, Timings};
use lindworm_target::{Architecture, Target};

use crate::build::{BackEnd, object};

/// Functions that each add types, constants and declarations of their own to the module.
fn functions(count: usize, body: impl Fn(usize) -> String) -> String {
    let function = |number| {
        let bits = number + 65;
        format!(
            "define i{bits} @f{number}(i{bits} %x, ptr %p) {{
               store [{bits} x i8] zeroinitializer, ptr %p
               %y = call i{bits} @llvm.ctpop.i{bits}(i{bits} %x)
               %z = udiv i{bits} %y, 123456789012345678{number}
               {}
               ret i{bits} %z
             }}\n",
            body(number)
        )
    };
    (0..count).map(function).collect()
}

#[test]
fn the_object_is_the_same() {
    let text = functions(200, |_| String::new());
    let [one, two, many] = [1, 2, 8]
        .map(|threads| object(&text, Architecture::X86_64, BackEnd::Fast, threads).unwrap());
    assert!(one == two && one == many);
}

#[test]
fn the_first_error_in_the_input_is_reported() {
    let fault = |number| {
        if number >= 95 {
            "call void asm unwind \"nop\", \"\"()"
        } else {
            ""
        }
        .to_owned()
    };
    let text = functions(200, fault);
    for threads in [1, 2, 8] {
        let error = object(&text, Architecture::X86_64, BackEnd::Fast, threads).unwrap_err();
        assert_eq!(error.function(), Some("f95"));
    }
}

/// Functions that call each other, in cycles too, and that the optimizer inlines and vectorizes.
fn web_of_calls(count: usize) -> String {
    let function = |number: usize| {
        let linkage = if number.is_multiple_of(3) {
            ""
        } else {
            "internal"
        };
        let (near, far) = (number / 2, (number * 7 + 3) % count);
        let work = match number % 4 {
            0 => format!("call i64 @f{far}(ptr %p, i64 %i)"),
            1 => format!("call i64 @f{near}(ptr %p, i64 3)"),
            _ => format!("xor i64 %x, 1234567890{number}"),
        };
        format!(
            "define {linkage} i64 @f{number}(ptr %p, i64 %n) {{
             entry:
               %slot = alloca i64
               br label %loop
             loop:
               %i = phi i64 [0, %entry], [%next, %loop]
               %at = getelementptr i64, ptr %p, i64 %i
               %x = load i64, ptr %at
               %y = {work}
               store i64 %y, ptr %slot
               %z = load i64, ptr %slot
               store i64 %z, ptr %at
               %next = add nuw i64 %i, 1
               %more = icmp ult i64 %next, %n
               br i1 %more, label %loop, label %done
             done:
               ret i64 %y
             }}\n"
        )
    };
    (0..count).map(function).collect()
}

#[test]
fn the_optimizer_gives_the_same_object_and_remarks() {
    let text = web_of_calls(300);
    for architecture in [Architecture::X86_64, Architecture::AArch64] {
        let [one, two, many] = [1, 2, 8].map(|threads| {
            let options = Options {
                target: Some(Target::linux(architecture)),
                level: Level::O2,
                wants_remarks: true,
                threads: NonZeroUsize::new(threads),
                ..Options::default()
            };
            let timings = Timings::default();
            let mut job = Job::open(text.as_bytes(), options, &timings).unwrap();
            (
                lindworm_elf::write(job.compile().unwrap()).unwrap(),
                job.remarks.to_string(),
            )
        });
        assert!(one.1.contains("inlined @f") && one.1.contains("vectorized a loop"));
        assert!(one == two && one == many);
    }
}
