; Remarks, at their source positions, and the debug information of outlined code.
; RUN: lindworm opt -passes=hotcoldsplit,loop-extract,inline --remarks -S %s -o %t.ll 2>&1 | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll
; RUN: lindworm compile %t.ll -o %t.o
; RUN: lindworm compile -O2 --remarks %s -o %t.o 2>&1 | FileCheck %s --check-prefix=COMPILE
; RUN: lindworm compile -O2 %s -o %t.o 2>&1 | FileCheck %s --check-prefix=QUIET --allow-empty
; QUIET-NOT: inline

; CHECK-DAG: a.c:7:3: hotcoldsplit: in @f: outlined the cold code at %fail as @f.fail
; CHECK-DAG: a.c:9:3: hotcoldsplit: in @f: did not outline the cold code at %warn: calling it would take as much code
; CHECK-DAG: a.c:4:5: loop-extract: in @f: outlined the loop at %loop as @f.loop
; CHECK-DAG: a.c:2:3: inline: in @f: inlined @tiny
; CHECK-DAG: a.c:7:3: inline: in @f: did not inline @f.fail: the call is noinline
; CHECK-DAG: {{^}}inline: in @endless: did not inline @endless: it calls itself
; COMPILE-DAG: a.c:2:3: inline: in @f: inlined @tiny
; COMPILE-DAG: a.c:2:3: inline: in @f: did not inline @replaceable: another definition may replace it
; COMPILE-DAG: a.c:2:3: inline: in @f: did not inline @marked: it is noinline

; IR: define internal void @f.fail(i32 %next) {{#[0-9]+}} !dbg [[OWN:![0-9]+]]
; IR: #dbg_value(i32 %next, [[VARIABLE:![0-9]+]],
; IR: [[OWN]] = distinct !DISubprogram(name: "f.fail"
; IR: [[VARIABLE]] = !DILocalVariable(name: "n", scope: [[OWN]]

declare void @use(i32)
declare void @report(i32, i32, i32) cold
declare void @note() cold

define internal i32 @tiny(i32 %n) {
  ret i32 %n
}

define weak void @replaceable() {
  ret void
}

define void @marked() noinline {
  call void @use(i32 0)
  ret void
}

define void @endless() {
  call void @endless()
  ret void
}

define void @f(i32 %n) !dbg !3 {
entry:
  %start = call i32 @tiny(i32 %n), !dbg !7
  call void @replaceable(), !dbg !7
  call void @marked(), !dbg !7
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  call void @use(i32 %i), !dbg !8
  %next = lshr i32 %i, 1
  %more = icmp ugt i32 %next, 9
  br i1 %more, label %loop, label %after, !llvm.loop !11
after:
  switch i32 %next, label %done [ i32 0, label %fail  i32 1, label %warn ]
fail:
    #dbg_value(i32 %next, !6, !DIExpression(), !9)
  call void @report(i32 %next, i32 1, i32 2), !dbg !9
  call void @report(i32 %next, i32 3, i32 4), !dbg !9
  br label %done
warn:
  call void @note(), !dbg !10
  br label %done
done:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = distinct !DILexicalBlock(scope: !3, file: !1, line: 3)
!6 = !DILocalVariable(name: "n", arg: 1, scope: !3, file: !1, line: 1)
!7 = !DILocation(line: 2, column: 3, scope: !3)
!8 = !DILocation(line: 4, column: 5, scope: !5)
!9 = !DILocation(line: 7, column: 3, scope: !3)
!10 = !DILocation(line: 9, column: 3, scope: !3)
!11 = distinct !{!11, !8}
