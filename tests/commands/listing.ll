; Assembly has instructions, labels, unwind steps and source lines, and can be edited.
; RUN: lindworm compile --target x86_64 -S %s -o %t.s && FileCheck %s < %t.s
; RUN: cc %t.s -o %t && %t; test $? = 42
; RUN: readelf --debug-dump=decodedline %t | FileCheck %s --check-prefix=LINES
; RUN: llc -O2 -mtriple=x86_64 -relocation-model=pic %s -o %t.s && FileCheck %s < %t.s
; RUN: sed 's/^\t\.loc .*/&; nop; nop; nop/' %t.s > %t.longer.s
; RUN: cc %t.longer.s -o %t && %t; test $? = 42
; RUN: %if qemu %{ llc -O2 -mtriple=aarch64 -relocation-model=pic %s -o %t.s && FileCheck %s --check-prefix=ARM < %t.s %}
; RUN: %if qemu %{ %cross %t.s -o %t && %qemu %t; test $? = 42 %}

; CHECK:       .file 1 "/source" "pick.c"
; CHECK-LABEL: {{^}}pick:
; CHECK:       .cfi_startproc
; CHECK:       .loc 1 2 3 prologue_end
; CHECK:       lea [[TABLE:\.LBB[0-9]+_data[0-9]+]](%rip)
; CHECK:       [[THREE:\.LBB[0-9_]+]]: # %three
; CHECK:       .cfi_endproc
; CHECK:       [[TABLE]]:
; CHECK:       .long [[THREE]]-[[TABLE]]
; CHECK-LABEL: {{^}}main:
; CHECK:       call pick@PLT

; LINES: pick.c 2{{ }}
; LINES: pick.c 7{{ }}

; ARM:       adr {{x[0-9]+}}, .LBB
; ARM:       // %three
; ARM-LABEL: {{^}}main:
; ARM:       bl pick

@seen = internal global i32 0

define i32 @pick(i32 %n) !dbg !3 {
entry:
  switch i32 %n, label %other [
    i32 0, label %zero
    i32 1, label %one
    i32 2, label %two
    i32 3, label %three
    i32 4, label %four
  ], !dbg !4
zero:
  store volatile i32 0, ptr @seen, !dbg !5
  ret i32 39, !dbg !5
one:
  store volatile i32 1, ptr @seen, !dbg !6
  ret i32 40, !dbg !6
two:
  store volatile i32 2, ptr @seen, !dbg !5
  ret i32 41, !dbg !5
three:
  store volatile i32 3, ptr @seen, !dbg !6
  ret i32 42, !dbg !6
four:
  store volatile i32 4, ptr @seen, !dbg !5
  ret i32 43, !dbg !5
other:
  store volatile i32 5, ptr @seen, !dbg !6
  ret i32 44, !dbg !6
}

define i32 @main() {
  %picked = call i32 @pick(i32 3)
  ret i32 %picked
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "pick.c", directory: "/source")
!3 = distinct !DISubprogram(name: "pick", file: !2, line: 1, type: !DISubroutineType(types: !{}), unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 2, column: 3, scope: !3)
!5 = !DILocation(line: 5, column: 3, scope: !3)
!6 = !DILocation(line: 7, column: 3, scope: !3)
