; `-fcf-protection`: every indirect jump lands on `endbr64`, or has `notrack`.
; RUN: lindworm llc -O0 -mtriple=x86_64 %s -o - | FileCheck %s
; RUN: lindworm llc -O2 -mtriple=x86_64 %s -o - | FileCheck %s
; RUN: lindworm compile --target x86_64 %s -o %t.o && readelf -n %t.o | grep "IBT, SHSTK"

declare i32 @setjmp(ptr) returns_twice
declare void @thrower()
declare i32 @__gxx_personality_v0(...)

; CHECK-LABEL: {{^}}table:
; CHECK: endbr64
; CHECK: notrack jmp
; CHECK-NOT: endbr64
define i32 @table(i32 %key) {
  switch i32 %key, label %other [ i32 0, label %a  i32 1, label %b  i32 2, label %c
                                  i32 3, label %d  i32 4, label %e ]
a:
  ret i32 11
b:
  ret i32 22
c:
  ret i32 33
d:
  ret i32 44
e:
  ret i32 55
other:
  ret i32 66
}

; CHECK-LABEL: {{^}}computed:
; CHECK-COUNT-3: endbr64
define i32 @computed(i1 %which) {
  %to = select i1 %which, ptr blockaddress(@computed, %one), ptr blockaddress(@computed, %two)
  indirectbr ptr %to, [label %one, label %two]
one:
  ret i32 1
two:
  ret i32 2
}

; CHECK-LABEL: {{^}}twice:
; CHECK: call setjmp
; CHECK-NEXT: endbr64
define i32 @twice(ptr %buffer) {
  %again = call i32 @setjmp(ptr %buffer)
  ret i32 %again
}

; CHECK-LABEL: {{^}}catcher:
; CHECK: call thrower
; CHECK: endbr64
define i32 @catcher() personality ptr @__gxx_personality_v0 {
  invoke void @thrower() to label %done unwind label %pad
done:
  ret i32 0
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret i32 1
}

; CHECK-LABEL: {{^}}unchecked:
; CHECK-NOT: endbr64
; CHECK: notrack call
define void @unchecked(ptr %callee) nocf_check {
  call void %callee() nocf_check
  ret void
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"cf-protection-branch", i32 1}
!1 = !{i32 8, !"cf-protection-return", i32 1}
