//! Invalid IR is refused, with a message that says what is wrong and where.

use lindworm_text::read;

#[track_caller]
fn refused(text: &str, words: &str) {
    let error = read(text.as_bytes()).err().expect("an error");
    assert!(error.message().contains(words), "{error}");
    assert!(error.position().is_some(), "{error}");
}

fn function(body: &str) -> String {
    let start = "declare i32 @g(...) define void @f(i32 %x, i1 %c, ptr %p) personality ptr @g";
    format!("{start} {{ {body} }}")
}

#[track_caller]
fn refused_body(body: &str, words: &str) {
    refused(&function(body), words);
}

#[test]
fn a_message_has_the_line_and_column() {
    let message = |text: &str| read(text.as_bytes()).err().unwrap().to_string();
    assert_eq!(
        message("define i8 @f() {\n  ret i8 %y\n}"),
        "2:10: error: in @f: `%y` is not defined\n  ret i8 %y\n         ^"
    );
    assert_eq!(
        message("define i8 @f() {\n  ret i1 0\n}"),
        "2:3: error: in @f: expected type i8, found i1\n  ret i1 0\n  ^"
    );
}

#[test]
fn names_are_defined_exactly_once() {
    refused("@a = global ptr @b", "`@b` is not defined");
    refused("@a = external global %t", "`%t` is not defined");
    refused("!a = !{!7}", "`!7` is not defined");
    refused("@a = global i8 0, comdat", "comdat is not defined");
    refused("declare void @f() declare void @f()", "twice");
    refused("%t = type { [1 x %t] }", "holds itself");
    refused_body("%x = add i32 1, 2  ret void", "twice");
    refused_body(
        "%5 = add i32 1, 2  %3 = add i32 1, 2  ret void",
        "from 6 on",
    );
    refused_body(
        "store ptr blockaddress(@f, %x), ptr %p  ret void",
        "not a block",
    );
    refused_body("call void @llvm.nothing()  ret void", "not an intrinsic");
}

#[test]
fn constants_suit_their_types() {
    refused("@a = global float 0.1", "not exactly");
    refused(
        "@a = global [2 x i8] c\"abc\"",
        "not a constant of type [2 x i8]",
    );
    refused("@a = global { i8 } { i16 0 }", "expected type i8");
    refused(
        "@a = global i8 mul (i8 1, i8 2)",
        "no constant expression `mul`",
    );
    refused("@a = global ptr addrspace(1) @a", "another address space");
}

#[test]
fn operands_suit_their_instructions() {
    refused_body("%a = fadd i32 %x, %x  ret void", "does not apply");
    refused_body("%a = zext i32 %x to i8  ret void", "cannot turn");
    refused_body(
        "%a = getelementptr { i8 }, ptr %p, i32 0, i32 %x  ret void",
        "no such field",
    );
    refused_body(
        "%a = load atomic i24, ptr %p acquire, align 4  ret void",
        "power of two",
    );
    refused_body(
        "store atomic i8 0, ptr %p acquire, align 1  ret void",
        "ordering",
    );
    refused_body("%a = va_arg ptr %p, label  br label %a", "can give");
    refused_body(
        "switch i32 %x, label %b [i32 1, label %b i32 1, label %b] b: ret void",
        "repeats",
    );
    refused_body(
        "%a = call i32 @llvm.ctlz.i32(i32 %x, i1 %c)  ret void",
        "immarg",
    );
    refused_body(
        "call void asm \"\", \"=r\"()  ret void",
        "output constraints",
    );
    refused_body(
        "%a = load i8, ptr %p, !range !{i8 1, i8 1}  ret void",
        "`!range`",
    );
    refused_body("musttail call void %p()  ret void", "parameter types");
}

#[test]
fn definitions_dominate_their_uses() {
    let diamond = "br i1 %c, label %a, label %b  a: %v = add i32 %x, 1  br label %b  b:";
    refused_body(
        &format!("{diamond} store i32 %v, ptr %p  ret void"),
        "dominate",
    );
    refused_body(
        &format!("{diamond} %w = phi i32 [%v, %a], [%v, %0]  ret void"),
        "dominate",
    );
    refused_body(
        &format!("{diamond} %w = phi i32 [%v, %a]  ret void"),
        "each edge",
    );
    refused_body(
        &format!("{diamond} %w = phi i32 [%v, %a], [%v, %a]  ret void"),
        "predecessors",
    );
    refused_body("%a = add i32 %a, 1  ret void", "dominate");
    refused_body("br label %0", "entry block");
    let invoke = "%v = invoke i32 %p() to label %a unwind label %b  b: landingpad i8 cleanup";
    refused_body(
        &format!("{invoke} store i32 %v, ptr %p  ret void  a: ret void"),
        "dominate",
    );
    refused_body(
        &format!("{invoke} br label %a  a: store i32 %v, ptr %p  ret void"),
        "dominate",
    );
    refused_body(
        &format!("{invoke} ret void  a: br label %b"),
        "only an exception",
    );
    for valid in [
        format!("{diamond} %w = phi i32 [%v, %a], [%x, %0]  ret void"),
        format!("{invoke} br label %a  a: %w = phi i32 [%v, %0], [0, %b]  ret void"),
        "ret void  dead: %a = add i32 %a, 1  br label %dead".to_owned(),
    ] {
        read(function(&valid).as_bytes()).unwrap();
    }
}

#[test]
fn globals_and_attributes_follow_their_rules() {
    refused("declare void @f(i32 nonnull)", "does not apply to i32");
    refused("declare void @f(i32 immarg)", "only to intrinsics");
    refused("declare void @f(ptr byval)", "expected `(`");
    refused("declare void @f() noinline alwaysinline", "incompatible");
    refused("declare void @f(ptr nounwind)", "cannot stand here");
    refused("@a = alias i8, ptr @b  @b = alias i8, ptr @a", "cycle");
    refused("@a = common global i8 1", "must be zero");
    refused(
        "!llvm.module.flags = !{!0}  !0 = !{i32 9, !\"a\", i32 0}",
        "behavior",
    );
    refused("!0 = !DILocation(line: 1)", "needs the field `scope`");
    refused(
        "!a = !{!DIExpression(DW_OP_swap)}",
        "invalid `!DIExpression`",
    );
}

#[test]
fn a_function_cannot_hold_an_intrinsic() {
    for place in ["personality", "prefix", "prologue"] {
        let function = format!("define void @f() {place} ptr @llvm.trap {{ ret void }}");
        let text = format!("declare void @llvm.trap() {function}");
        refused(&text, "an intrinsic can only be called");
    }
}
