; RUN: opt -passes='licm' -S %s | FileCheck %s

declare void @use(ptr)
declare void @sink(i32) memory(none)

; The later store must stay the later, whatever their tags.
; CHECK-LABEL: @two_types(
; CHECK: loop:
; CHECK: store i32
; CHECK-NEXT: store float
; CHECK: done:
define void @two_types(ptr %whole, ptr %float, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  store i32 %i, ptr %whole, !tbaa !3
  store float 1.0, ptr %float, !tbaa !4
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @speculated(
; CHECK: load i32, ptr %cell, align 4{{$}}
; CHECK: loop:
define void @speculated(ptr align 4 dereferenceable(4) %cell, i1 %which, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %which, label %read, label %latch
read:
  %value = load i32, ptr %cell, !tbaa !3, !noundef !{}
  call void @sink(i32 %value)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @division(
; CHECK: divide:
; CHECK-NEXT: udiv
define void @division(i32 %by, i1 %which, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %which, label %divide, label %latch
divide:
  %value = udiv i32 7, %by
  call void @sink(i32 %value)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @managed(
; CHECK: loop:
; CHECK: ptrtoint
define void @managed(ptr addrspace(1) %object, i32 %n) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %address = ptrtoint ptr addrspace(1) %object to i32
  call void @sink(i32 %address)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; An `i1` cannot carry the byte's other bits through a loop that never stores.
; CHECK-LABEL: @narrow_store(
; CHECK-NOT: load i1
; CHECK: write:
; CHECK-NEXT: store i1 true, ptr %slot
define i8 @narrow_store(i1 %which, i32 %n) {
entry:
  %slot = alloca i8
  store i8 254, ptr %slot
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %which, label %write, label %latch
write:
  store i1 true, ptr %slot
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %byte = load i8, ptr %slot
  ret i8 %byte
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
