//! The short way through usual lines reads and refuses what the general parser and the verifier do.

use lindworm_ir::verify::BodyVerifier;
use lindworm_text::{print, read};

const HEAD: &str = "
%pair = type { i32, ptr }
%hidden = type opaque
declare void @llvm.trap()

define i32 @first(ptr %p, i32 %n) {
  %r = call i32 @first(ptr %p, i32 %n)
  ret i32 %r
}

define i32 @second(ptr %p, i32 %n) {
";

/// Each line is followed by enough text for the short way to look ahead.
const BODY: &str = "entry:
  %0 = alloca %pair, align 8
  %1 = alloca [4 x i8], align 1
  %2 = getelementptr inbounds nuw %pair, ptr %0, i32 0, i32 1
  %3 = getelementptr inbounds [4 x i8], ptr %1, i64 0, i32 %n
  %4 = icmp slt i32 %n, 3
  br i1 %4, label %left, label %9

left:
  %5 = load i8, ptr %3, align 1
  %6 = zext i8 %5 to i32
  %7 = add nsw i32 %6, %n
  %8 = call i32 @first(ptr %2, i32 %7)
  br label %9

9:
  %10 = ptrtoint ptr %p to i64
  %11 = lshr i64 %10, 1
  %12 = trunc i64 %11 to i32
  store i32 %12, ptr %2, align 4
  ret i32 %12
";

const TAIL: &str = "}\n; The end of the module.\n";

const OTHER_WORDS: [&str; 7] = ["%hidden", "%entry", "%13", "@llvm.trap", "null", "2", "i16"];

/// The module as it is printed, unless it is refused.
fn outcome(body: &str) -> Option<String> {
    let module = read([HEAD, body, TAIL].concat().as_bytes()).ok()?;
    for function in module.defined_functions() {
        let loaded = module.globals[function].body().unwrap();
        let verdict = BodyVerifier::default().verify_thoroughly(&module, function, loaded);
        assert!(verdict.is_ok(), "{body}");
    }
    Some(print(&module))
}

#[test]
fn any_word_in_any_place_has_the_same_outcome_with_other_spacing() {
    let pieces = Vec::from_iter(BODY.split_inclusive([' ', '\n', ',', '(', ')']));
    let word = |piece: &'static str| piece.trim_end_matches([' ', '\n', ',', '(', ')']);
    let mut words = Vec::from_iter(pieces.iter().map(|&it| word(it)).chain(OTHER_WORDS));
    words.sort_unstable();
    words.dedup();
    let (mut accepted, mut refused) = (0, 0);
    for (place, &piece) in pieces.iter().enumerate() {
        for other in words.iter().filter(|_| !word(piece).is_empty()) {
            let changed = piece.replacen(word(piece), other, 1);
            let body = [&pieces[..place], &[&changed], &pieces[place + 1..]];
            let body = body.concat().concat();
            let read = outcome(&body);
            assert_eq!(read, outcome(&body.replace(' ', "  ")), "{body}");
            accepted += usize::from(read.is_some());
            refused += usize::from(read.is_none());
        }
    }
    assert!(accepted > 200 && refused > 2000, "{accepted}, {refused}");
}
