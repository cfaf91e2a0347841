; Constants across calls, dead code, and heap blocks that move to the stack.
; RUN: lindworm opt -passes=attributor -S %s | FileCheck %s --implicit-check-not=@unreached

@cell = global i32 0
@pointer = global ptr null

declare void @use(i32)
declare void @exit(i32) noreturn
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare void @free(ptr)
declare i32 @personality(...)

define internal void @unreached() {
  call void @use(i32 0)
  ret void
}

; CHECK: define internal void @scaled()
; CHECK: call void @use(i32 21)
define internal i32 @scaled(i32 %n, i1 %odd) {
  br i1 %odd, label %never, label %always
never:
  call void @unreached()
  %again = call i32 @scaled(i32 99, i1 true)
  ret i32 %again
always:
  %product = mul i32 %n, 3
  call void @use(i32 %product)
  ret i32 %product
}

define internal void @leave() {
  call void @exit(i32 1)
  ret void
}

; What it did through its parameter, it now does to a global.
; CHECK: Function Attrs: {{.*}}memory(write
; CHECK-NEXT: define internal void @set(i32 %n)
define internal void @set(ptr %p, i32 %n) memory(argmem: write) {
  store i32 %n, ptr %p
  ret void
}

; CHECK-LABEL: @root(
; CHECK: call void @set(i32 %n)
; CHECK: call void @use(i32 21)
; CHECK-NEXT: call void @leave()
; CHECK-NEXT: unreachable
; CHECK-NOT: landingpad
define void @root(i32 %n) personality ptr @personality {
  invoke void @set(ptr @cell, i32 %n) to label %next unwind label %pad
next:
  %value = call i32 @scaled(i32 7, i1 false)
  call void @use(i32 %value)
  call void @leave()
  call void @unreached()
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

define i32 @read(ptr %p) {
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @on_stack(
; CHECK-NEXT: %block = alloca [16 x i8], align 16
; CHECK-NEXT: @llvm.memset
; CHECK-NEXT: %value = call i32 @read(ptr %block)
; CHECK-NEXT: ret
define i32 @on_stack() {
  %block = call ptr @calloc(i64 4, i64 4)
  %value = tail call i32 @read(ptr %block)
  call void @free(ptr %block)
  ret i32 %value
}

define void @release(ptr %p) {
  call void @free(ptr captures(none) %p)
  ret void
}

; CHECK-LABEL: @on_heap(
; CHECK-NOT: alloca
; CHECK-COUNT-4: @malloc
define void @on_heap(i1 %again) {
  %large = call ptr @malloc(i64 4096)
  call void @free(ptr %large)
  %kept = call ptr @malloc(i64 8)
  store ptr %kept, ptr @pointer
  %released = call ptr @malloc(i64 8)
  call void @release(ptr %released)
  br label %loop
loop:
  %repeated = call ptr @malloc(i64 8)
  br i1 %again, label %loop, label %done
done:
  ret void
}
