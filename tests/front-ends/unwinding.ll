; An exception unlinks a shadow-stack record, and finds its pad past a tail call that took more stack.
; The two functions have different personalities, which the linker must not merge.
; REQUIRES: clang
; RUN: for level in 0 2; do lindworm compile -O$level %s -o %t.o && c++ %t.o %S/Inputs/unwinding.cpp -o %t && %t || exit 1; done
; RUN: opt -passes=shadow-stack-gc-lowering -S %s | FileCheck %s

declare void @fail()
declare i32 @__gxx_personality_v0(...)

define void @rooted() gc "shadow-stack" {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  call void @fail()
  ret void
}

; CHECK: invoke void inttoptr
define void @rooted_over_an_address() gc "shadow-stack" {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  call void inttoptr (i64 4096 to ptr)()
  ret void
}

define tailcc void @many(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64) noinline {
  call void @fail()
  ret void
}

define tailcc void @few() noinline {
  tail call tailcc void @many(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0)
  ret void
}

define i64 @through_tail_calls() personality ptr @__gxx_personality_v0 {
  %slot = alloca i64
  store volatile i64 5, ptr %slot
  invoke tailcc void @few() to label %returned unwind label %pad
returned:
  ret i64 0
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  %kept = load volatile i64, ptr %slot
  ret i64 %kept
}
