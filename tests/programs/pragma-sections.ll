; RUN: lindworm compile -O0 -S %s -o %t.s && cc %t.s -o %t && %t | diff - %S/pragma-sections.expected
; RUN: lindworm compile -O2 -S %s -o %t.s && cc %t.s -o %t && %t | diff - %S/pragma-sections.expected
; `#pragma clang section` names the section for each kind of variable.
@format = private constant [10 x i8] c"%d %d %d\0A\00"
@zeroed = global i32 0 #0
@filled = global i32 5 #0
@fixed = constant i32 6 #0
@__start_own_bss = extern_weak global i8
@__start_own_data = extern_weak global i8
@__start_own_rodata = extern_weak global i8
declare i32 @printf(ptr, ...)

define weak i32 @same(ptr %one, ptr %other) noinline {
  %is = icmp eq ptr %one, %other
  %answer = zext i1 %is to i32
  ret i32 %answer
}

define i32 @main() {
  %a = call i32 @same(ptr @zeroed, ptr @__start_own_bss)
  %b = call i32 @same(ptr @filled, ptr @__start_own_data)
  %c = call i32 @same(ptr @fixed, ptr @__start_own_rodata)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c)
  ret i32 0
}

attributes #0 = { "bss-section"="own_bss" "data-section"="own_data" "rodata-section"="own_rodata" }

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}
