; RUN: lindworm llc -O2 %s -o - | FileCheck %s
; No probe lies below the stack pointer.

declare void @use(ptr)

; CHECK-LABEL: {{^}}two_pages:
; CHECK: sub $0x1000, %rsp
; CHECK: test %eax, (%rsp)
; CHECK: sub $0x1000, %rsp
; CHECK: test %eax, (%rsp)
; CHECK: sub $0x718, %rsp
define void @two_pages() "probe-stack"="inline-asm" {
  %room = alloca [10000 x i8]
  call void @use(ptr %room)
  ret void
}

; CHECK-LABEL: {{^}}many_pages:
; CHECK: test %eax, (%rsp)
; CHECK: sub $0x1000, %rsp
; CHECK: cmp %r11, %rsp
define void @many_pages() "probe-stack"="inline-asm" {
  %room = alloca [1000000 x i8]
  call void @use(ptr %room)
  ret void
}

; CHECK-LABEL: {{^}}small_guard:
; CHECK: sub $0x400, %rsp
; CHECK: test %eax, (%rsp)
define void @small_guard() "probe-stack"="inline-asm" "stack-probe-size"="1024" {
  %room = alloca [2000 x i8]
  call void @use(ptr %room)
  ret void
}
