; RUN: lindworm opt -O2 -S %s | FileCheck %s

target triple = "x86_64-pc-windows-msvc"

@state = global i32 0

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)
declare void @fill(ptr)

define internal void @twice(i32 %n) alwaysinline {
  call void @step(i32 %n)
  call void @step(i32 %n)
  ret void
}

; A slot becomes a phi, and what is inlined gets the pad and the bundle of its call.
; CHECK-LABEL: @inlines(
; CHECK-NOT: alloca
; CHECK-COUNT-2: invoke void @step(i32 1){{$}}
; CHECK: [[STAGE:%.*]] = phi i32
; CHECK-NEXT: catchswitch
; CHECK-COUNT-2: call void @step(i32 [[STAGE]]) [ "funclet"(token %token) ]
define void @inlines() personality ptr @__CxxFrameHandler3 {
  %stage = alloca i32
  store i32 1, ptr %stage
  invoke void @twice(i32 1) to label %second unwind label %choose
second:
  store i32 2, ptr %stage
  invoke void @step(i32 2) to label %done unwind label %choose
choose:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %token = catchpad within %switch [ptr null, i32 64, ptr null]
  %reached = load i32, ptr %stage
  call void @twice(i32 %reached) ["funclet"(token %token)]
  catchret from %token to label %done
done:
  ret void
}

; The exception's destructor may read the first store.
; CHECK-LABEL: @stores_before_leaving(
; CHECK: store i32 1, ptr @state
; CHECK-NEXT: catchret
define void @stores_before_leaving() personality ptr @__CxxFrameHandler3 {
  invoke void @step(i32 0) to label %done unwind label %choose
choose:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %token = catchpad within %switch [ptr null, i32 64, ptr null]
  store i32 1, ptr @state
  catchret from %token to label %done
done:
  store i32 2, ptr @state
  ret void
}

; The half of a stored word cannot be cut out ahead of a `catchswitch`.
; CHECK-LABEL: @loads_after_a_switch(
; CHECK: cleanuppad
; CHECK-NEXT: load i32
define void @loads_after_a_switch(ptr noalias %p, i64 %wide) personality ptr @__CxxFrameHandler3 {
  store i64 %wide, ptr %p
  invoke void @step(i32 0) to label %second unwind label %choose
second:
  store i32 7, ptr %p
  invoke void @step(i32 1) to label %done unwind label %clean
choose:
  %switch = catchswitch within none [label %handler] unwind label %clean
handler:
  %token = catchpad within %switch [ptr @state, i32 0, ptr null]
  catchret from %token to label %done
clean:
  %cleanup = cleanuppad within none []
  %half = load i32, ptr %p
  call void @step(i32 %half) ["funclet"(token %cleanup)]
  cleanupret from %cleanup unwind to caller
done:
  ret void
}

; Equal calls do not sink into a dead end that two funclets share.
; CHECK-LABEL: @shares_a_dead_end(
; CHECK: call void @step(i32 5){{$}}
; CHECK: call void @step(i32 5) [ "funclet"(token %token) ]
define void @shares_a_dead_end() personality ptr @__CxxFrameHandler3 {
  invoke void @step(i32 0) to label %own unwind label %choose
own:
  call void @step(i32 5)
  br label %never
choose:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %token = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @step(i32 5) ["funclet"(token %token)]
  br label %never
never:
  unreachable
}

define internal void @grows(i64 %bytes) alwaysinline {
  %room = alloca i8, i64 %bytes
  call void @fill(ptr %room)
  ret void
}

; CHECK-LABEL: @keeps_its_stack(
; CHECK: call {{.*}}void @grows(i64 %bytes) [ "funclet"(token %token) ]
define void @keeps_its_stack(i64 %bytes) personality ptr @__CxxFrameHandler3 {
  invoke void @step(i32 0) to label %done unwind label %choose
choose:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %token = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @grows(i64 %bytes) ["funclet"(token %token)]
  catchret from %token to label %done
done:
  ret void
}
