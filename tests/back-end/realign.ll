; RUN: lindworm compile -O0 %s -o %t.o && cc %t.o -o %t && %t
; RUN: lindworm compile -O2 %s -o %t.o && cc %t.o -o %t && %t
; Called with the stack eight bytes off, these functions align their locals and their own calls.

target triple = "x86_64-unknown-linux-gnu"

module asm "misaligned: call *%rdi; ret"
module asm "stack_at_call: lea 8(%rsp), %rax; ret"
declare i64 @misaligned(ptr)
declare i64 @stack_at_call()

define weak i64 @number(ptr %pointer) {
  %number = ptrtoint ptr %pointer to i64
  ret i64 %number
}

define i64 @sixteen() "stackrealign" {
  %room = alloca [16 x i8], align 16
  call void @llvm.lifetime.start.p0(ptr %room)
  %local = call i64 @number(ptr %room)
  %stack = call i64 @stack_at_call()
  %both = or i64 %local, %stack
  %low = and i64 %both, 15
  ret i64 %low
}

define i64 @stated() alignstack(256) {
  %stack = call i64 @stack_at_call()
  %low = and i64 %stack, 255
  ret i64 %low
}

define i32 @main() {
  %first = call i64 @misaligned(ptr @sixteen)
  %second = call i64 @misaligned(ptr @stated)
  %both = or i64 %first, %second
  %status = trunc i64 %both to i32
  ret i32 %status
}
