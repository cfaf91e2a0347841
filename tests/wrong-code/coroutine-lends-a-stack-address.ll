; A slot has one address in all its lifetimes, so a callee may keep that over a suspension.
; RUN: lindworm run -O0 %s | xargs | grep -x '1 2 3'
; RUN: lindworm run -O2 %s | xargs | grep -x '1 2 3'

declare i32 @printf(ptr, ...)
@frame = global [64 x i64] zeroinitializer, align 16
@other_frame = global [64 x i64] zeroinitializer, align 16
@text = constant [4 x i8] c"%d\0A\00"
@kept = global ptr null
@swapped = global ptr null

define void @keep(ptr %address) noinline {
  store ptr %address, ptr @kept
  ret void
}

define void @print_through(ptr %holder, ptr %slot, i32 %number) noinline {
  store i32 0, ptr %slot
  %address = load ptr, ptr %holder
  store i32 %number, ptr %address
  %found = load i32, ptr %slot
  call i32 (ptr, ...) @printf(ptr @text, i32 %found)
  ret void
}

define void @lends() presplitcoroutine {
  %lent = alloca i32
  %exchanged = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  call void @llvm.lifetime.start.p0(ptr %lent)
  call void @keep(ptr %lent)
  call void @llvm.lifetime.end.p0(ptr %lent)
  atomicrmw xchg ptr @swapped, ptr %exchanged monotonic
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %body]
body:
  call void @llvm.lifetime.start.p0(ptr %lent)
  call void @print_through(ptr @kept, ptr %lent, i32 1)
  call void @llvm.lifetime.end.p0(ptr %lent)
  call void @llvm.lifetime.start.p0(ptr %exchanged)
  call void @print_through(ptr @swapped, ptr %exchanged, i32 2)
  call void @llvm.lifetime.end.p0(ptr %exchanged)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

; The ramp runs the first round, and `.resume` the second.
define void @loops() presplitcoroutine {
entry:
  %lent = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @other_frame)
  br label %round
round:
  %is_first = phi i1 [true, %entry], [false, %wait]
  call void @llvm.lifetime.start.p0(ptr %lent)
  br i1 %is_first, label %lend, label %print
lend:
  call void @keep(ptr %lent)
  br label %wait
print:
  call void @print_through(ptr @kept, ptr %lent, i32 3)
  br label %wait
wait:
  call void @llvm.lifetime.end.p0(ptr %lent)
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %round]
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

; The ramp's stack lies far from that of the resumed part.
define void @start(ptr %ramp) noinline {
  %room = alloca [4096 x i8]
  store volatile i8 0, ptr %room
  call void %ramp()
  store volatile i8 0, ptr %room
  ret void
}

define i32 @main() {
  call void @start(ptr @lends)
  call void @llvm.coro.resume(ptr @frame)
  call void @start(ptr @loops)
  call void @llvm.coro.resume(ptr @other_frame)
  ret i32 0
}
