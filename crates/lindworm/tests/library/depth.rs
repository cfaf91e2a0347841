//! The deepest nesting and the longest chains fit on a thread with Rust's default stack of 2 MB.

use lindworm::{Level, Options};
use lindworm_interpreter::Interpreter;
use lindworm_ir::link::Linker;

const DEEPEST: usize = 255;
const LONG: usize = 10_000;

fn nest(open: &str, core: &str, close: &str) -> String {
    [&open.repeat(DEEPEST), core, &close.repeat(DEEPEST)].concat()
}

fn chain(length: usize, link: impl Fn(usize, usize) -> String) -> String {
    (0..length).map(|n| link(n + 1, n) + "\n").collect()
}

/// Sends a module through every reader and writer, the linker, the interpreter and both tiers.
fn all_the_way(text: String) {
    let work = move || {
        let module = lindworm::Module::read(&text).unwrap();
        let again = lindworm::Module::read(module.to_bitcode().unwrap()).unwrap();
        assert!(again.to_string() == module.to_string());
        let ir = lindworm_text::read(text.as_bytes()).unwrap();
        Linker::new(Default::default())
            .add(&ir, Default::default())
            .unwrap();
        // It may refuse, but has to return.
        let _ = Interpreter::new(&ir, std::io::sink()).and_then(|mut it| it.run_main(&[]));
        for level in [Level::O0, Level::O2] {
            module.compile(&Options::new().level(level)).unwrap();
        }
    };
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    thread.spawn(work).unwrap().join().unwrap()
}

fn copying(ty: &str) -> String {
    format!(
        "@from = global {ty} zeroinitializer
        @to = global {ty} undef
        define {ty} @same({ty} %x) noinline {{ %y = freeze {ty} %x  ret {ty} %y }}
        define i32 @main() {{
            %slot = alloca {ty}
            %x = load {ty}, ptr @from
            store {ty} %x, ptr %slot
            %y = load {ty}, ptr %slot
            %z = call {ty} @same({ty} %y)
            store {ty} %z, ptr @to
            ret i32 0
        }}"
    )
}

#[test]
fn deep_arrays() {
    all_the_way(copying(&nest("[1 x ", "i8", "]")));
}

#[test]
fn deep_structs() {
    all_the_way(copying(&nest("{i8, ", "i8", "}")));
}

#[test]
fn a_chain_of_named_structs_and_its_constant() {
    let types = chain(DEEPEST, |outer, inner| {
        format!("%t{outer} = type {{ ptr, %t{inner} }}")
    });
    let wrap = |inner, n| format!("%t{n} {{ ptr @from, {inner} }}");
    let constant = (1..DEEPEST).fold("%t0 { i8 1 }".to_owned(), wrap);
    let text = format!(
        "%t0 = type {{ i8 }} {types} @g = global {constant} {}",
        copying("%t255")
    );
    all_the_way(text);
}

#[test]
fn deep_expressions() {
    let address = nest("getelementptr (i8, ptr ", "@g", ", i64 1)");
    let sum = nest("add (i64 ", "ptrtoint (ptr @g to i64)", ", i64 1)");
    let text = format!(
        "@g = global ptr {address}
        define i32 @main() {{ store i64 {sum}, ptr @g  store volatile ptr {address}, ptr @g  ret i32 0 }}"
    );
    all_the_way(text);
}

#[test]
fn deep_and_long_metadata() {
    let nodes = chain(LONG, |outer, inner| format!("!{outer} = !{{!{inner}}}"));
    let text = format!("!0 = {} {nodes} !all = !{{!{LONG}}}", nest("!{", "", "}"));
    all_the_way(text);
}

#[test]
fn a_long_chain_of_variables() {
    let variables = chain(LONG, |outer, inner| {
        format!("@v{outer} = internal constant ptr @v{inner}")
    });
    let text = format!("@v0 = global i8 0 {variables} @g = global ptr @v{LONG}");
    all_the_way(text);
}

#[test]
fn a_long_chain_of_aliases() {
    let step =
        |outer, inner| format!("@a{outer} = alias i8, getelementptr (i8, ptr @a{inner}, i64 1)");
    let text = format!(
        "@a0 = global i8 0 {} @g = global ptr @a{LONG}",
        chain(LONG, step)
    );
    all_the_way(text);
}

#[test]
fn long_chains_of_debug_scopes_inlined_calls_and_types() {
    let scopes = chain(LONG, |outer, inner| {
        format!("!1{outer:05} = distinct !DILexicalBlock(scope: !1{inner:05})")
    });
    let calls = chain(LONG, |outer, inner| {
        format!("!2{outer:05} = distinct !DILocation(scope: !100000, inlinedAt: !2{inner:05})")
    });
    let types = chain(LONG, |outer, inner| {
        format!("!3{outer:05} = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !3{inner:05})")
    });
    let text = format!(
        r#"define i32 @main(i32 %x) !dbg !100000 {{
            #dbg_value(i32 %x, !4, !DIExpression(), !5)
            store volatile i32 %x, ptr null, !dbg !5
            ret i32 0, !dbg !DILocation(scope: !100000, inlinedAt: !2{LONG})
        }}
        !llvm.dbg.cu = !{{!0}}
        !llvm.module.flags = !{{!1}}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
        !1 = !{{i32 2, !"Debug Info Version", i32 3}}
        !2 = !DIFile(filename: "a.c", directory: "/")
        !4 = !DILocalVariable(name: "x", scope: !1{LONG}, type: !3{LONG})
        !5 = !DILocation(line: 1, scope: !1{LONG})
        !100000 = distinct !DISubprogram(name: "main", file: !2, unit: !0, spFlags: DISPFlagDefinition)
        !200000 = !DILocation(line: 1, scope: !100000)
        !300000 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
        {scopes} {calls} {types}"#
    );
    all_the_way(text);
}

#[test]
fn empty_structs_that_double_at_each_level() {
    let types = chain(100, |outer, inner| {
        format!("%t{outer} = type {{ %t{inner}, %t{inner} }}")
    });
    all_the_way(format!(
        "%t0 = type {{}} {types} {}",
        copying("%t100").replace("@main", "@copy")
    ));
}
