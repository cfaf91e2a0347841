// Building and changing IR.

#include "common.h"

TRIAL(names_get_numbers_and_erasing_frees_them) {
  LLVMValueRef first = LLVMBuildAdd(b, x, x, "sum"), second = LLVMBuildAdd(b, x, x, "sum");
  LLVMInstructionEraseFromParent(first);
  LLVMBuildRet(b, LLVMBuildAdd(b, second, x, "sum"));
  EXPECT(prints("%sum1 = add i32 %x, %x\n  %sum = add i32 %sum1, %x"));
}

TRIAL(constants_fold_and_sizes_follow_the_target) {
  EXPECT(LLVMBuildMul(b, number(6), number(7), "") == number(42));
  EXPECT(LLVMConstNeg(number(2)) == number(-2));
  LLVMTypeRef wide = LLVMIntTypeInContext(context, 200), half = LLVMHalfTypeInContext(context);
  EXPECT(LLVMConstIntOfString(wide, "-1", 10) == LLVMConstAllOnes(wide));
  EXPECT(LLVMConstRealGetDouble(LLVMConstRealOfString(half, "0.1"), &(LLVMBool){0}) == 0.0999755859375);
  LLVMTypeRef pair = LLVMStructTypeInContext(context, (LLVMTypeRef[]){i32, LLVMInt64TypeInContext(context)}, 2, 0);
  LLVMValueRef sum = LLVMBuildAdd(b, LLVMSizeOf(pair), LLVMAlignOf(pair), "");
  LLVMBuildRet(b, LLVMBuildTrunc(b, sum, i32, ""));
  EXPECT(run_f(module, 0) == 24);
}

TRIAL(a_constants_handle_follows_a_replaced_global) {
  LLVMValueRef old = LLVMAddGlobal(module, i32, "g"), new = LLVMAddGlobal(module, i32, "h");
  LLVMValueRef table = LLVMConstArray2(LLVMTypeOf(old), &old, 1);
  EXPECT(LLVMGetUser(LLVMGetFirstUse(old)) == table);
  LLVMAddNamedMetadataOperand(module, "note", LLVMMDNodeInContext(context, (LLVMValueRef[]){old, old}, 2));
  LLVMReplaceAllUsesWith(old, new);
  EXPECT(!LLVMGetFirstUse(old));
  LLVMDeleteGlobal(old);
  LLVMSetInitializer(LLVMAddGlobal(module, LLVMTypeOf(table), "table"), table);
  LLVMBuildRet(b, x);
  EXPECT(is_valid(module) && prints("[ptr @h]") && prints("!{ptr @h, ptr @h}"));
}

TRIAL(replacing_a_block_leaves_other_phis_alone) {
  LLVMBasicBlockRef old = LLVMAppendBasicBlockInContext(context, f, "old");
  LLVMBasicBlockRef new = LLVMAppendBasicBlockInContext(context, f, "new");
  LLVMValueRef jump = LLVMBuildBr(b, old);
  LLVMPositionBuilderAtEnd(b, new);
  LLVMValueRef phi = LLVMBuildPhi(b, i32, "");
  LLVMAddIncoming(phi, &x, &old, 1);
  LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(old), LLVMBasicBlockAsValue(new));
  EXPECT(LLVMGetSuccessor(jump, 0) == new && LLVMGetIncomingBlock(phi, 0) == old);
}

TRIAL(single_values_print) {
  LLVMValueRef sum = LLVMBuildNSWAdd(b, x, number(1), "sum"), copy = LLVMInstructionClone(sum);
  EXPECT(says(LLVMPrintValueToString(sum), "  %sum = add nsw i32 %x, 1"));
  EXPECT(says(LLVMPrintValueToString(x), "i32 %x"));
  EXPECT(says(LLVMPrintValueToString(copy), "add nsw i32"));
  EXPECT(says(LLVMPrintValueToString(LLVMBasicBlockAsValue(entry)), "entry:"));
  EXPECT(says(LLVMPrintValueToString(LLVMConstStringInContext2(context, "hi", 2, 0)), "c\"hi\\00\""));
  LLVMDeleteInstruction(copy);
}

TRIAL(the_heap_and_the_memory_intrinsics_work) {
  LLVMValueRef from = LLVMBuildArrayMalloc(b, i32, x, ""), to = LLVMBuildAlloca(b, i32, "");
  LLVMBuildMemSet(b, from, LLVMConstInt(LLVMInt8TypeInContext(context), 1, 0), number(4), 4);
  LLVMBuildMemCpy(b, to, 4, from, 4, number(4));
  LLVMBuildFree(b, from);
  LLVMBuildRet(b, LLVMBuildLoad2(b, i32, to, ""));
  EXPECT(run_f(module, 3) == 0x01010101);
}

TRIAL(debug_information_with_a_cycle_survives_passes) {
  LLVMDIBuilderRef d = LLVMCreateDIBuilder(module);
  LLVMAddModuleFlag(module, LLVMModuleFlagBehaviorWarning, "Debug Info Version", 18, LLVMValueAsMetadata(number(3)));
  LLVMMetadataRef file = LLVMDIBuilderCreateFile(d, "a.zig", 5, "/", 1);
  LLVMDIBuilderCreateCompileUnit(d, LLVMDWARFSourceLanguageZig, file, "", 0, 0, "", 0, 0, "", 0,
                                 LLVMDWARFEmissionFull, 0, 0, 0, "", 0, "", 0);
  LLVMMetadataRef early = LLVMDIBuilderCreateReplaceableCompositeType(d, 0x13, "List", 4, file, file, 1, 0, 64, 64, 0, "", 0);
  LLVMMetadataRef pointer = LLVMDIBuilderCreatePointerType(d, early, 64, 64, 0, "", 0);
  LLVMMetadataRef next = LLVMDIBuilderCreateMemberType(d, early, "next", 4, file, 2, 64, 64, 0, 0, pointer);
  LLVMMetadataReplaceAllUsesWith(
      early, LLVMDIBuilderCreateStructType(d, file, "List", 4, file, 1, 64, 64, 0, NULL, &next, 1, 0, NULL, "", 0));
  LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(d, file, &pointer, 1, 0);
  LLVMMetadataRef scope = LLVMDIBuilderCreateFunction(d, file, "f", 1, "", 0, file, 3, type, 0, 1, 3, 0, 0);
  LLVMSetSubprogram(f, scope);
  LLVMMetadataRef place = LLVMDIBuilderCreateDebugLocation(context, 4, 5, scope, NULL);
  LLVMMetadataRef variable = LLVMDIBuilderCreateParameterVariable(d, scope, "x", 1, 1, file, 3, pointer, 1, 0);
  LLVMDbgRecordRef record =
      LLVMDIBuilderInsertDbgValueRecordAtEnd(d, x, variable, LLVMDIBuilderCreateExpression(d, NULL, 0), place, entry);
  LLVMSetCurrentDebugLocation2(b, place);
  EXPECT(LLVMGetDebugLocColumn(LLVMBuildRet(b, x)) == 5);
  EXPECT(says(LLVMPrintDbgRecordToString(record), "#dbg_value(i32 %x"));
  LLVMDIBuilderFinalize(d);
  LLVMDisposeDIBuilder(d);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  EXPECT(succeeds(LLVMRunPassesOnFunction(f, "instcombine", NULL, options)) && is_valid(module));
  LLVMDisposePassBuilderOptions(options);
  EXPECT(!LLVMVerifyFunction(f, LLVMPrintMessageAction) && succeeds(run_passes(module, "default<O2>")));
  EXPECT(LLVMGetSubprogram(f) == scope && is_valid(module) && prints("DW_LANG_Zig") && prints("name: \"next\""));
  EXPECT(LLVMStripModuleDebugInfo(module) && is_valid(module) && prints("ret i32 %x\n"));
}
