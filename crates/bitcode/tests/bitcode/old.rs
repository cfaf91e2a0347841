//! What clang 14 wrote.

use crate::{OLD_C, OLD_CXX, disassemble};

#[track_caller]
fn assert_holds(bytes: &[u8], parts: &[&str]) {
    let text = disassemble(bytes);
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
fn pointers_lose_their_types() {
    assert_holds(
        OLD_C,
        &[
            "{ ptr @ring, ptr null }",
            "sret(%struct.triple)",
            "byval(%struct.triple)",
            "elementtype(i32)",
            "-i128:128-",
        ],
    );
    assert_holds(
        OLD_CXX,
        &["personality ptr @__gxx_personality_v0", "memory(none)"],
    );
}

#[test]
fn retired_expressions_become_instructions() {
    assert_holds(
        OLD_C,
        &[
            "= icmp ne ptr @weak_symbol, null",
            "= zext i1 %constexpr to i32",
            "= mul nsw i64 ptrtoint (ptr @numbers to i64), 3",
        ],
    );
}

#[test]
fn the_labels_of_asm_goto_become_constraints() {
    assert_holds(OLD_C, &["callbr void asm sideeffect \"\", \"r,!i,"]);
}

#[test]
fn debug_intrinsics_become_records() {
    assert_holds(OLD_C, &["#dbg_declare(ptr %", "name: \"long\", size: 64"]);
    assert_holds(OLD_CXX, &["#dbg_value(!DIArgList(i32 %"]);
    assert!(!disassemble(OLD_CXX).contains("llvm.dbg.value"));
}
