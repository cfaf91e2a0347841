//! Deep and repetitive programs: they compile up to each limit, and are refused past it.

use crate::{compiler, saved, transcript};

fn run(declarations: &str, body: &str) -> String {
    let directory = saved(format!(
        "package main\n{declarations}\nfunc main() {{\n{body}\n}}"
    ));
    let mut command = compiler(&["run", "-g", "main.go"]);
    transcript(&command.current_dir(&directory).output().unwrap())
}

fn assert_prints(declarations: &str, body: &str, text: &str) {
    let right = format!("-- status 0, and on standard error:\n{text}\n");
    assert_eq!(run(declarations, body), right);
}

fn assert_refuses(declarations: &str, body: &str, cause: &str) {
    let shown = run(declarations, body);
    assert!(
        shown.contains("status 1") && shown.contains(cause),
        "{shown}"
    );
}

/// The lines for 1 to `count`, in which `#` is that number and `@` the one before.
fn lines(count: usize, line: &str) -> String {
    let numbered = |n: usize| {
        line.replace('#', &n.to_string())
            .replace('@', &(n - 1).to_string())
    };
    (1..=count).map(|n| numbered(n) + "\n").collect()
}

#[test]
#[ignore = "needs Go 1.26"]
fn long_chains_compile_up_to_the_limit() {
    let sum = format!("x := 1; println(x{})", " + x".repeat(9_900));
    assert_prints("", &sum, "9901");
    let negations = format!("x := true; println({}x)", "!".repeat(9_900));
    assert_prints("", &negations, "true");
    let branches = lines(9_900, "} else if x == # { y = #");
    let choice = format!("x, y := 9000, 0; if x == 0 {{\n{branches}}}; println(y)");
    assert_prints("", &choice, "9000");
    let calls = format!("println(T(0){})", ".next()".repeat(4_900));
    assert_prints(
        "type T int; func (t T) next() T { return t + 1 }",
        &calls,
        "4900",
    );
}

#[test]
#[ignore = "needs Go 1.26"]
fn deeper_nesting_is_refused() {
    let count = 100_000;
    for body in [
        format!("println(1{})", "+1".repeat(count)),
        format!("println({}true)", "!".repeat(count)),
        format!("if true {{}}{}", " else if x := 1; x > 0 {}".repeat(10_001)),
        lines(count / 5, "label#:"),
        format!("_ = f{}", "()".repeat(count)),
        "if func() bool { ".repeat(count / 5),
        "(".repeat(count),
    ] {
        assert_refuses("", &body, "nesting deeper than 10000 levels");
    }
    let blocks = "{".repeat(100) + &"}".repeat(100);
    assert_prints("", &(blocks + "; println(1)"), "1");
    let constants = lines(10_000, "const c@ = c# + 1") + "const c10000 = 0";
    assert_refuses(&constants, "", "nesting deeper than 10000 levels");
}

#[test]
#[ignore = "needs Go 1.26"]
fn types_nest_up_to_their_limit_in_either_order() {
    let upwards = |count| "type T0 string\n".to_owned() + &lines(count, "type T# struct{ t T@ }");
    assert_prints(&upwards(250), "var a, b T250; println(a == b)", "true");
    assert_refuses(&upwards(251), "", "deeper than 250 levels");
    let downwards = lines(5_000, "type T@ [1]T#") + "type T5000 int";
    assert_refuses(
        &downwards,
        "var a T0; println(a == a)",
        "deeper than 250 levels",
    );
    let linked = lines(5_000, "type T@ struct{ next *T# }") + "type T5000 int";
    assert_prints(&linked, "var t T0; println(t.next == nil)", "true");
}

#[test]
#[ignore = "needs Go 1.26"]
fn what_doubles_with_each_line_costs_only_its_text() {
    let empty = "type T0 struct{}\n".to_owned() + &lines(100, "type T# struct{ a, b T@ }");
    assert_prints(&empty, "var a, b T100; println(a == b)", "true");
    let diamond = "type L# struct{ T@ }; type R# struct{ T@ }; type T# struct{ L#; R# }";
    let diamonds = "type T0 struct{}; func (T0) m() {}\n".to_owned() + &lines(60, diamond);
    assert_refuses(&diamonds, "T60{}.m()", "ambiguous selector");
    let spelled = format!("type T {}int{}", "struct{ a, b ".repeat(40), "}".repeat(40));
    assert_refuses(&spelled, "", "more than 65536 parts");
    let aliases = "type A0 = int\n".to_owned() + &lines(100, "type A# = func(A@) A@");
    assert_refuses(&aliases, "", "more than 65536 parts");
    let strings = "const s0 = \"s\"\n".to_owned() + &lines(100, "const s# = s@ + s@");
    assert_refuses(&strings, "", "the constant overflows");
    assert_refuses("var a = [...]int{1 << 40: 1}", "", "more than 1 GiB");
}

#[test]
#[ignore = "needs Go 1.26"]
fn a_long_literal_makes_each_call_once_and_in_order() {
    let next = "var n int; func next() *int { n++; own := n; return &own }";
    let (list, entries) = (lines(2_000, "next(),"), lines(2_000, "#: next(),"));
    let body = format!(
        "a, m, last := [][2000]*int{{{{{list}}}}}, map[int]*int{{{entries}}}, next()
        println(*a[0][0], *a[0][1999], *m[1], *m[2000], *last)"
    );
    assert_prints(next, &body, "1 2000 2001 4000 4001");
}

#[test]
#[ignore = "needs Go 1.26"]
fn many_variables_are_initialized_after_what_they_need() {
    let chain = lines(2_000, "var v@ int = f#() + 1; func f#() int { return v# }");
    assert_prints(&(chain + "var v2000 = 1"), "println(v0)", "2001");
}
