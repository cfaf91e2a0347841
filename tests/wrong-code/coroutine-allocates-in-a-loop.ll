; Each round's `alloca` is new memory. One slot serves only if no round can reach an earlier one's.
; RUN: lindworm run %s | xargs | grep -x '0 1 2'
; RUN: sed 's/%first, %round/%%slot, %round/' %s | not lindworm run - 2>&1 | FileCheck %s
; CHECK: in @rounds: {{.*}}an `alloca` in a coroutine's loop

declare i32 @printf(ptr, ...)
@frame = global [64 x i64] zeroinitializer, align 16
@text = constant [4 x i8] c"%d\0A\00"

define void @rounds() presplitcoroutine {
entry:
  %first = alloca i32
  store i32 0, ptr %first
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  br label %round
round:
  %count = phi i32 [0, %entry], [%next, %round]
  %earlier = phi ptr [%first, %entry], [%first, %round]
  %slot = alloca i32
  %next = add i32 %count, 1
  store i32 %next, ptr %slot
  %old = load i32, ptr %earlier
  call i32 (ptr, ...) @printf(ptr @text, i32 %old)
  %new = load i32, ptr %slot
  store i32 %new, ptr %first
  %is_done = icmp eq i32 %next, 3
  br i1 %is_done, label %end, label %round
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

define i32 @main() {
  call void @rounds()
  ret i32 0
}
