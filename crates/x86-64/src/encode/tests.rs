//! Each encoding against a disassembler.
