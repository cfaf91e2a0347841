; `!associated` and `!exclude` reach the sections' flags, and named metadata has its sections.
; RUN: lindworm compile %s -o %t.o && readelf -SW %t.o | FileCheck %s
; RUN: lindworm compile -S %s -o %t.s && cc -c %t.s -o %t.o && readelf -SW %t.o | FileCheck %s

; CHECK: [[#FIRST:]]{{.}} first PROGBITS
; CHECK: [[#SECOND:]]{{.}} second PROGBITS
; CHECK: facts PROGBITS {{.*}} WAL [[#FIRST]]
; CHECK: facts PROGBITS {{.*}} WAL [[#SECOND]]
; CHECK: .build.input PROGBITS {{.*}} 00 E
; CHECK: .deplibs {{.*}} 000002 01 MS
; CHECK: .GCC.command.line PROGBITS {{.*}} 01 MS

@one = global i32 1, section "first"
@two = global i32 2, section "second"
@about_one = internal global i64 1, section "facts", !associated !0
@about_two = internal global i64 2, section "facts", !associated !1
@embedded = private constant [5 x i8] c"build", section ".build.input", !exclude !2

!0 = !{ptr @one}
!1 = !{ptr @two}
!2 = !{}
!3 = !{!"m"}
!llvm.dependent-libraries = !{!3}
!llvm.commandline = !{!3}
