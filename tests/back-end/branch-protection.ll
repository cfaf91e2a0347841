; `-mbranch-protection`. qemu enforces it in a library that has the note, and checks each signature.
; RUN: lindworm llc -O0 %s -o - | FileCheck %s
; RUN: lindworm llc -O2 %s -o - | FileCheck %s
; RUN: %if qemu %{ lindworm compile -O0 %s -o %t.o && %cross -shared -nostartfiles %t.o -lstdc++ -o %t.so %}
; RUN: %if qemu %{ %cross %S/branch-protection.c %t.so -lstdc++ -o %t && %qemu %t %}
; RUN: %if qemu %{ lindworm compile -O2 %s -o %t.o && %cross -shared -nostartfiles %t.o -lstdc++ -o %t.so %}
; RUN: %if qemu %{ %cross %S/branch-protection.c %t.so -lstdc++ -o %t && %qemu %t %}
; RUN: lindworm compile %s -o %t.o && readelf -n %t.o | grep "BTI, PAC"

; The word is `bti c`. Those below that end in 9f are `bti j`.
; CHECK-LABEL: {{^}}marked:
; CHECK: bti c
target triple = "aarch64-unknown-linux-gnu"

define weak i32 @marked(i32 %same) "branch-target-enforcement" {
  ret i32 %same
}

declare i32 @setjmp(ptr) returns_twice
declare void @thrower()
declare i32 @__gxx_personality_v0(...)

; CHECK-LABEL: {{^}}table:
; CHECK-COUNT-5: bti j{{$}}
define i32 @table(i32 %key) #0 {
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
; CHECK-COUNT-2: bti j{{$}}
define i32 @computed(i1 %which) #0 {
  %to = select i1 %which, ptr blockaddress(@computed, %one), ptr blockaddress(@computed, %two)
  indirectbr ptr %to, [label %one, label %two]
one:
  ret i32 1
two:
  ret i32 2
}

; CHECK-LABEL: {{^}}twice:
; CHECK: paciasp
; CHECK: setjmp
; CHECK: bti j{{$}}
; CHECK: autiasp
define i32 @twice(ptr %buffer) #0 {
  %again = call i32 @setjmp(ptr %buffer)
  ret i32 %again
}

; CHECK-LABEL: {{^}}catcher:
; CHECK: bti j{{$}}
define i32 @catcher() #0 personality ptr @__gxx_personality_v0 {
  invoke void @passer() to label %done unwind label %pad
done:
  ret i32 0
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret i32 1
}

; CHECK-LABEL: {{^}}passer:
; CHECK: pacibsp
; CHECK: autibsp
define weak void @passer() #1 {
  call void @thrower()
  ret void
}

; CHECK-LABEL: {{^}}onward:
; CHECK: autibsp
; CHECK: br x16
define i32 @onward(ptr %callee) #1 {
  %result = musttail call i32 %callee(ptr null)
  ret i32 %result
}

; CHECK-LABEL: {{^}}caller:
; CHECK: xpaclri
define ptr @caller() #1 {
  %address = call ptr @llvm.returnaddress(i32 0)
  ret ptr %address
}

attributes #0 = { "branch-target-enforcement" "sign-return-address"="non-leaf" }
attributes #1 = { "branch-target-enforcement" "sign-return-address"="all" "sign-return-address-key"="b_key" }

!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"branch-target-enforcement", i32 2}
!1 = !{i32 8, !"sign-return-address", i32 2}
