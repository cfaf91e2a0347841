; Bitcode states a location again after the phi's, which has no row. It still gives the object that
; the text does.
; RUN: lindworm opt -O0 %s -o %t.bc
; RUN: lindworm compile %s -o %t.text.o
; RUN: lindworm compile %t.bc -o %t.bitcode.o
; RUN: cmp %t.text.o %t.bitcode.o

source_filename = "rows.c"
target triple = "x86_64-unknown-linux-gnu"

define i32 @next(i32 %x) !dbg !3 {
entry:
  br label %join, !dbg !5
join:
  %same = phi i32 [ %x, %entry ], !dbg !6
  %next = add i32 %same, 1, !dbg !5
  ret i32 %next, !dbg !5
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "rows.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "next", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 2, column: 3, scope: !3)
!6 = !DILocation(line: 3, column: 3, scope: !3)
