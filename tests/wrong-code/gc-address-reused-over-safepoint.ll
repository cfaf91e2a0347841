; RUN: lindworm compile -O2 %s -o %t.o && cc %t.o -w %S/Inputs/gc-address-reused-over-safepoint.c -o %t && %t | FileCheck %s
; RUN: %if qemu %{ lindworm compile -O2 --target aarch64-linux-gnu %s -o %t.o && %cross %t.o -w %S/Inputs/gc-address-reused-over-safepoint.c -o %t && %qemu %t | FileCheck %s %}
; CHECK: {{^}}live{{$}}
; CHECK-NEXT: {{^}}live{{$}}

@__LLVM_StackMaps = external hidden global i8
declare ptr addrspace(1) @make(ptr) "gc-leaf-function"
declare void @show(ptr) "gc-leaf-function"
declare void @collect()

; Each plain pointer is used at once, and none is held over the safepoint.
define void @twice(ptr addrspace(1) %text) noinline gc "statepoint-example" {
  %before = addrspacecast ptr addrspace(1) %text to ptr
  call void @show(ptr %before)
  call void @collect()
  %after = addrspacecast ptr addrspace(1) %text to ptr
  call void @show(ptr %after)
  ret void
}

define i32 @main() {
  %text = call ptr addrspace(1) @make(ptr @__LLVM_StackMaps)
  call void @twice(ptr addrspace(1) %text)
  ret i32 0
}
