; RUN: opt -passes=switch-to-lookup,globalopt -S %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK: @read = internal constant i32 7
; CHECK: @written = internal global i32 7
; CHECK: @shown = internal global i32 7
; CHECK: private unnamed_addr constant [5 x i32] [i32 9, i32 4, i32 8, i32 2, i32 -1]
@read = internal global i32 7
@written = internal global i32 7
@shown = internal global i32 7

declare void @show(ptr)

define void @touch() {
  %x = load i32, ptr @read
  store i32 %x, ptr @written
  call void @show(ptr @shown)
  ret void
}

; CHECK-LABEL: @choose(
; CHECK-NOT: switch
; CHECK: load i32
define i32 @choose(i32 %x) {
entry:
  switch i32 %x, label %done [
    i32 3, label %a
    i32 4, label %b
    i32 5, label %c
    i32 6, label %d
  ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
d:
  br label %done
done:
  %y = phi i32 [ -1, %entry ], [ 9, %a ], [ 4, %b ], [ 8, %c ], [ 2, %d ]
  ret i32 %y
}
