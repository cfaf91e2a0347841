; clang may have a constructor build the result ahead of the first suspension, and reads it when the
; frame is gone. A callee that keeps the address, however far down, still sends the slot to the frame.
; RUN: lindworm run -O0 %s | xargs | grep -x '1 2 3'
; RUN: lindworm run -O2 %s | xargs | grep -x '1 2 3'

declare i32 @printf(ptr, ...)
@frame = global [64 x i64] zeroinitializer, align 16
@text = constant [4 x i8] c"%d\0A\00"
@kept = global ptr null

@construct = alias void (ptr, i32), ptr @construct_base

define void @construct_base(ptr %this, i32 %number) noinline {
  %this.addr = alloca ptr
  store ptr %this, ptr %this.addr
  %object = load ptr, ptr %this.addr
  call void @set(ptr %object, i32 %number)
  ret void
}

define linkonce_odr void @set(ptr %field, i32 %number) noinline {
  store i32 %number, ptr %field
  ret void
}

define void @hand_on(ptr %address) noinline {
  %same = bitcast ptr %address to ptr
  call void @keep(ptr %same)
  ret void
}

define void @keep(ptr %address) noinline {
  store ptr %address, ptr @kept
  ret void
}

define i32 @constructs(i1 %has_memory, i1 %waits) presplitcoroutine {
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  br i1 %has_memory, label %start, label %fail
fail:
  call void @construct(ptr %slot, i32 2)
  br label %leave
start:
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  call void @construct(ptr %slot, i32 1)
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

define i32 @lends() presplitcoroutine {
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  call void @construct(ptr %slot, i32 3)
  call void @hand_on(ptr %slot)
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %body]
body:
  %address = load ptr, ptr @kept
  %found = load i32, ptr %address
  call i32 (ptr, ...) @printf(ptr @text, i32 %found)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  %result = load i32, ptr %slot
  ret i32 %result
}

define void @wipe_stack() noinline {
  %room = alloca [256 x i8]
  call void @llvm.memset.p0.i64(ptr %room, i8 -1, i64 256, i1 true)
  ret void
}

define void @start() noinline {
  %room = alloca [64 x i8]
  call void @llvm.memset.p0.i64(ptr %room, i8 0, i64 64, i1 true)
  call i32 @lends() noinline
  ret void
}

define i32 @main() {
  %built = call i32 @constructs(i1 true, i1 false)
  call i32 (ptr, ...) @printf(ptr @text, i32 %built)
  %failed = call i32 @constructs(i1 false, i1 false)
  call i32 (ptr, ...) @printf(ptr @text, i32 %failed)
  call void @start()
  call void @wipe_stack()
  call void @llvm.coro.resume(ptr @frame)
  ret i32 0
}
