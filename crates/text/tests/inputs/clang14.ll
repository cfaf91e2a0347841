; ModuleID = 'clang14.c'
source_filename = "clang14.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.big = type { [5 x i64] }

@.str = private unnamed_addr constant [6 x i8] c"hello\00", align 1

; Function Attrs: nounwind uwtable
define dso_local void @copy(%struct.big* noalias nocapture writeonly sret(%struct.big) align 8 %0, %struct.big* nocapture noundef byval(%struct.big) align 8 %1, i32 noundef %2) local_unnamed_addr #0 !dbg !18 {
  %4 = alloca %struct.big, align 8
  call void @llvm.dbg.declare(metadata %struct.big* %1, metadata !29, metadata !DIExpression()), !dbg !32
  call void @llvm.dbg.value(metadata i32 %2, metadata !30, metadata !DIExpression()), !dbg !33
  %5 = bitcast %struct.big* %4 to i8*, !dbg !34
  call void @llvm.lifetime.start.p0i8(i64 40, i8* nonnull %5) #6, !dbg !34
  call void @llvm.dbg.declare(metadata %struct.big* %4, metadata !31, metadata !DIExpression()), !dbg !35
  call void @fill(%struct.big* noundef nonnull %4) #6, !dbg !36
  %6 = sext i32 %2 to i64, !dbg !37
  %7 = getelementptr inbounds %struct.big, %struct.big* %4, i64 0, i32 0, i64 %6, !dbg !37
  %8 = load i64, i64* %7, align 8, !dbg !37, !tbaa !38
  %9 = add nsw i64 %8, ptrtoint ([6 x i8]* @.str to i64), !dbg !42
  %10 = getelementptr inbounds %struct.big, %struct.big* %1, i64 0, i32 0, i64 1, !dbg !43
  store i64 %9, i64* %10, align 8, !dbg !44, !tbaa !38
  %11 = bitcast %struct.big* %0 to i8*, !dbg !45
  %12 = bitcast %struct.big* %1 to i8*, !dbg !45
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* noundef nonnull align 8 dereferenceable(40) %11, i8* noundef nonnull align 8 dereferenceable(40) %12, i64 40, i1 false), !dbg !45, !tbaa.struct !46
  call void @llvm.lifetime.end.p0i8(i64 40, i8* nonnull %5) #6, !dbg !48
  ret void, !dbg !48
}

; Function Attrs: mustprogress nofree nosync nounwind readnone speculatable willreturn
declare void @llvm.dbg.declare(metadata, metadata, metadata) #1

; Function Attrs: argmemonly mustprogress nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #2

declare !dbg !49 void @fill(%struct.big* noundef) local_unnamed_addr #3

; Function Attrs: argmemonly mustprogress nofree nounwind willreturn
declare void @llvm.memcpy.p0i8.p0i8.i64(i8* noalias nocapture writeonly, i8* noalias nocapture readonly, i64, i1 immarg) #4

; Function Attrs: argmemonly mustprogress nofree nosync nounwind willreturn
declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture) #2

; Function Attrs: nofree nosync nounwind readnone speculatable willreturn
declare void @llvm.dbg.value(metadata, metadata, metadata) #5

attributes #0 = { nounwind uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress nofree nosync nounwind readnone speculatable willreturn }
attributes #2 = { argmemonly mustprogress nofree nosync nounwind willreturn }
attributes #3 = { "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { argmemonly mustprogress nofree nounwind willreturn }
attributes #5 = { nofree nosync nounwind readnone speculatable willreturn }
attributes #6 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!11, !12, !13, !14, !15, !16}
!llvm.ident = !{!17}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, producer: "Debian clang version 14.0.6", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, retainedTypes: !2, globals: !4, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "clang14.c", directory: ".", checksumkind: CSK_MD5, checksum: "2d8a19be4f96aaf59a5f5cfb20a95ff2")
!2 = !{!3}
!3 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!4 = !{!5}
!5 = !DIGlobalVariableExpression(var: !6, expr: !DIExpression())
!6 = distinct !DIGlobalVariable(name: "greeting", scope: !0, file: !1, line: 4, type: !7, isLocal: true, isDefinition: true)
!7 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !8)
!8 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !9, size: 64)
!9 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !10)
!10 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!11 = !{i32 7, !"Dwarf Version", i32 5}
!12 = !{i32 2, !"Debug Info Version", i32 3}
!13 = !{i32 1, !"wchar_size", i32 4}
!14 = !{i32 7, !"PIC Level", i32 2}
!15 = !{i32 7, !"PIE Level", i32 2}
!16 = !{i32 7, !"uwtable", i32 1}
!17 = !{!"Debian clang version 14.0.6"}
!18 = distinct !DISubprogram(name: "copy", scope: !1, file: !1, line: 6, type: !19, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !28)
!19 = !DISubroutineType(types: !20)
!20 = !{!21, !21, !27}
!21 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "big", file: !1, line: 2, size: 320, elements: !22)
!22 = !{!23}
!23 = !DIDerivedType(tag: DW_TAG_member, name: "parts", scope: !21, file: !1, line: 2, baseType: !24, size: 320)
!24 = !DICompositeType(tag: DW_TAG_array_type, baseType: !3, size: 320, elements: !25)
!25 = !{!26}
!26 = !DISubrange(count: 5)
!27 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!28 = !{!29, !30, !31}
!29 = !DILocalVariable(name: "from", arg: 1, scope: !18, file: !1, line: 6, type: !21)
!30 = !DILocalVariable(name: "i", arg: 2, scope: !18, file: !1, line: 6, type: !27)
!31 = !DILocalVariable(name: "made", scope: !18, file: !1, line: 7, type: !21)
!32 = !DILocation(line: 6, column: 28, scope: !18)
!33 = !DILocation(line: 0, scope: !18)
!34 = !DILocation(line: 7, column: 3, scope: !18)
!35 = !DILocation(line: 7, column: 14, scope: !18)
!36 = !DILocation(line: 8, column: 3, scope: !18)
!37 = !DILocation(line: 9, column: 19, scope: !18)
!38 = !{!39, !39, i64 0}
!39 = !{!"long", !40, i64 0}
!40 = !{!"omnipotent char", !41, i64 0}
!41 = !{!"Simple C/C++ TBAA"}
!42 = !DILocation(line: 9, column: 33, scope: !18)
!43 = !DILocation(line: 9, column: 3, scope: !18)
!44 = !DILocation(line: 9, column: 17, scope: !18)
!45 = !DILocation(line: 10, column: 10, scope: !18)
!46 = !{i64 0, i64 40, !47}
!47 = !{!40, !40, i64 0}
!48 = !DILocation(line: 11, column: 1, scope: !18)
!49 = !DISubprogram(name: "fill", scope: !1, file: !1, line: 3, type: !50, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !53)
!50 = !DISubroutineType(types: !51)
!51 = !{null, !52}
!52 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !21, size: 64)
!53 = !{}
