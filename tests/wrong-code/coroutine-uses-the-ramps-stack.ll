; Addresses from before `coro.begin` follow their slots to the frame, and no part restores another's stack.
; RUN: lindworm run -O0 %s | xargs | grep -x '5 6 8'
; RUN: lindworm run -O2 %s | xargs | grep -x '5 6 8'
; RUN: sed 's/%chosen = select.*/%chosen = phi ptr [%first, %entry]/' %s | not lindworm run - 2>&1 | FileCheck %s
; CHECK: in @aliases: {{.*}}an address in the frame that is merged or stored before `llvm.coro.begin`

declare i32 @printf(ptr, ...)
@frame = global [64 x i64] zeroinitializer, align 16
@text = constant [4 x i8] c"%d\0A\00"

define void @aliases(i1 %which) presplitcoroutine {
entry:
  %first = alloca i32
  %second = alloca i32
  store i32 1, ptr %first
  store i32 1, ptr %second
  br label %begin
begin:
  %chosen = select i1 %which, ptr %first, ptr %second
  %far = addrspacecast ptr %second to ptr addrspace(5)
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %body]
body:
  store i32 5, ptr %chosen
  store i32 6, ptr addrspace(5) %far
  %five = load i32, ptr %first
  %six = load i32, ptr %second
  call i32 (ptr, ...) @printf(ptr @text, i32 %five)
  call i32 (ptr, ...) @printf(ptr @text, i32 %six)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

; It prints 8 if the stack is where it was.
define void @restores() presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  %saved = call ptr @llvm.stacksave.p0()
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %body]
body:
  %before = call ptr @llvm.stacksave.p0()
  call void @llvm.stackrestore.p0(ptr %saved)
  %after = call ptr @llvm.stacksave.p0()
  %is_same = icmp eq ptr %before, %after
  %eight = select i1 %is_same, i32 8, i32 0
  call i32 (ptr, ...) @printf(ptr @text, i32 %eight)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

define void @resume_deeper() noinline {
  %room = alloca [4096 x i8]
  store volatile i8 0, ptr %room
  call void @llvm.coro.resume(ptr @frame)
  store volatile i8 0, ptr %room
  ret void
}

define i32 @main() {
  call void @aliases(i1 true)
  call void @resume_deeper()
  call void @restores()
  call void @resume_deeper()
  ret i32 0
}
