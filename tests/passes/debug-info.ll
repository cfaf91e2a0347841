; RUN: lindworm opt -passes='default<O2>' -verify-each -S %s | FileCheck %s
; Locations survive inlining, and a promoted variable is described by its values.

; CHECK-LABEL: @outer(
; CHECK-NEXT: #dbg_value(i32 %n, [[VARIABLE:![0-9]+]], !DIExpression(),
; CHECK-NEXT: mul i32 %n, %n, !dbg [[PRODUCT:![0-9]+]]
; CHECK-DAG: [[VARIABLE]] = !DILocalVariable(name: "x"
; CHECK-DAG: [[PRODUCT]] = !DILocation(line: 2, scope: {{![0-9]+}}, inlinedAt: [[CALL:![0-9]+]])
; CHECK-DAG: [[CALL]] = distinct !DILocation(line: 5,
define internal i32 @square(i32 %x) !dbg !3 {
  %slot = alloca i32
  store i32 %x, ptr %slot
    #dbg_declare(ptr %slot, !6, !DIExpression(), !DILocation(line: 1, scope: !3))
  %value = load i32, ptr %slot, !dbg !DILocation(line: 2, scope: !3)
  %product = mul i32 %value, %value, !dbg !DILocation(line: 2, scope: !3)
  ret i32 %product, !dbg !DILocation(line: 2, scope: !3)
}

define i32 @outer(i32 %n) !dbg !4 {
  %result = call i32 @square(i32 %n), !dbg !DILocation(line: 5, scope: !4)
  ret i32 %result, !dbg !DILocation(line: 6, scope: !4)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "square.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "square", file: !1, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "outer", file: !1, line: 4, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{})
!6 = !DILocalVariable(name: "x", arg: 1, scope: !3, file: !1, line: 1, type: !7)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
