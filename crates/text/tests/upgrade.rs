//! Older IR is read as LLVM 22 would write it.

use lindworm_text::{open, print, read};

#[track_caller]
fn upgraded(text: &str, wanted: &[&str]) -> String {
    let printed = print(&read(text.as_bytes()).unwrap());
    for line in wanted {
        assert!(printed.contains(line), "no `{line}` in:\n{printed}");
    }
    read(printed.as_bytes()).unwrap();
    printed
}

#[test]
fn clang_14_output_is_upgraded() {
    let wanted = [
        "call void @llvm.memcpy.p0.p0.i64(ptr",
        "call void @llvm.lifetime.start.p0(ptr %4)",
        "#dbg_declare(ptr %4, ",
        "ptrtoint (ptr @.str to i64)",
        "sret(%struct.big) align 8 captures(none)",
        "!{i32 8, !\"PIC Level\", i32 2}",
    ];
    let printed = upgraded(include_str!("inputs/clang14.ll"), &wanted);
    assert!(!printed.contains("@llvm.dbg.") && !printed.contains('*'));
}

#[test]
fn old_attributes_become_memory_effects() {
    let text = "declare void @f(i8 addrspace(2)* readonly nocapture) argmemonly readonly";
    upgraded(
        text,
        &[
            "(ptr addrspace(2) readonly captures(none))",
            "{ memory(argmem: read) }",
        ],
    );
}

#[test]
fn old_intrinsics_take_their_new_arguments() {
    let text = "declare i8 @llvm.ctlz.i8(i8)
        declare void @llvm.memset.p0i8.i32(i8*, i8, i32, i32, i1)
        declare void @llvm.lifetime.end.p0(i64, ptr)
        define i32 @f(i8 %x, i8* %p, <2 x i32> %v) {
          call void @llvm.lifetime.end.p0(i64 1, ptr %p)
          %n = call i8 @llvm.ctlz.i8(i8 %x)
          call void @llvm.memset.p0i8.i32(i8* %p, i8 %n, i32 8, i32 4, i1 false)
          %sum = call i32 @llvm.experimental.vector.reduce.add.v2i32(<2 x i32> %v)
          ret i32 %sum
        }";
    let wanted = [
        "{\n  %n = call i8 @llvm.ctlz.i8(i8 %x, i1 false)",
        "call void @llvm.memset.p0.i32(ptr align 4 %p, i8 %n, i32 8, i1 false)",
        "call i32 @llvm.vector.reduce.add.v2i32(",
        "declare i8 @llvm.ctlz.i8(i8, i1 immarg)",
    ];
    upgraded(text, &wanted);
}

#[test]
fn a_declaration_that_was_never_valid_is_an_error_once_it_is_called() {
    let declaration = "declare void @llvm.memcpy.p0i8(i8*)";
    assert!(read(declaration.as_bytes()).is_ok());
    let call = "define void @f() { call void @llvm.memcpy.p0i8(i8* null)  ret void }";
    let error = read(format!("{declaration} {call}").as_bytes())
        .err()
        .unwrap();
    assert!(error.message().contains("wrong signature"), "{error}");
}

#[test]
fn outdated_or_invalid_debug_information_is_dropped_with_a_warning() {
    let text = include_str!("inputs/clang14.ll");
    let outdated = text.replace(
        "\"Debug Info Version\", i32 3",
        "\"Debug Info Version\", i32 2",
    );
    let invalid = text.replace(
        "metadata !DIExpression(",
        "metadata !DIExpression(DW_OP_swap",
    );
    for (text, words) in [
        (outdated, "invalid version (2)"),
        (invalid, "invalid expression"),
    ] {
        let (mut module, source) = open(text.as_bytes()).unwrap();
        source.load(&mut module).unwrap();
        assert!(source.warning().unwrap().contains(words));
        assert!(!print(&module).contains("dbg"));
    }
}
