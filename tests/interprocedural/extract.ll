; Inputs, outputs, several exits, phis on both sides, stack slots and inherited attributes.
; RUN: lindworm opt '-passes=extract-blocks<function=f;blocks=loop+check+latch>' -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: lindworm run %s | FileCheck %s --check-prefix=OUT
; RUN: lindworm run %t.ll | FileCheck %s --check-prefix=OUT
; RUN: lindworm opt '-passes=extract-blocks<function=f;blocks=entry+other+loop+check+latch+zero+done>' %s -o %t.bc
; RUN: lindworm run %t.bc | FileCheck %s --check-prefix=OUT
; RUN: lindworm opt -passes=loop-extract -S %s | FileCheck %s
; OUT: 0 -1 31 32

@format = private constant [13 x i8] c"%d %d %d %d\0A\00"
declare i32 @printf(ptr, ...)

; CHECK-LABEL: define i32 @f(
; CHECK-NOT: lifetime
; CHECK: codeRepl:
; CHECK-NEXT: phi i32
; CHECK-NEXT: %targetBlock = call i1 @f.loop({{.*}}.loc
; CHECK: .reload = load
; CHECK: br i1 %targetBlock
; CHECK: Function Attrs: nofree noinline nounwind sspstrong uwtable{{$}}
; CHECK-NEXT: define internal i1 @f.loop({{.*}}ptr %slot{{.*}}.out) [[OWN:#[0-9]+]] {
; CHECK-NEXT: newFuncRoot:
; CHECK: @llvm.ctlz.i32(i32 %i, i1 false)
; CHECK: attributes [[OWN]] = { {{[a-z ]*}} "kept"="yes" }
define i32 @f(i32 noundef %n) nofree noinline nosync nounwind willreturn sspstrong uwtable memory(none) "kept"="yes" "thunk" {
entry:
  %slot = alloca i32
  %small = icmp ult i32 %n, 3
  br i1 %small, label %loop, label %other
other:
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ 1, %other ], [ %next, %latch ]
  call void @llvm.lifetime.start.p0(ptr %slot)
  %bits = call i32 @llvm.ctlz.i32(i32 %i, i1 false)
  store i32 %bits, ptr %slot
  switch i32 %n, label %check [ i32 0, label %zero  i32 1, label %done ]
check:
  %own = alloca i32
  store i32 %i, ptr %own
  %copy = load i32, ptr %own
  %next = add i32 %copy, 1
  %found = icmp eq i32 %n, 2
  br i1 %found, label %done, label %latch
latch:
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
zero:
  ret i32 0
done:
  %extra = phi i32 [ -32, %loop ], [ 1, %check ], [ %i, %latch ]
  %stored = load i32, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  %sum = add i32 %stored, %extra
  ret i32 %sum
}

define i32 @main() {
  %a = call i32 @f(i32 0)
  %b = call i32 @f(i32 1)
  %c = call i32 @f(i32 2)
  %d = call i32 @f(i32 3)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d)
  ret i32 0
}
