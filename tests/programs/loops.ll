; RUN: lindworm run -O0 %s | diff - %S/loops.expected
; RUN: lindworm run -O2 %s | diff - %S/loops.expected
; Products of a loop's counter that are kept up to date, and allocas that share slots.

@line = private constant [5 x i8] c"%ld\0A\00"
@rows = global [10 x [3 x i64]] zeroinitializer

declare i32 @printf(ptr, ...)

; The last product is read after the loop, where it must be that of the last round.
define i64 @strided(i64 %start) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %row = getelementptr [3 x i64], ptr @rows, i64 %i, i64 1
  %product = mul i64 %i, 7
  store i64 %product, ptr %row
  %above = getelementptr i8, ptr %row, i64 -48
  %earlier = load i64, ptr %above
  %total = add i64 %sum, %earlier
  %next = add i64 %i, 2
  %more = icmp ult i64 %next, 10
  br i1 %more, label %loop, label %exit
exit:
  %last = mul i64 %i, 7
  %scaled = mul i64 %total, 1000
  %result = add i64 %scaled, %last
  ret i64 %result
}

define void @set(ptr %slot, i64 %value) noinline {
  store i64 %value, ptr %slot
  ret void
}

; %kept is live round the back edge, though %brief comes and goes between its markers in the text.
define i64 @lifetimes() {
entry:
  %kept = alloca i64
  %brief = alloca i64
  %later = alloca i64
  br label %start
loop:
  %round = phi i64 [ 0, %start ], [ %next, %step ]
  %done = icmp eq i64 %round, 3
  br i1 %done, label %exit, label %step
exit:
  %old = load i64, ptr %kept
  call void @llvm.lifetime.end.p0(ptr %kept)
  call void @llvm.lifetime.start.p0(ptr %later)
  call void @set(ptr %later, i64 %old)
  %result = load i64, ptr %later
  call void @llvm.lifetime.end.p0(ptr %later)
  ret i64 %result
start:
  call void @llvm.lifetime.start.p0(ptr %kept)
  call void @set(ptr %kept, i64 42)
  br label %loop
step:
  call void @llvm.lifetime.start.p0(ptr %brief)
  call void @set(ptr %brief, i64 -1)
  call void @llvm.lifetime.end.p0(ptr %brief)
  %next = add i64 %round, 1
  br label %loop
}

define i32 @main() {
  %strided = call i64 @strided(i64 3)
  call i32 (ptr, ...) @printf(ptr @line, i64 %strided)
  %kept = call i64 @lifetimes()
  call i32 (ptr, ...) @printf(ptr @line, i64 %kept)
  ret i32 0
}
