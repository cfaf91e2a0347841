//! Files as people save them, and files that are very large or deep.

use lindworm_text::{print, read};

const SMALL: &str = "; café\ndefine i32 @main() {\nentry:\n  %x = add i32 40, 2\n  ret i32 %x\n}\n";

/// Reads on a thread with Rust's default stack of 2 MB.
fn message(text: String) -> Option<String> {
    let reader = move || read(text.as_bytes()).map(|module| print(&module)).err();
    let thread = std::thread::Builder::new()
        .stack_size(2 << 20)
        .spawn(reader);
    Some(thread.unwrap().join().unwrap()?.message().to_owned())
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let marked = || format!("\u{feff}{SMALL}");
    let forms: [Vec<u8>; 8] = [
        marked().into(),
        marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
        SMALL.chars().map(|latin| latin as u8).collect(),
        SMALL.replace('\n', "\r\n").into(),
        SMALL.replace(' ', "\t").into(),
        SMALL.replace("40,", "40 /* } */ ,").into(),
        SMALL.lines().skip(1).collect::<Vec<_>>().join(" ").into(),
    ];
    let clean = print(&read(SMALL.as_bytes()).unwrap());
    for form in forms {
        assert_eq!(print(&read(&form).unwrap()), clean);
    }
}

#[test]
fn nesting_is_refused_only_past_its_limit() {
    let nest = |start: &str, open: &str, core: &str, close: &str, depth| {
        [start, &open.repeat(depth), core, &close.repeat(depth)].concat()
    };
    let named = |depth, open: &str, close: &str| {
        let link = |n| format!("%t{} = type {open}%t{n}{close}\n", n + 1);
        "%t0 = type i8\n".to_owned() + &(0..depth).map(link).collect::<String>()
    };
    for (depth, is_refused) in [(250, false), (20_000, true)] {
        let texts = [
            nest("@g = external global ", "[1 x ", "i8", "]", depth),
            nest("@g = external global ", "{", "i8", "}", depth),
            nest(
                "@g = global ptr ",
                "getelementptr (i8, ptr ",
                "@g",
                ", i64 1)",
                depth,
            ),
            nest("!all = !{!0} !0 = ", "!{", "", "}", depth),
            named(depth, "{", "}"),
            named(depth, "[1 x ", "]"),
        ];
        for text in texts {
            assert_eq!(
                message(text).map(|it| it.contains("limit")),
                is_refused.then_some(true)
            );
        }
    }
}

#[test]
fn a_long_chain_of_metadata_needs_no_stack() {
    let chain: String = (0..30_000)
        .map(|n| format!("!{n} = !{{!{}}}\n", n + 1))
        .collect();
    assert_eq!(message(chain + "!30000 = !{}\n!all = !{!0}"), None);
}

#[test]
fn large_numbers_take_no_room() {
    let text = "define i8 @f(i8 %4000000000) { ret i8 %4000000000, !x !4000000000 }
        !4000000000 = !{}";
    assert!(print(&read(text.as_bytes()).unwrap()).contains("ret i8 %0, !x !0"));
}

#[test]
fn abbreviations_cannot_double_a_type_without_end() {
    let double = |n| format!("%t{} = type [1 x {{%t{n}, %t{n}}}]\n", n + 1);
    let text = "%t0 = type i8\n".to_owned() + &(0..100).map(double).collect::<String>();
    assert!(
        message(text + "@g = external global %t100")
            .unwrap()
            .contains("limit")
    );
}

#[test]
fn a_huge_splat_is_printed_as_one() {
    let text = "@g = global <4000000000 x ptr> splat (ptr @g)\n";
    assert!(print(&read(text.as_bytes()).unwrap()).ends_with(text));
}

#[test]
fn a_very_long_number_keeps_its_digits() {
    let text = format!("@g = global i40000 {}\n", "1000000007".repeat(901));
    assert!(print(&read(text.as_bytes()).unwrap()).ends_with(&text));
}
