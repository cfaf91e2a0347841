//! The part of the runtime that is written in Rust: the heap, maps, strings and formatting.
//!
//! It uses only `core`, `alloc`, the C library and `lindworm-gc-runtime`, and is compiled twice:
//! into this program for the JIT, and by the build script, from `standalone.rs`, for executables.
//! `packages/runtime/host.go` declares its functions to Go, and says what each does.
//!
//! # Safety
//!
//! One thread runs Go code, and only it touches the statics here. Each function trusts generated
//! code to pass pointers to live objects of the stated types. An allocation may move any object, so
//! a pointer that is needed afterwards is handed to [`heap::allocate_keeping`].

// The argument above covers each unsafe operation in these modules.
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

mod collector;
mod floats;
mod format;
mod heap;
pub mod layout;
pub mod map;
mod output;
mod process;
mod slices;
mod space;
mod strings;
mod system;
pub mod types;

/// Gives each function the symbol that generated code calls, and lists them all for the JIT.
macro_rules! export {
    ($(
        $name:ident => $module:ident::$function:ident($($parameter:ident: $ty:ty),*)
            $(-> $result:ty)?;
    )*) => {
        $(
            #[allow(non_snake_case)]
            #[unsafe(export_name = concat!("lindworm_go_", stringify!($name)))]
            unsafe extern "C" fn $name($($parameter: $ty),*) $(-> $result)? {
                $module::$function($($parameter),*)
            }
        )*

        /// The name and address of each function and variable that generated code may use.
        pub fn symbols() -> impl Iterator<Item = (&'static str, *const u8)> {
            [
                ("lindworm_go_last_frame", heap::LAST_FRAME.address()),
                ("lindworm_go_next", (&raw const heap::NEXT).cast()),
                ("lindworm_go_limit", (&raw const heap::LIMIT).cast()),
                $((concat!("lindworm_go_", stringify!($name)), $name as *const u8)),*
            ].into_iter()
        }
    };
}

pub use heap::add_stack_maps;

use format::Spec;
use map::Map;
use strings::{Pair, Slice, Text};
use types::Type;

type Pointer = *mut u8;

export! {
    start => process::start(
        count: i32, arguments: *const *const u8, entry: extern "C" fn(),
        layouts: *const u32, roots: *const collector::Variable, root_count: usize
    ) -> i32;
    exit => process::exit(status: isize);
    argumentCount => process::argument_count() -> usize;
    argument => process::argument(index: usize) -> Text;
    environment => process::environment(name: Text) -> Pair<Text, bool>;
    unwinding => process::unwinding() -> Pair<usize, usize>;
    allocate => heap::allocate(size: usize, layout: usize) -> Pointer;
    addressOf => heap::address_of(pointer: Pointer) -> usize;
    makeArray => slices::make(count: usize, size: usize, layout: usize) -> Pointer;
    growSlice => slices::grow(
        first: Pointer, length: usize, capacity: usize, wanted: usize, size: usize, layout: usize
    ) -> Pair<Pointer, usize>;
    concatenate => strings::concatenate(left: Text, right: Text) -> Text;
    compareStrings => strings::compare(left: Text, right: Text) -> isize;
    equalBytes => strings::equal_bytes(left: Pointer, right: Pointer, length: usize) -> bool;
    decodeRune => strings::decode_at(text: Text, index: usize) -> Pair<u32, usize>;
    stringOfRune => strings::of_rune(code: i64) -> Text;
    stringOfBytes => strings::of_bytes(bytes: Text) -> Text;
    stringOfRunes => strings::of_runes(first: *const i32, length: usize) -> Text;
    bytesOfString => strings::to_bytes(text: Text) -> Slice;
    runesOfString => strings::to_runes(text: Text) -> Slice;
    changeCase => strings::change_case(code: i32, is_upper: bool) -> i32;
    compare => types::compare(ty: &'static Type, left: Pointer, right: Pointer)
        -> Pair<bool, Option<&'static Type>>;
    makeMap => map::make() -> *mut Map;
    mapFind => map::find(ty: &Type, map: *mut Map, key: Pointer) -> Pointer;
    mapInsert => map::insert(ty: &Type, map: *mut Map, key: Pointer) -> Pointer;
    mapDelete => map::delete(ty: &Type, map: *mut Map, key: Pointer);
    unhashable => types::unhashable_key(ty: &Type, key: Pointer) -> Option<&'static Type>;
    mark => output::mark() -> usize;
    put => output::put_text(text: Text);
    take => output::take(mark: usize) -> Text;
    flush => output::flush(file: isize, mark: usize) -> isize;
    readFile => output::read(file: isize, first: Pointer, length: usize) -> isize;
    printInteger => format::print_integer(value: u64, is_signed: bool);
    printFloat => floats::print(value: f64);
    formatInteger => format::integer(spec: &Spec, value: u64, is_signed: bool);
    formatString => format::string(spec: &Spec, text: Text);
    formatFloat => floats::format(spec: &Spec, value: f64, bits: usize);
    plainFloat => floats::plain(value: f64, verb: u8, precision: isize, bits: usize);
    parseFloat => floats::parse(text: Text, bits: usize) -> Pair<f64, bool>;
    pad => format::pad(spec: &Spec, mark: usize);
}
