; RUN: lindworm run -O0 %s
; RUN: %if qemu %{ lindworm compile --target aarch64-linux-gnu %s -o %t.o && %cross %t.o -o %t && %qemu %t %}
; RUN: lindworm compile -O0 %s -o %t.o && readelf --debug-dump=decodedline %t.o | FileCheck %s
; RUN: lindworm llc -O2 -filetype=obj -relocation-model=pic %s -o %t.o && readelf --debug-dump=decodedline %t.o | FileCheck %s --check-prefix=MOVED
; RUN: lindworm compile -O0 --target aarch64-linux-gnu %s -o %t.o && readelf --debug-dump=decodedline %t.o | FileCheck %s
; RUN: lindworm llc -O2 -filetype=obj -relocation-model=pic -mtriple=aarch64-linux-gnu %s -o %t.o && readelf --debug-dump=decodedline %t.o | FileCheck %s --check-prefix=MOVED
; Each line keeps its code when -O2 moves the cold block to the end.

; CHECK: lines.c 2{{ }}
; CHECK: lines.c 3{{ }}
; CHECK: lines.c 4{{ }}

; MOVED: lines.c 2{{ }}
; MOVED: lines.c 4{{ }}
; MOVED: lines.c 3{{ }}

declare void @abort() cold noreturn

define i32 @main(i32 %count) !dbg !3 {
  %is.wrong = icmp ne i32 %count, 1, !dbg !5
  br i1 %is.wrong, label %fail, label %done, !dbg !5
fail:
  call void @abort(), !dbg !6
  unreachable, !dbg !6
done:
  %status = sub i32 %count, 1, !dbg !7
  ret i32 %status, !dbg !7
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "lines.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "main", scope: !1, file: !1, line: 1, type: !4, scopeLine: 1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{null})
!5 = !DILocation(line: 2, scope: !3)
!6 = !DILocation(line: 3, scope: !3)
!7 = !DILocation(line: 4, scope: !3)
