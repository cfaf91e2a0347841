; RUN: lindworm compile -O2 %s -o %t.o && cc %t.o -w %S/Inputs/gc-plain-pointer-reused-after-collection.c -o %t && %t | FileCheck %s
; RUN: %if qemu %{ lindworm compile -O2 --target aarch64-linux-gnu %s -o %t.o && %cross %t.o -w %S/Inputs/gc-plain-pointer-reused-after-collection.c -o %t && %qemu %t | FileCheck %s %}
; CHECK: {{^}}10{{$}}
; CHECK-NEXT: {{^}}10{{$}}
; CHECK-NEXT: {{^}}20{{$}}
; CHECK-NEXT: {{^}}20{{$}}
; CHECK-NEXT: {{^}}30{{$}}

; Each cast to a plain pointer is used at once, with no safepoint between. The optimizer must not
; reuse an earlier cast after a collection, or move one out of a loop that collects.
@format = constant [5 x i8] c"%ld\0A\00"
@__LLVM_StackMaps = external global i8
@trips = global i64 2
declare i32 @printf(ptr, ...) "gc-leaf-function"
declare void @gc_init(ptr) "gc-leaf-function"
declare ptr addrspace(1) @gc_new(i64) "gc-leaf-function"
declare void @collect()

define void @show(ptr %object) noinline "gc-leaf-function" {
  %first = load i64, ptr %object
  call i32 (ptr, ...) @printf(ptr @format, i64 %first)
  ret void
}

define void @twice() noinline "frame-pointer"="all" gc "statepoint-example" {
  %object = call ptr addrspace(1) @gc_new(i64 10)
  %before = addrspacecast ptr addrspace(1) %object to ptr
  call void @show(ptr %before)
  call void @collect()
  %after = addrspacecast ptr addrspace(1) %object to ptr
  call void @show(ptr %after)
  ret void
}

define void @in_a_loop(i64 %n) noinline "frame-pointer"="all" gc "statepoint-example" {
entry:
  %object = call ptr addrspace(1) @gc_new(i64 20)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @collect()
  %plain = addrspacecast ptr addrspace(1) %object to ptr
  call void @show(ptr %plain)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The cast and its load stand before the collection, and only the loaded number is used after it.
define void @read_early(i64 %n) noinline "frame-pointer"="all" gc "statepoint-example" {
entry:
  %object = call ptr addrspace(1) @gc_new(i64 30)
  %plain = addrspacecast ptr addrspace(1) %object to ptr
  %first = load i64, ptr %plain
  call void @collect()
  %wanted = icmp ne i64 %n, 0
  br i1 %wanted, label %use, label %done
use:
  call i32 (ptr, ...) @printf(ptr @format, i64 %first)
  br label %done
done:
  ret void
}

define i32 @main() {
  call void @gc_init(ptr @__LLVM_StackMaps)
  %n = load volatile i64, ptr @trips
  call void @twice()
  call void @in_a_loop(i64 %n)
  call void @read_early(i64 %n)
  ret i32 0
}
