; RUN: lindworm run -O0 %s | diff - %S/parse-front-end-syntax.expected
; RUN: lindworm run -O2 %s | diff - %S/parse-front-end-syntax.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lm -o %t
; RUN: %t | diff - %S/parse-front-end-syntax.expected
; The reader accepts what real front ends print: quoted and escaped names, comdats, forward
; aliases, hex floats, empty inline asm, scope metadata, debug records and recent flags.

source_filename = "odd \22name\22.src"

%"core::Option<&[u8; 4]>" = type { i8, %"late type" }
%"late type" = type <{ i8, i32, {}, [0 x i16] }>

$"once<T>" = comdat any

@"short name" = internal alias i32 (i32), ptr @"a b\2Cc;d"
@0 = private unnamed_addr constant <{ [21 x i8], [1 x i8] }> <{ [21 x i8] c"%d %d %g %g %d %s %d\0A", [1 x i8] zeroinitializer }>, align 1
@-dash.$ = internal constant [8 x i8] c"x;\22q\22\5C\\\00"
@"\01raw_symbol" = internal global %"core::Option<&[u8; 4]>" { i8 1, %"late type" <{ i8 2, i32 u0x2A, {} zeroinitializer, [0 x i16] undef }> }, align 4
@inner = internal constant ptr getelementptr inbounds nuw (i8, ptr @"\01raw_symbol", i64 2), align 8
@llvm.compiler.used = appending global [1 x ptr] [ptr @inner], section "llvm.metadata"

define internal noundef range(i32 0, 1000) i32 @"a b\2Cc;d"(i32 noundef %0) unnamed_addr #0 {
  %2 = icmp samesign ult i32 %0, 10
  br i1 %2, label %"drop<Vec<T>>.exit.i", label %3, !prof !{!"branch_weights", !"expected", i32 2000, i32 1}
3:
  br label %"drop<Vec<T>>.exit.i"
"drop<Vec<T>>.exit.i":   ; preds = %3, %1
  %"1" = phi i32 [ 64, %1 ], [ 128, %3 ]
  %define = or disjoint i32 %"1", %0
  ret i32 %define
}

define linkonce_odr hidden void @"once<T>"(ptr dead_on_unwind noalias writable writeonly sret([4 x i8]) align 4 captures(none) initializes((0, 4)) %out, ptr readonly captures(address, read_provenance) %in) #1 comdat !dbg !8 {
start:
  tail call void @llvm.experimental.noalias.scope.decl(metadata !3)
  %p = load ptr, ptr %in, align 8, !nonnull !{}, !noundef !{}, !alias.scope !3
  %v = load i32, ptr %p, align 1, !noalias !3
    #dbg_value(i32 %v, !11, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !13)
  tail call void asm sideeffect "", "r,~{memory}"(ptr %p) #2, !srcloc !14
  store i32 %v, ptr %out, align 4, !dbg !13
  ret void
}

define dso_local i32 @main() #0 {
  %slot = alloca [4 x i8], i32 1, align 4
  call void @llvm.lifetime.start.p0(ptr nonnull %slot)
  call void @"once<T>"(ptr sret([4 x i8]) align 4 %slot, ptr @inner)
  %a = load atomic i32, ptr %slot syncscope("singlethread") monotonic, align 4
  call void @llvm.lifetime.end.p0(ptr nonnull %slot)
  %b = notail call i32 @"short name"(i32 5)
  %c = fpext nnan float 0x3FB99999A0000000 to double
  %d = fmul reassoc nsz arcp double -2.500000e-01, 0x4030000000000000
  %v = add nuw nsw <4 x i32> splat (i32 3), <i32 1, i32 poison, i32 20, i32 4>
  %e = extractelement <4 x i32> %v, i64 2
  %n = trunc nuw nsw i32 %e to i8
  %f = zext nneg i8 %n to i32
  %h = bitcast half 0xH3C00 to i16
  %g = sext i16 %h to i32
  %1 = call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @0, i32 %a, i32 %b, double %c, double %d, i32 %f, ptr @-dash.$, i32 %g)
  ret i32 0
}

declare i32 @printf(ptr, ...)
declare void @llvm.experimental.noalias.scope.decl(metadata)
declare void @llvm.lifetime.start.p0(ptr captures(none))
declare void @llvm.lifetime.end.p0(ptr captures(none))

attributes #0 = { nounwind uwtable(sync) "frame-pointer"="non-leaf" "no value" }
attributes #1 = { inlinehint nonlazybind memory(readwrite, argmem: readwrite, inaccessiblemem: readwrite) }
attributes #2 = { nounwind }

!llvm.module.flags = !{!0, !1}
!llvm.dbg.cu = !{!6}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !{i32 7, !"Dwarf Version", i32 4}
!3 = !{!4}
!4 = distinct !{!4, !5, !"once<T>: %in"}
!5 = distinct !{!5, !"once<T>"}
!6 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !7, producer: "by hand", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug)
!7 = !DIFile(filename: "odd.src", directory: ".")
!8 = distinct !DISubprogram(name: "once<T>", scope: !7, file: !7, line: 1, type: !9, scopeLine: 1, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !6, retainedNodes: !{})
!9 = !DISubroutineType(types: !{null})
!11 = !DILocalVariable(name: "next", scope: !8, file: !7, line: 2, type: !12)
!12 = !DIBasicType(name: "u32", size: 32, encoding: DW_ATE_unsigned)
!13 = !DILocation(line: 2, column: 9, scope: !8)
!14 = !{i64 0}
