; What LLVM reads, we read. Zig's bitcode defines a malformed abbreviation that it never uses.
; RUN: lindworm compile -Os %S/Inputs/from-zig.bc -o %t.o
; RUN: opt -S %s | FileCheck %s
; RUN: not opt %s -o %t.bc 2>&1 | FileCheck %s --check-prefix=BITCODE
; BITCODE: in @f: bitcode cannot hold a block in an operand bundle

target triple = "x86_64-unknown-linux5.10.0-gnu2.31.0"

%opaque = type opaque

; CHECK: sret(%opaque)
declare void @g(ptr sret(%opaque))

define void @f(ptr %p) {
entry:
  ; CHECK: load ptr, ptr %p, align 8, !prof
  %table = load ptr, ptr %p, !prof !0
  ; CHECK: "resume"(label %after)
  call void @g(ptr sret(%opaque) %p) [ "resume"(label %after) ]
  br label %after
after:
  ret void
}

!0 = !{!"VP", i32 2, i64 10, i64 123, i64 10}
