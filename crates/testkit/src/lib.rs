//! Tools that test a compiler. They know LLVM's conventions, and need neither LLVM nor lindworm.
//!
//! | Module | Job |
//! |---|---|
//! | [`filecheck`] | Matches a text against `CHECK` lines |
//! | [`runner`] | Runs the `RUN` lines of test files |
//! | [`update_checks`] | Writes `CHECK` lines from a tool's output |
//! | [`expect`] | Compares IR with a literal in a Rust test |
//! | [`remaster`] | Rewrites those literals |
//!
//! ```
//! lindworm_testkit::filecheck::assert_matches(
//!     "CHECK: [[SUM:%.*]] = add
//!      CHECK-NEXT: ret i32 [[SUM]]",
//!     "%x = add i32 1, 2\nret i32 %x",
//! );
//! ```

/// A regular expression of ours, compiled at its first use.
macro_rules! regex {
    ($source:expr) => {{
        static REGEX: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($source).expect("well formed"));
        &*REGEX
    }};
}

mod error;
pub mod expect;
pub mod filecheck;
mod files;
pub mod remaster;
pub mod runner;
mod system;
mod text;
pub mod update_checks;

pub use error::{Error, Result};
