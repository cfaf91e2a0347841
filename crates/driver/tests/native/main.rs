//! Compiles modules to objects, links them with the C compiler, and runs them.

mod allocation;
mod assembly;
mod build;
mod collector;
mod conventions;
mod conversions;
mod funclets;
mod intrinsic_table;
mod intrinsics;
mod odd_conventions;
mod operations;
mod page_ends;
mod platforms;
mod programs;
mod reach;
mod refusals;
mod shortcuts;
mod signatures;
mod spill_all;
mod threads;
mod usual_code;
