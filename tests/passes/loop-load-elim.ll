; RUN: opt -passes=loop-load-elim -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: lindworm run %t.ll

@numbers = global [6 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6]

; CHECK-LABEL: @sums_up(
; CHECK: [[FIRST:%.*]] = load i32
; CHECK: loop:
; CHECK: phi i32 [ [[FIRST]], %entry ], [ %sum, %loop ]
; CHECK-NOT: %before = load
; CHECK: %own = load
define void @sums_up(ptr %row, i64 %last) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %index, 1
  %behind = getelementptr i32, ptr %row, i64 %index
  %here = getelementptr i32, ptr %row, i64 %next
  %before = load i32, ptr %behind
  %own = load i32, ptr %here
  %sum = add i32 %before, %own
  store i32 %sum, ptr %here
  %more = icmp ult i64 %next, %last
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Going down, it is the higher element that the round before has stored.
; CHECK-LABEL: @sums_down(
; CHECK: loop:
; CHECK: %own = load
; CHECK-NOT: load
; CHECK: ret void
define void @sums_down(ptr %row, i64 %last) {
entry:
  br label %loop
loop:
  %index = phi i64 [ %last, %entry ], [ %next, %loop ]
  %next = add i64 %index, -1
  %behind = getelementptr i32, ptr %row, i64 %index
  %here = getelementptr i32, ptr %row, i64 %next
  %own = load i32, ptr %here
  %before = load i32, ptr %behind
  %sum = add i32 %before, %own
  store i32 %sum, ptr %here
  %more = icmp ne i64 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @writes_twice(
; CHECK: %before = load
define void @writes_twice(ptr %row, ptr %other, i64 %last) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %index, 1
  %behind = getelementptr i32, ptr %row, i64 %index
  %here = getelementptr i32, ptr %row, i64 %next
  %before = load i32, ptr %behind
  store i32 %before, ptr %here
  store i32 0, ptr %other
  %more = icmp ult i64 %next, %last
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @overlaps(
; CHECK: %before = load
define i32 @overlaps(ptr %row, i64 %last) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %index, 1
  %behind = getelementptr i8, ptr %row, i64 %index
  %here = getelementptr i8, ptr %row, i64 %next
  store i32 7, ptr %here, align 1
  %before = load i32, ptr %behind, align 1
  %more = icmp ult i64 %next, %last
  br i1 %more, label %loop, label %done
done:
  ret i32 %before
}

; CHECK-LABEL: @unrolled(
; CHECK: loop:
; CHECK-NOT: load
; CHECK: %second = mul i32 %first, 3
define void @unrolled(ptr %row, i64 %last) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %behind = getelementptr i32, ptr %row, i64 %index
  %middle = getelementptr i32, ptr %behind, i64 1
  %ahead = getelementptr i32, ptr %behind, i64 2
  %before = load i32, ptr %behind
  %first = mul i32 %before, 3
  store i32 %first, ptr %middle
  %again = load i32, ptr %middle
  %second = mul i32 %again, 3
  store i32 %second, ptr %ahead
  %next = add i64 %index, 2
  %more = icmp ult i64 %next, %last
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The sums up are 1, 3, 6, 10, 15 and 21.
define i32 @main() {
  call void @sums_up(ptr @numbers, i64 5)
  call void @sums_down(ptr @numbers, i64 5)
  %total = load i32, ptr @numbers
  %is_wrong = icmp ne i32 %total, 56
  %status = zext i1 %is_wrong to i32
  ret i32 %status
}
