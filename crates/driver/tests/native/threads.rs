//! The number of threads changes neither the output nor which error is reported.

use lindworm_target::Architecture;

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
