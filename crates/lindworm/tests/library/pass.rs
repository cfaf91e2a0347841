//! `lower-c-abi`, with Rust's `extern "C"` on the other side.

use lindworm::{Jit, Module};

#[repr(C)]
#[derive(Debug, PartialEq)]
struct Point([f32; 3]);

#[repr(C)]
#[derive(Debug, PartialEq)]
struct Large([i64; 3]);

extern "C" fn widen(Point(point): Point, add: u8) -> Large {
    Large(point.map(|it| it as i64 + i64::from(add)))
}

extern "C" fn narrow(Large(large): Large) -> Point {
    Point(large.map(|it| it as f32 / 2.0))
}

const TEXT: &str = r#"
%Point = type { [3 x float] }
%Large = type { i64, i64, i64 }
@format = private constant [11 x i8] c"%d %d %.1f\00"
declare %Large @widen(%Point, i8 zeroext) "c-abi"
declare i32 @sprintf(ptr, ptr, ...) "c-abi"
declare i32 @__gcc_personality_v0(...)

define %Point @there_and_back(%Point %point, ptr %narrow, i1 %goes) "c-abi" personality ptr @__gcc_personality_v0 {
entry:
  br i1 %goes, label %go, label %done
go:
  %large = tail call %Large @widen(%Point %point, i8 200)
  %back = invoke %Point %narrow(%Large %large) "c-abi" to label %done unwind label %pad
done:
  %result = phi %Point [ %back, %go ], [ %point, %entry ]
  ret %Point %result
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

define %Large @swap(%Large %large, ptr %text) "c-abi" {
  call i32 (ptr, ptr, ...) @sprintf(ptr %text, ptr @format, i8 signext -1, i8 zeroext -1, float 1.5)
  %last = extractvalue %Large %large, 2
  %result = insertvalue %Large %large, i64 %last, 0
  ret %Large %result
}"#;

fn lower(text: &str) -> lindworm_ir::Result<String> {
    let mut module = lindworm_text::read(text.as_bytes())?;
    let pipeline: lindworm_opt::Pipeline = "lower-c-abi,verify".parse()?;
    pipeline.run(&mut module, &mut Default::default(), &mut ())?;
    Ok(lindworm_text::print(&module))
}

#[test]
fn definitions_calls_and_invokes_convert_their_values() {
    let lowered = lower(&TEXT.replace("__gcc_personality_v0", crate::PERSONALITY)).unwrap();
    assert!(!lowered.contains("c-abi") && !lowered.contains("tail call"));
    let jit = Jit::new();
    jit.define("widen", widen as *const u8);
    let loaded = jit.add(&Module::read(lowered).unwrap()).unwrap();
    type ThereAndBack = unsafe extern "C" fn(Point, extern "C" fn(Large) -> Point, bool) -> Point;
    let there_and_back = loaded.routine::<ThereAndBack>("there_and_back").unwrap();
    let swap = loaded.routine::<unsafe extern "C" fn(Large, *mut u8) -> Large>("swap");
    let mut text = [0; 11];
    // SAFETY: These are the functions' signatures, and the text fits.
    unsafe {
        let point = || Point([2.0, 4.0, 6.0]);
        assert_eq!(
            there_and_back(point(), narrow, true),
            Point([101.0, 102.0, 103.0])
        );
        assert_eq!(there_and_back(point(), narrow, false), point());
        assert_eq!(
            swap.unwrap()(Large([1, 2, 3]), text.as_mut_ptr()),
            Large([3, 2, 3])
        );
    }
    assert_eq!(&text, b"-1 255 1.5\0");
}

#[test]
fn what_c_cannot_say_is_refused_by_name() {
    let error = lower(r#"declare void @odd(i17) "c-abi""#).unwrap_err();
    assert_eq!(
        error.to_string(),
        "error: in @odd: i17 stands for no C type"
    );
    let unmarked = "declare { i64, i64, i64 } @plain({ float, float })";
    assert!(lower(unmarked).unwrap().contains(unmarked));
}
