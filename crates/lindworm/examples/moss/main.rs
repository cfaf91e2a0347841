//! Moss: a small language with a copying collector. `docs/garbage-collection.md` walks through it.
//!
//! It reads a program from standard input. With `--stress` it collects at every allocation.

mod compile;
mod heap;
#[path = "../pebble/syntax.rs"]
mod syntax;

use heap::{Cell, HEAP, LAST_FRAME};
use lindworm::{Jit, Level};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Puts a frame of the host's between two managed ones. It holds no pointer over the call, since
/// the collector would not find that.
extern "C" fn via_host(
    function: extern "C" fn(*mut Cell) -> *mut Cell,
    argument: *mut Cell,
) -> *mut Cell {
    std::hint::black_box(function(argument))
}

/// Runs a program, and gives the number that it ends with.
fn run(source: &str, level: Level) -> Outcome<i64> {
    let jit = Jit::with_level(level);
    jit.define("allocate", heap::allocate as *const u8);
    jit.define("via_host", via_host as *const u8);
    jit.define("last_frame", LAST_FRAME.with(|it| it.address()));
    let module = jit.add(&compile::compile(&syntax::parse(source)?)?)?;
    let main = module.routine::<unsafe extern "C" fn() -> *mut Cell>(compile::MAIN)?;

    HEAP.with_borrow_mut(|heap| heap.safepoints.add(module.stack_maps()))?;
    // SAFETY: The function has this signature, and its result is read before any other allocation.
    let number = unsafe { main().as_ref() }.map_or(0, |cell| cell.number);
    HEAP.with_borrow_mut(|heap| heap.safepoints.remove(module.stack_maps()))?;
    Ok(number)
}

fn main() -> Outcome<()> {
    HEAP.with_borrow_mut(|heap| heap.is_stressed = std::env::args().any(|it| it == "--stress"));
    let number = run(&std::io::read_to_string(std::io::stdin())?, Level::O2)?;
    let collections = HEAP.with_borrow(|heap| heap.collections);
    println!("{number} ({collections} collections)");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_program_in_the_guide_survives_stress_at_each_level() {
        let guide = include_str!("../../../../docs/garbage-collection.md");
        let (_, rest) = guide.split_once("```lisp").unwrap();
        let program = rest.split_once("```").unwrap().0;
        HEAP.with_borrow_mut(|heap| heap.is_stressed = true);
        for level in [Level::O0, Level::O2] {
            assert_eq!(run(program, level).unwrap(), 338_350);
        }
        assert!(HEAP.with_borrow(|heap| heap.collections) > 1000);
    }

    #[test]
    fn garbage_is_freed() {
        let program = "(fn fib (n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2))))) (fib 22)";
        assert_eq!(run(program, Level::O0).unwrap(), 17711);
        assert!(HEAP.with_borrow(|heap| heap.collections) > 5);
    }
}
