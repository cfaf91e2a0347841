//! Functions and frames that are larger than an instruction's offset can span.

use std::fmt::Write;

use lindworm_target::Architecture;

use crate::build::{OURS, Workshop, assert_same_lines};

const PRELUDE: &str = r#"
@line = private constant [5 x i8] c"%ld\0A\00"
@cell = global i64 0, align 8
declare i32 @printf(ptr, ...)
"#;

/// A bit test, a comparison, a jump table, a pooled constant and a loop, all across `stores` stores
/// of 28 bytes each.
fn long_function(stores: u64) -> (String, String) {
    let mut filler = String::new();
    for number in 0..stores {
        let value = 0x1234_5678_9abc_0001 + number;
        writeln!(filler, "store volatile i64 {value}, ptr @cell").unwrap();
    }
    let text = format!(
        "{PRELUDE}define i32 @main() {{
         entry:
           br label %top
         top:
           %round = phi i64 [ 0, %entry ], [ %next, %end ]
           %pooled = mul <2 x i64> <i64 1000, i64 77777>, <i64 1, i64 2>
           %lane = extractelement <2 x i64> %pooled, i64 %round
           %is.odd = trunc i64 %round to i1
           br i1 %is.odd, label %end, label %even
         even:
           %is.two = icmp eq i64 %round, 2
           br i1 %is.two, label %end, label %table
         table:
           switch i64 %round, label %long [ i64 3, label %a  i64 4, label %b  i64 5, label %c  i64 6, label %d  i64 7, label %a ]
         long:
           {filler} br label %end
         a: br label %end
         b: br label %end
         c: br label %end
         d: br label %end
         end:
           %way = phi i64 [ 1, %top ], [ 2, %even ], [ %lane, %long ], [ 4, %a ], [ 5, %b ], [ 6, %c ], [ 7, %d ]
           call i32 (ptr, ...) @printf(ptr @line, i64 %way)
           %next = add i64 %round, 1
           %more = icmp ult i64 %next, 7
           br i1 %more, label %top, label %exit
         exit:
           ret i32 0
         }}"
    );
    (text, "1000\n1\n2\n1\n5\n1\n7\n".into())
}

/// Both ends of a frame, a stack argument and a dynamic alloca, around a call.
fn large_frame(bytes: u64, dynamic: &str, attributes: &str) -> (String, String) {
    let text = format!(
        "{PRELUDE}define i64 @large([8 x i64], i64 %count, i64 %last) {attributes} {{
           %first = alloca i64
           %room = alloca [{bytes} x i8]
           %grown = alloca i64, i64 {dynamic}
           %far = getelementptr i8, ptr %room, i64 {}
           store volatile i64 1, ptr %first
           store volatile i64 20, ptr %room, align 1
           store volatile i64 300, ptr %far, align 1
           store volatile i64 %last, ptr %grown
           call i32 (ptr, ...) @printf(ptr @line, i64 %count)
           %a = load volatile i64, ptr %first
           %b = load volatile i64, ptr %room, align 1
           %c = load volatile i64, ptr %far, align 1
           %d = load volatile i64, ptr %grown
           %ab = add i64 %a, %b
           %cd = add i64 %c, %d
           %sum = add i64 %ab, %cd
           ret i64 %sum
         }}
         define i32 @main() {{
           %sum = call i64 @large([8 x i64] zeroinitializer, i64 2000, i64 4000)
           call i32 (ptr, ...) @printf(ptr @line, i64 %sum)
           ret i32 0
         }}",
        bytes - 9
    );
    (text, "2000\n4321\n".into())
}

fn check(target: Architecture) {
    let probes = r#""probe-stack"="inline-asm""#;
    let programs = [
        long_function(1500),
        long_function(45_000),
        large_frame(300, "1", ""),
        large_frame(5000, "%count", probes),
        large_frame(70_001, "1", probes),
        large_frame(5_000_003, "1", ""),
        large_frame(5_000_003, "%count", ""),
    ];
    for (number, (text, expected)) in programs.iter().enumerate() {
        let mut workshop = Workshop::new(target);
        for back_end in OURS {
            let object = workshop.compile(text, back_end);
            assert_same_lines(&workshop.run(&[&object], &[]), expected, (number, back_end));
        }
    }
}

#[test]
fn long_functions_and_large_frames_run() {
    check(Architecture::X86_64);
}

#[test]
#[ignore = "needs qemu-user and g++-aarch64-linux-gnu"]
fn they_also_run_on_aarch64() {
    check(Architecture::AArch64);
}
