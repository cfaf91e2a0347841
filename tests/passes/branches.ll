; RUN: lindworm opt -passes=jump-threading,instsimplify,simplifycfg -S %s | FileCheck %s --check-prefix=THREAD
; RUN: lindworm opt -passes=sccp,adce -S %s | FileCheck %s --check-prefix=SCCP
; RUN: lindworm opt -passes=gvn -S %s | FileCheck %s --check-prefix=GVN
; RUN: lindworm opt -passes=reassociate -S %s | FileCheck %s --check-prefix=GROUP

declare void @effect(i32)

; THREAD-LABEL: @flag(
; THREAD-NOT: phi
; THREAD: @effect(i32 1)
; THREAD-NEXT: @effect(i32 2)
define void @flag(i1 %c) {
entry:
  br i1 %c, label %set, label %test
set:
  call void @effect(i32 1)
  br label %test
test:
  %flag = phi i32 [ 1, %set ], [ 0, %entry ]
  %is_set = icmp ne i32 %flag, 0
  br i1 %is_set, label %act, label %exit
act:
  call void @effect(i32 2)
  br label %exit
exit:
  ret void
}

; SCCP-LABEL: @stays_one(
; SCCP-NOT: phi
; SCCP: ret i32 1
define i32 @stays_one(i1 %again) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1, %entry ], [ %square, %loop ]
  %unused = phi i32 [ 0, %entry ], [ %count, %loop ]
  %square = mul i32 %x, %x
  %count = add i32 %unused, 1
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %square
}

; The sum that stands for both has only the flags of both.
; GVN-LABEL: @implied(
; GVN: %sum = add nuw i32 %x, %y
; GVN: small:
; GVN-NEXT: call void @effect(i32 %sum)
; GVN-NEXT: ret i1 true
; GVN: large:
; GVN-NEXT: %unsure = icmp
define i1 @implied(i32 %x, i32 %y) {
entry:
  %sum = add nuw nsw i32 %x, %y
  %is_small = icmp ult i32 %x, 10
  br i1 %is_small, label %small, label %large
small:
  %same = add nuw i32 %y, %x
  call void @effect(i32 %same)
  %sure = icmp slt i32 %x, 20
  ret i1 %sure
large:
  %unsure = icmp slt i32 %x, 20
  ret i1 %unsure
}

; GROUP-LABEL: @literals_meet(
; GROUP-NEXT: [[BOTH:%.*]] = add i32 %x, %y
; GROUP-NEXT: add i32 [[BOTH]], 12
define i32 @literals_meet(i32 %x, i32 %y) {
  %a = add nsw i32 %x, 5
  %b = add nsw i32 %y, 7
  %sum = add nsw i32 %a, %b
  ret i32 %sum
}
