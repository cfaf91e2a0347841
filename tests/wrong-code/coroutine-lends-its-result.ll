; A slot that the ramp returns from goes to the frame if resumed code can reach it through memory.
; Otherwise it stays out, since the ramp may free the frame first.
; RUN: lindworm run -O0 %s | xargs | grep -x '1 1 2 2 3 3 4 5 6 7'
; RUN: lindworm run -O2 %s | xargs | grep -x '1 1 2 2 3 3 4 5 6 7'
; Named in resumed code, the slot would have two places where the ways with and without a frame meet.
; RUN: sed 's/^free:/&store i32 0, ptr %%slot/; 0,/br label %%leave/s//br label %%free/' %s | not lindworm run - 2>&1 | FileCheck %s
; CHECK: in @finishes: {{.*}}an address in the frame that is merged or stored before `llvm.coro.begin`, or used where

declare i32 @printf(ptr, ...)
@frame = global [64 x i64] zeroinitializer, align 16
@text = constant [4 x i8] c"%d\0A\00"
@kept = global ptr null
@waits = global i1 true

define void @keep(ptr %address) noinline {
  store ptr %address, ptr @kept
  ret void
}

define void @print_kept() noinline {
  %address = load ptr, ptr @kept
  %found = load i32, ptr %address
  call i32 (ptr, ...) @printf(ptr @text, i32 %found)
  ret void
}

define i32 @passes() presplitcoroutine {
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  store i32 1, ptr %slot
  call void @keep(ptr %slot)
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %body]
body:
  call void @print_kept()
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  %result = load i32, ptr %slot
  ret i32 %result
}

define i32 @stores() presplitcoroutine {
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  store i32 2, ptr %slot
  store ptr %slot, ptr @kept
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %body]
body:
  call void @print_kept()
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  %result = load i32, ptr %slot
  ret i32 %result
}

define i32 @may_finish() presplitcoroutine {
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  store i32 3, ptr %slot
  call void @keep(ptr %slot)
  %waits = load volatile i1, ptr @waits
  br i1 %waits, label %wait, label %end
wait:
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %body]
body:
  call void @print_kept()
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  %result = load i32, ptr %slot
  ret i32 %result
}

; As clang's result, it is lent only when there is no frame. The ramp wipes its frame, as freeing might.
define i32 @finishes(i1 %has_memory, i1 %waits) presplitcoroutine {
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  br i1 %has_memory, label %start, label %fail
fail:
  store i32 5, ptr %slot
  call void @keep(ptr %slot)
  br label %leave
start:
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  store i32 4, ptr %slot
  br i1 %waits, label %wait, label %free
wait:
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %free]
free:
  call void @llvm.memset.p0.i64(ptr @frame, i8 -1, i64 512, i1 true)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  br label %leave
leave:
  %result = load i32, ptr %slot
  ret i32 %result
}

; A variable that resumed code reads too is still there when the frame is gone.
define i32 @shares(i1 %waits) presplitcoroutine {
  %variable = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  store i32 6, ptr %variable
  br i1 %waits, label %wait, label %body
wait:
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %body]
body:
  %found = load i32, ptr %variable
  call i32 (ptr, ...) @printf(ptr @text, i32 %found)
  store i32 7, ptr %variable
  call void @llvm.memset.p0.i64(ptr @frame, i8 -1, i64 512, i1 true)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  %result = load i32, ptr %variable
  ret i32 %result
}

define void @wipe_stack() noinline {
  %room = alloca [256 x i8]
  call void @llvm.memset.p0.i64(ptr %room, i8 -1, i64 256, i1 true)
  ret void
}

define void @drive(ptr %ramp) noinline {
  %result = call i32 %ramp()
  call void @wipe_stack()
  call i32 (ptr, ...) @printf(ptr @text, i32 %result)
  call void @llvm.coro.resume(ptr @frame)
  ret void
}

define i32 @main() {
  call void @drive(ptr @passes)
  call void @drive(ptr @stores)
  call void @drive(ptr @may_finish)
  %finished = call i32 @finishes(i1 true, i1 false)
  call i32 (ptr, ...) @printf(ptr @text, i32 %finished)
  %failed = call i32 @finishes(i1 false, i1 false)
  call i32 (ptr, ...) @printf(ptr @text, i32 %failed)
  %shared = call i32 @shares(i1 false)
  call i32 (ptr, ...) @printf(ptr @text, i32 %shared)
  ret i32 0
}
