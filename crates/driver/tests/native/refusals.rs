//! What is not honoured is refused by name, and its harmless neighbours compile.

use lindworm_target::Architecture::{self, AArch64, X86_64};

use crate::build::{BackEnd, object};

fn function(attributes: &str) -> String {
    format!("define void @f() {attributes} {{ ret void }}\n")
}

fn features(list: &str) -> String {
    function(&format!(r#""target-features"="{list}""#))
}

fn flag(name: &str, value: u32) -> String {
    format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"{name}\", i32 {value}}}\n")
}

fn call(declared: &str, on_call: &str) -> String {
    format!(
        "declare void @g() {declared}\ndefine void @f() {{\ncall void @g() {on_call}\nret void }}"
    )
}

#[track_caller]
fn assert_refused(target: Architecture, text: &str, words: &[&str]) {
    for back_end in [BackEnd::Fast, BackEnd::Optimizing] {
        let error = object(text, target, back_end, 1)
            .expect_err(text)
            .to_string();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}

#[test]
fn the_error_names_the_function_the_construct_and_the_remedy() {
    #[rustfmt::skip]
    let cases = [
        (X86_64, features("+sse2,+retpoline-indirect-calls"), "-mretpoline"),
        (X86_64, function("fn_ret_thunk_extern"), "fn_ret_thunk_extern"),
        (X86_64, function(r#""xray-instruction-threshold"="1""#), "-fxray-instrument"),
        (X86_64, function(r#""zero-call-used-regs"="all""#), "zero-call-used-regs"),
        (X86_64, function(r#""no_caller_saved_registers""#), "no_caller_saved_registers"),
        (X86_64, function("sanitize_address"), "-disable-llvm-passes"),
        (X86_64, function("sanitize_thread"), "sanitize_thread"),
        (X86_64, function("sanitize_memory"), "sanitize_memory"),
        (X86_64, function(r#"gc "statepoint_example""#), "statepoint_example"),
        (X86_64, function("!kcfi_type !0") + "!0 = !{i32 1}", "kcfi_type"),
        (X86_64, function(r#""instrument-function-entry-inlined"="other""#), "`other`"),
        (X86_64, call(r#""dontcall-error"="the size is too large""#, ""), "the size is too large"),
        (X86_64, call("", r#""no_callee_saved_registers""#), "no_callee_saved_registers"),
        (X86_64, "define void @f(ptr swiftself %p) { ret void }".into(), "swiftself"),
        (AArch64, features("+strict-align"), "strict-align"),
        (AArch64, features("+execute-only"), "execute-only"),
        (AArch64, features("+tpidr-el1"), "tpidr-el1"),
        (AArch64, function("sanitize_memtag"), "memtag"),
        (AArch64, function(r#""sign-return-address"="all" gc "statepoint-example""#), "managed"),
        (AArch64, call(r#""aarch64_pstate_sm_enabled""#, ""), "aarch64_pstate_sm_enabled"),
    ];
    for (target, text, word) in cases {
        assert_refused(target, &text, &["in @f:", word]);
    }
}

#[test]
fn module_flags_are_refused_unless_they_ask_for_nothing() {
    assert_refused(X86_64, &flag("kcfi", 1), &["`kcfi`", "-fsanitize=kcfi"]);
    for text in [
        flag("kcfi", 0),
        flag("Code Model", 1),
        flag("the front end's own", 1),
    ] {
        object(&text, X86_64, BackEnd::Fast, 1).unwrap();
    }
}

#[test]
fn what_is_harmless_or_done_already_compiles() {
    for text in [
        function(
            r#"cold nonlazybind "own"="1" "zero-call-used-regs"="skip" "use-soft-float"="false""#,
        ),
        features("-retpoline,+avx3,-vzeroupper"),
        function("sanitize_address") + &flag("nosanitize_address", 1),
        function("sanitize_thread") + "declare void @__tsan_init()",
        call(r#"naked "no_caller_saved_registers" "split-stack""#, ""),
    ] {
        object(&text, X86_64, BackEnd::Fast, 1).unwrap();
    }
}

#[test]
fn assembly_gets_no_section_that_is_writable_and_executable() {
    let text = r#"module asm ".section .patched, \22awx\22; .long 1""#;
    assert_refused(X86_64, text, &["writable and executable", ".patched"]);
}

#[test]
fn what_selection_cannot_compute_is_refused_wherever_it_hides() {
    const SIGNED: &str = "ptr ptrauth (ptr @f, i32 0)";
    let wide = r#"declare <16 x i32> @g() "target-features"="+avx512f"
        define void @f() "target-features"="+avx512f" { call <16 x i32> @g() ret void }"#;
    #[rustfmt::skip]
    let cases = [
        (format!("define {{ i8, [1 x ptr] }} @f() {{ ret {{ i8, [1 x ptr] }} {{ i8 0, [1 x ptr] [{SIGNED}] }} }}"), "ptrauth"),
        (format!("define i64 @f() {{ br label %b b: %p = phi i64 [ptrtoint ({SIGNED} to i64), %0] ret i64 %p }}"), "ptrauth"),
        ("define ptr @f() { ret ptr getelementptr (<vscale x 1 x i8>, ptr @f, i64 1) }".into(), "scalable"),
        ("define swiftcc void @f() { ret void }".into(), "calling convention"),
        (wide.into(), "512-bit"),
    ];
    for (text, construct) in cases {
        assert_refused(X86_64, &text, &[construct]);
    }

    let early_use = "define i8 @f(ptr %p) {
        br label %load
        use: %byte = extractvalue [70000 x i8] %all, 9 ret i8 %byte
        load: %all = load [70000 x i8], ptr %p br label %use }";
    let error = object(early_use, X86_64, BackEnd::Fast, 1).unwrap_err();
    assert!(error.to_string().contains("past the limit"), "{error}");
}

#[test]
fn a_huge_division_meets_the_limit() {
    let text = "define void @f(ptr %p) {
      %a = load i65537, ptr %p
      %b = urem i65537 7, %a
      store i65537 %b, ptr %p
      ret void
    }";
    assert_refused(X86_64, text, &["@f", "division", "65536 bits"]);
}
