; A variable that lies in the frame is assigned as the ramp returns, when that memory has a new owner.
; RUN: lindworm run -O0 %s | xargs | grep -x '1 2 0'
; RUN: lindworm run -O2 %s | xargs | grep -x '1 2 0'

declare i32 @printf(ptr, ...)
@frame = global [8 x i64] zeroinitializer, align 16
@text = constant [4 x i8] c"%d\0A\00"

define i32 @assigns(i1 %waits) presplitcoroutine {
  %variable = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  store i32 1, ptr %variable
  br i1 %waits, label %wait, label %body
wait:
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %body]
body:
  %found = load i32, ptr %variable
  call i32 (ptr, ...) @printf(ptr @text, i32 %found)
  call void @llvm.memset.p0.i64(ptr @frame, i8 0, i64 64, i1 true)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  store i32 2, ptr %variable
  %result = load i32, ptr %variable
  ret i32 %result
}

define i32 @main() {
  %result = call i32 @assigns(i1 false)
  call i32 (ptr, ...) @printf(ptr @text, i32 %result)
  %words = load volatile <16 x i32>, ptr @frame, align 16
  %written = call i32 @llvm.vector.reduce.or(<16 x i32> %words)
  call i32 (ptr, ...) @printf(ptr @text, i32 %written)
  ret i32 0
}
