; RUN: opt -passes=loop-regroup -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: lindworm run %t.ll

@numbers = global [4 x i32] [i32 9, i32 3, i32 7, i32 5]

; CHECK-LABEL: @least(
; CHECK: [[TWO:%.*]] = call i32 @llvm.umin.i32(i32 %loaded, i32 %flipped)
; CHECK: [[THREE:%.*]] = call i32 @llvm.umin.i32(i32 [[TWO]], i32 %limit)
; CHECK: call i32 @llvm.umin.i32(i32 %raised, i32 [[THREE]])
define i32 @least(ptr %row, i32 %limit) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %carried = phi i32 [ 100, %entry ], [ %third, %loop ]
  %address = getelementptr i32, ptr %row, i64 %index
  %loaded = load i32, ptr %address
  %flipped = xor i32 %loaded, 8
  %raised = add i32 %carried, 1
  %first = call i32 @llvm.umin.i32(i32 %loaded, i32 %raised)
  %second = call i32 @llvm.umin.i32(i32 %first, i32 %flipped)
  %third = call i32 @llvm.umin.i32(i32 %limit, i32 %second)
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret i32 %third
}

; The two factors may overflow where the carried zero kept the product small.
; CHECK-LABEL: @product(
; CHECK: [[BOTH:%.*]] = mul i32 %loaded, %factor
; CHECK: mul i32 %carried, [[BOTH]]
define i32 @product(ptr %row, i32 %start, i32 %factor) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %carried = phi i32 [ %start, %entry ], [ %second, %loop ]
  %address = getelementptr i32, ptr %row, i64 %index
  %loaded = load i32, ptr %address
  %first = mul nsw i32 %carried, %loaded
  %second = mul nsw i32 %first, %factor
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret i32 %second
}

; CHECK-LABEL: @clamps(
; CHECK: %first = call i32 @llvm.smin.i32(i32 %carried, i32 %loaded)
; CHECK: %second = call i32 @llvm.smax.i32(i32 %first, i32 4)
define i32 @clamps(ptr %row) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %carried = phi i32 [ 100, %entry ], [ %second, %loop ]
  %address = getelementptr i32, ptr %row, i64 %index
  %loaded = load i32, ptr %address
  %first = call i32 @llvm.smin.i32(i32 %carried, i32 %loaded)
  %second = call i32 @llvm.smax.i32(i32 %first, i32 4)
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret i32 %second
}

define i32 @main() {
  %least = call i32 @least(ptr @numbers, i32 50)
  %product = call i32 @product(ptr @numbers, i32 1, i32 2)
  %clamped = call i32 @clamps(ptr @numbers)
  %first = xor i32 %least, 4
  %second = xor i32 %product, 15120
  %third = xor i32 %clamped, 4
  %some = or i32 %first, %second
  %any = or i32 %some, %third
  %wrong = icmp ne i32 %any, 0
  %status = zext i1 %wrong to i32
  ret i32 %status
}
