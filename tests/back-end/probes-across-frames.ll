; AArch64's calls touch no stack, so a frame under a page is probed too, unless it is small.
; RUN: lindworm llc -O0 %s -o - | FileCheck %s
; RUN: lindworm llc -O2 %s -o - | FileCheck %s
; RUN: %if qemu %{ lindworm compile -O0 %s -o %t.o && %cross -static %t.o %S/probes-across-frames.c -o %t && %qemu %t | grep "^0 calls" %}
; RUN: %if qemu %{ lindworm compile -O2 %s -o %t.o && %cross -static %t.o %S/probes-across-frames.c -o %t && %qemu %t | grep "^0 calls" %}

; CHECK-LABEL: {{^}}inner:
; CHECK: stp x29, x30
; CHECK: ldr xzr, [sp]
; CHECK-LABEL: {{^}}outer:
; CHECK: ldr xzr, [sp]
target triple = "aarch64-unknown-linux-gnu"

; Each frame is under a page, but together they are nearly two.
define weak void @inner(ptr %unused) noinline nounwind "probe-stack"="inline-asm" {
  %room = alloca [4000 x i8], align 16
  store volatile i8 1, ptr %room
  ret void
}

define void @outer() nounwind "probe-stack"="inline-asm" {
  %room = alloca [4000 x i8], align 16
  call void @inner(ptr %room)
  ret void
}
