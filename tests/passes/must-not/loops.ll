; RUN: opt -passes='loop-rotate,loop-unroll,indvars,loop-deletion' -S %s | FileCheck %s

declare void @use(ptr) "gc-leaf-function"
declare void @together() convergent

; Nothing says that it ends.
; CHECK-LABEL: @endless(
; CHECK: br i1 %again
define void @endless(i1 %again) {
entry:
  br label %loop
loop:
  br i1 %again, label %loop, label %done
done:
  ret void
}

; Rotation would put the back edge, and its poll, between the cast and its use.
; CHECK-LABEL: @managed(
; CHECK: addrspacecast
; CHECK-NOT: addrspacecast
define void @managed(ptr addrspace(1) %object, i1 %again) gc "statepoint-example" {
entry:
  br label %test
test:
  %plain = addrspacecast ptr addrspace(1) %object to ptr
  br i1 %again, label %body, label %done
body:
  call void @use(ptr %plain)
  br label %test
done:
  ret void
}

; CHECK-LABEL: @convergent(
; CHECK: call void @together()
; CHECK-NOT: call void @together()
define void @convergent(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  call void @together()
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 2
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The counter may wrap, so it keeps its width.
; CHECK-LABEL: @wrapping(
; CHECK: sext i32 %i to i64
define void @wrapping(ptr %array, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %index = sext i32 %i to i64
  %at = getelementptr i8, ptr %array, i64 %index
  store i8 0, ptr %at
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
