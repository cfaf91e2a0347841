// What a debugger and a backtrace must show of Rust. The tests name its line numbers.
#![allow(dead_code)]
use std::hint::black_box;

mod shapes {
    pub enum Shape { Dot, Line(u8), Frame { width: i64 } }
    #[repr(i8)]
    pub enum Signed { Low(u8) = -3, High(u8) = 4 }
    pub enum Plain { First, Second }
    pub struct Pair<A, B>(pub A, pub B);
    pub static LIMIT: u32 = 77;
    impl Shape {
        #[inline(always)]
        pub fn inner(&self, depth: u32) -> u32 {
            super::stop(depth) + 1
        }
    }
}
use shapes::*;

#[inline(never)]
fn stop(depth: u32) -> u32 {
    println!("{}", std::backtrace::Backtrace::force_capture());
    black_box(depth)
}

#[inline(always)]
fn outer<T>(shape: &Shape, _tag: T) -> u32 {
    shape.inner(black_box(LIMIT)) + 1
}

fn main() {
    let frame = Shape::Frame { width: -5 };
    let (line, dot) = (Shape::Line(2), Shape::Dot);
    let signed = Signed::Low(1);
    let pair = Pair(Plain::Second, 1.5f32);
    let (some, none) = (Some(&LIMIT), None::<&u32>);
    let (wide, letter) = (Some(1u128 << 100), None::<char>);
    let (text, slice) = ("words", &[1u16, 2][..]);
    let absent = None::<String>;
    let object: &dyn std::fmt::Debug = &7u8;
    black_box(outer(&frame, 'x'));
    black_box((&line, &dot, &signed, &pair, &some, &none, &wide, &letter));
    black_box((&text, &slice, &absent, &object));
}
