; What a ramp uses as it returns is right, even if the resumed code needs it too.
; RUN: lindworm run -O0 %s | xargs | grep -x '7 7 1 42 9'
; RUN: lindworm run -O2 %s | xargs | grep -x '7 7 1 42 9'

declare i32 @printf(ptr, ...)
@frame = global [64 x i64] zeroinitializer, align 16
@text = constant [4 x i8] c"%d\0A\00"

; It wipes its frame, as freeing might.
define i32 @finishes(i32 %n, i1 %waits) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  br i1 %waits, label %wait, label %body
wait:
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %body
                                  i8 1, label %free]
body:
  call i32 (ptr, ...) @printf(ptr @text, i32 %n)
  br label %free
free:
  call void @llvm.memset.p0.i64(ptr @frame, i8 -1, i64 512, i1 true)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret i32 %n
}

; The ramp returns one half of a slot, and the rest outlasts the suspension.
define i32 @shares(i32 %n) presplitcoroutine {
  %pair = alloca [2 x i32]
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  store i32 1, ptr %pair
  %second = getelementptr i32, ptr %pair, i64 1
  store i32 %n, ptr %second
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %body
                                  i8 1, label %end]
body:
  %kept = load i32, ptr %second
  call i32 (ptr, ...) @printf(ptr @text, i32 %kept)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  %first = load i32, ptr %pair
  ret i32 %first
}

; As clang converts a return object: before the end, when another thread may have freed the frame.
define i32 @converts(i32 %n) presplitcoroutine {
  %result = alloca [1 x i32]
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  br label %leave
leave:
  %is_ramp = call i1 @llvm.coro.is_in_ramp()
  call void @llvm.memset.p0.i64(ptr @frame, i8 -1, i64 512, i1 true)
  br i1 %is_ramp, label %convert, label %end
convert:
  %field = getelementptr i32, ptr %result, i64 0
  store i32 %n, ptr %field
  call void @llvm.memset.p0.i64(ptr @frame, i8 -1, i64 512, i1 true)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  %converted = load i32, ptr %result
  ret i32 %converted
}

define i32 @main() {
  %a = call i32 @finishes(i32 7, i1 false)
  call i32 (ptr, ...) @printf(ptr @text, i32 %a)
  %b = call i32 @shares(i32 42)
  call i32 (ptr, ...) @printf(ptr @text, i32 %b)
  call void @llvm.coro.resume(ptr @frame)
  %c = call i32 @converts(i32 9)
  call i32 (ptr, ...) @printf(ptr @text, i32 %c)
  ret i32 0
}
