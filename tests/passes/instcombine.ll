; RUN: lindworm opt -passes=instcombine -S %s | FileCheck %s
; The rules that the checks on small integers do not reach.
target datalayout = "e-i64:64"

@text = private constant [6 x i8] c"hello\00"
@replaceable = weak constant i32 1

declare i64 @strlen(ptr)

; CHECK-LABEL: @addresses(
; CHECK-NEXT: [[INDEX:%.*]] = sext i32 %i to i64
; CHECK-NEXT: [[ROW:%.*]] = getelementptr inbounds [12 x i8], ptr %p, i64 [[INDEX]]
; CHECK-NEXT: getelementptr inbounds nuw i8, ptr [[ROW]], i64 10
define ptr @addresses(ptr %p, i32 %i) {
  %field = getelementptr inbounds { i32, i32, i32 }, ptr %p, i32 %i, i32 2
  %half = getelementptr inbounds i16, ptr %field, i64 1
  ret ptr %half
}

; CHECK-LABEL: @constants(
; CHECK-NEXT: load i32, ptr @replaceable
; CHECK-NEXT: call i64 @strlen(ptr @text) #
; CHECK: { i64 5, i16 25960,
define { i64, i16, i32, i64 } @constants() {
  %length = call i64 @strlen(ptr @text)
  %two = load i16, ptr @text
  %unknown = load i32, ptr @replaceable
  %other = call i64 @strlen(ptr @text) nobuiltin
  %a = insertvalue { i64, i16, i32, i64 } poison, i64 %length, 0
  %b = insertvalue { i64, i16, i32, i64 } %a, i16 %two, 1
  %c = insertvalue { i64, i16, i32, i64 } %b, i32 %unknown, 2
  %d = insertvalue { i64, i16, i32, i64 } %c, i64 %other, 3
  ret { i64, i16, i32, i64 } %d
}

; Adding zero turns -0.0 into 0.0, and a third has no exact inverse.
; CHECK-LABEL: @floats(
; CHECK-NEXT: fadd float %x, 0.0
; CHECK-NEXT: fmul float {{.*}}, 2.5{{0*}}e-01
; CHECK-NEXT: fdiv float {{.*}}, 3.0
; CHECK-NEXT: ret
define float @floats(float %x) {
  %same = fadd float %x, -0.0
  %zeroed = fadd float %same, 0.0
  %wide = fpext float %zeroed to double
  %quarter = fdiv double %wide, 4.0
  %narrow = fptrunc double %quarter to float
  %third = fdiv float %narrow, 3.0
  ret float %third
}

; CHECK-LABEL: @lanes(
; CHECK-NEXT: add <2 x i32> %v, %w
; CHECK-NEXT: extractelement <2 x i32> {{.*}}, i64 0
define i32 @lanes(<2 x i32> %v, <2 x i32> %w, i32 %x) {
  %inserted = insertelement <2 x i32> %v, i32 %x, i32 1
  %sum = add <2 x i32> %inserted, %w
  %swapped = shufflevector <2 x i32> %sum, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %lane = extractelement <2 x i32> %swapped, i32 1
  ret i32 %lane
}

; CHECK-LABEL: @managed(
; CHECK-NEXT: ptrtoint
; CHECK-NEXT: inttoptr
define ptr addrspace(1) @managed(ptr addrspace(1) %p) {
  %number = ptrtoint ptr addrspace(1) %p to i64
  %again = inttoptr i64 %number to ptr addrspace(1)
  ret ptr addrspace(1) %again
}

; An index past the end names no lane, and least of all one of the shuffle's second operand.
; CHECK-LABEL: @inserted_nowhere(
; CHECK-NOT: insertelement {{.*}} i64 0
; CHECK: shufflevector {{.*}} %other
define <2 x i32> @inserted_nowhere(i32 %x, <2 x i32> %other) {
  %nowhere = insertelement <2 x i32> poison, i32 %x, i64 3
  %taken = shufflevector <2 x i32> %nowhere, <2 x i32> %other, <2 x i32> <i32 3, i32 poison>
  ret <2 x i32> %taken
}

; CHECK-LABEL: @steps_from_an_object(
; CHECK: %is_null = icmp eq ptr %unknown, null
; CHECK-NOT: icmp eq ptr %known
define i1 @steps_from_an_object(ptr nonnull %first, ptr %second, i64 %stride) {
entry:
  br label %loop
loop:
  %known = phi ptr [ %first, %entry ], [ %next_known, %loop ]
  %unknown = phi ptr [ %first, %entry ], [ %next_unknown, %loop ]
  %next_known = getelementptr inbounds i8, ptr %known, i64 %stride
  %next_unknown = getelementptr i8, ptr %unknown, i64 %stride
  %is_null = icmp eq ptr %unknown, null
  %never = icmp eq ptr %known, null
  %either = or i1 %is_null, %never
  %is_last = icmp eq ptr %next_known, %second
  br i1 %is_last, label %done, label %loop
done:
  ret i1 %either
}
