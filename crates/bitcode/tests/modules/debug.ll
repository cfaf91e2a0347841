; Every specialised node and debug record. No two numbers of a node are equal.
source_filename = "debug.c"

@counter = global i32 0, !dbg !30

define i32 @twice(i32 %x) !dbg !10 {
  %slot = alloca i32, !DIAssignID !17
    #dbg_declare(ptr %slot, !11, !DIExpression(), !14)
    #dbg_assign(i32 poison, !11, !DIExpression(), !17, ptr %slot, !DIExpression(DW_OP_deref), !14)
    #dbg_value(i32 %x, !11, !DIExpression(), !14)
    #dbg_value(i32 %z, !11, !DIExpression(), !14)
    #dbg_value(!DIArgList(i32 %x, i32 7, i32 %z), !11, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_LLVM_arg, 2, DW_OP_plus, DW_OP_stack_value), !14)
    #dbg_label(!12, !14)
  %y = add i32 %x, %x, !dbg !14
    #dbg_value(!{}, !11, !DIExpression(), !14)
  %z = add i32 %y, 0, !dbg !14
  ret i32 %z, !dbg !15
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!others = !{!22, !23, !24, !25, !26, !27, !32, !33, !34, !35, !36, !37}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C, sourceLanguageVersion: 201112, file: !2, producer: "p", isOptimized: true, flags: "f", runtimeVersion: 5, splitDebugFilename: "s", emissionKind: FullDebug, globals: !{!30}, imports: !{!3}, macros: !{!5}, dwoId: 6, splitDebugInlining: false, nameTableKind: None, sysroot: "r", sdk: "k")
!2 = !DIFile(filename: "debug.c", directory: "d", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f", source: "s")
!3 = !DIImportedEntity(tag: DW_TAG_imported_module, name: "n", scope: !1, entity: !4, file: !2, line: 3)
!4 = !DIModule(scope: !1, name: "m", configMacros: "c", includePath: "i", apinotes: "a", file: !2, line: 4, isDecl: true)
!5 = !DIMacroFile(line: 5, file: !2, nodes: !{!6})
!6 = !DIMacro(type: DW_MACINFO_define, line: 6, name: "N", value: "V")
!10 = distinct !DISubprogram(name: "twice", linkageName: "l", scope: !2, file: !2, line: 7, type: !18, scopeLine: 8, thisAdjustment: -9, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !1, retainedNodes: !{!11}, targetFuncName: "t", keyInstructions: true)
!11 = !DILocalVariable(name: "x", arg: 1, scope: !10, file: !2, line: 9, type: !20, flags: DIFlagArtificial, align: 32)
!12 = !DILabel(scope: !10, name: "here", file: !2, line: 10, column: 11, isArtificial: true, coroSuspendIdx: 0)
!13 = distinct !DILexicalBlock(scope: !10, file: !2, line: 12, column: 13)
!14 = !DILocation(line: 14, column: 15, scope: !13)
!15 = !DILocation(line: 16, column: 17, scope: !16, inlinedAt: !14, isImplicitCode: true, atomGroup: 2, atomRank: 3)
!16 = !DILexicalBlockFile(scope: !13, file: !2, discriminator: 18)
!17 = distinct !DIAssignID()
!18 = !DISubroutineType(flags: DIFlagLValueReference, cc: DW_CC_LLVM_Win64, types: !{null, !20})
!20 = !DIBasicType(name: "int", size: 32, align: 16, dataSize: 24, encoding: DW_ATE_signed, num_extra_inhabitants: 7)
!21 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "p", scope: !22, file: !2, line: 19, baseType: !22, size: 64, align: 8, offset: 128, dwarfAddressSpace: 0)
!22 = !DICompositeType(tag: DW_TAG_structure_type, name: "s", file: !2, line: 20, size: 192, align: 64, elements: !{!21}, runtimeLang: DW_LANG_C99, templateParams: !{!28, !29}, identifier: "i")
!23 = !DICompositeType(tag: DW_TAG_enumeration_type, baseType: !20, elements: !{!DIEnumerator(name: "low", value: -5), !DIEnumerator(name: "high", value: 18446744073709551616, isUnsigned: true)}, enumKind: DW_APPLE_ENUM_KIND_Closed)
!24 = !DICompositeType(tag: DW_TAG_array_type, baseType: !20, elements: !{!DISubrange(count: 3, lowerBound: -1, stride: 2)})
!25 = !DIFixedPointType(name: "f", size: 16, encoding: DW_ATE_signed_fixed, kind: Rational, numerator: -3, denominator: -7)
!26 = !DIStringType(name: "s", stringLengthExpression: !DIExpression(DW_OP_deref), size: 8, align: 16)
!27 = !DISubrangeType(name: "r", file: !2, line: 21, size: 8, baseType: !20, lowerBound: i64 1, upperBound: i64 9, bias: i64 4)
!28 = !DITemplateTypeParameter(name: "T", type: !20, defaulted: true)
!29 = !DITemplateValueParameter(name: "N", type: !20, value: i32 4)
!30 = !DIGlobalVariableExpression(var: !31, expr: !DIExpression())
!31 = distinct !DIGlobalVariable(name: "counter", linkageName: "l", scope: !32, file: !2, line: 22, type: !20, isLocal: true, isDefinition: true, align: 64)
!32 = !DINamespace(name: "n", scope: null, exportSymbols: true)
!33 = !DIObjCProperty(name: "p", file: !2, line: 23, setter: "set", getter: "get", attributes: 24, type: !20)
!34 = !DICommonBlock(scope: !10, declaration: !31, name: "c", file: !2, line: 25)
!35 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {null, !20})
!36 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !21, ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: true, ptrAuthExtraDiscriminator: 1234, ptrAuthIsaPointer: false, ptrAuthAuthenticatesNullValues: true)
!37 = !DIGenericSubrange(count: !DIExpression(DW_OP_deref), lowerBound: 1, stride: 4)
