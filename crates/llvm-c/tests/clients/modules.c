// Passes, linking, copies and output.

#include "common.h"

static const char SLOT[] = "%S = type { i32 }\n @g = internal global i32 5\n"
                           "define i32 @f(i32 %x) { %p = alloca %S\n store i32 %x, ptr %p\n %v = load i32, ptr %p\n"
                           "  %w = load i32, ptr @g\n %r = add i32 %v, %w\n ret i32 %r }\n"
                           "define i32 @other(i32 %x) { %p = alloca i32\n store i32 1, ptr @g\n ret i32 %x }";

TRIAL(passes_on_one_function_leave_the_others) {
  module = parse(SLOT);
  LLVMValueRef other = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(LLVMGetNamedFunction(module, "other")));
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  EXPECT(succeeds(LLVMRunPassesOnFunction(LLVMGetNamedFunction(module, "f"), "sroa,instcombine", NULL, options)));
  LLVMDisposePassBuilderOptions(options);
  EXPECT(LLVMIsAAllocaInst(other) && prints("{\n  %w = load i32, ptr @g") && prints("internal global i32 5"));
  EXPECT(run_f(module, 2) == 7);
}

TRIAL(reading_leaves_an_unfinished_struct_alone) {
  LLVMTypeRef own = LLVMStructCreateNamed(context, "S");
  module = parse(SLOT);
  EXPECT(LLVMIsOpaqueStruct(own) && prints("%S.0 = type { i32 }"));
}

TRIAL(a_module_can_be_built_on_after_passes) {
  LLVMValueRef unused = LLVMAddFunction(module, "unused", signature);
  LLVMBuildRet(b, LLVMBuildAdd(b, x, x, ""));
  EXPECT(unused && succeeds(run_passes(module, "default<O2>")) && !LLVMGetNamedFunction(module, "unused"));
  LLVMValueRef last = LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(f));
  LLVMPositionBuilderBefore(b, last);
  LLVMSetOperand(last, 0, LLVMBuildAdd(b, LLVMGetOperand(last, 0), x, ""));
  EXPECT(run_f(module, 5) == 15);
}

#define FILL(name)                                                                      \
  "define void @" name "(ptr %p, i64 %n) unnamed_addr {\n br label %l\n"                \
  "l: %i = phi i64 [0, %0], [%j, %l]\n %a = getelementptr i32, ptr %p, i64 %i\n"        \
  "%v = load i32, ptr %a\n %w = xor i32 %v, 5\n store i32 %w, ptr %a\n"                 \
  "%j = add nuw i64 %i, 1\n %c = icmp ult i64 %j, %n\n br i1 %c, label %l, label %e\n"  \
  "e: ret void }\n"

TRIAL(options_choose_passes) {
  for (int is_on = 0; is_on < 2; is_on++) {
    LLVMModuleRef loops = parse(FILL("one") FILL("other"));
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, is_on);
    LLVMPassBuilderOptionsSetSLPVectorization(options, is_on);
    LLVMPassBuilderOptionsSetLoopUnrolling(options, is_on);
    LLVMPassBuilderOptionsSetMergeFunctions(options, is_on);
    EXPECT(succeeds(LLVMRunPasses(loops, "default<O2>", NULL, options)));
    char *text = LLVMPrintModuleToString(loops);
    EXPECT(!!strstr(text, " x i32>") == is_on);
    EXPECT((strstr(text, "call void @o") || strstr(text, " alias ")) == is_on);
    LLVMDisposeMessage(text);
    LLVMDisposePassBuilderOptions(options);
  }
}

TRIAL(a_constant_that_gains_a_second_use_is_walked_once) {
  LLVMValueRef old = LLVMAddGlobal(module, i32, "old"), kept = LLVMAddGlobal(module, i32, "kept");
  LLVMConstStructInContext(context, (LLVMValueRef[]){old, kept}, 2, 0);
  LLVMConstStructInContext(context, (LLVMValueRef[]){kept, number(1)}, 2, 0);
  LLVMReplaceAllUsesWith(old, kept);
  int count = 0;
  for (LLVMUseRef use = LLVMGetFirstUse(kept); use && count < 9; use = LLVMGetNextUse(use)) count++;
  EXPECT(count == 3);
}

TRIAL(bad_pipelines_are_errors) {
  LLVMBuildRet(b, x);
  EXPECT(fails_with(run_passes(module, "nonsense"), "unknown pass name 'nonsense'"));
  EXPECT(fails_with(run_passes(module, "asan"), "does not have"));
}

TRIAL(linking_keeps_handles_and_prefers_strong_definitions) {
  LLVMValueRef g = LLVMAddFunction(module, "g", signature);
  LLVMValueRef call = LLVMBuildCall2(b, signature, g, &x, 1, "");
  EXPECT(!LLVMLinkModules2(module, parse("define weak i32 @g(i32 %x) { ret i32 1 }")));
  EXPECT(!LLVMLinkModules2(module, parse("@k = internal constant i32 9\n"
                                         "define i32 @g(i32 %x) { %k = load i32, ptr @k\n ret i32 %k }")));
  LLVMBuildRet(b, call);
  EXPECT(run_f(module, 0) == 9);
}

static void keep_description(LLVMDiagnosticInfoRef info, void *kept) { *(char **)kept = LLVMGetDiagInfoDescription(info); }

TRIAL(a_clash_in_linking_is_diagnosed) {
  char *description = NULL;
  LLVMContextSetDiagnosticHandler(context, keep_description, &description);
  LLVMBuildRet(b, x);
  EXPECT(LLVMLinkModules2(module, parse(SLOT)) && says(description, "'f': symbol multiply defined!"));
  EXPECT(run_f(module, 4) == 4);
}

TRIAL(clones_and_bitcode_are_independent) {
  LLVMModuleRef original = parse(SLOT), clone = LLVMCloneModule(original), read;
  LLVMSetInitializer(LLVMGetNamedGlobal(clone, "g"), number(50));
  LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(original);
  LLVMDisposeModule(original);
  EXPECT(!LLVMParseBitcodeInContext2(context, bitcode, &read));
  LLVMDisposeMemoryBuffer(bitcode);
  EXPECT(run_f(clone, 1) == 51 && run_f(read, 1) == 6);
}

TRIAL(blocks_keep_their_addresses_through_passes) {
  module = parse("@t = internal constant [2 x ptr] [ptr blockaddress(@f, %a), ptr blockaddress(@f, %b)]\n"
                 "define i32 @f(i32 %x) { %p = getelementptr ptr, ptr @t, i32 %x\n %to = load ptr, ptr %p\n"
                 "  indirectbr ptr %to, [label %a, label %b]\n a: ret i32 10\n b: ret i32 20 }");
  EXPECT(succeeds(run_passes(module, "default<O2>")) && run_f(LLVMCloneModule(module), 1) == 20);
}

TRIAL(both_targets_are_written_and_others_refused) {
  LLVMBuildRet(b, x);
  LLVMTargetMachineRef machine = machine_for("aarch64-linux-gnu", LLVMCodeModelDefault);
  LLVMMemoryBufferRef output;
  char *message = NULL;
  EXPECT(!LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &message, &output));
  EXPECT(strstr(LLVMGetBufferStart(output), "ret"));
  LLVMDisposeMemoryBuffer(output);
  LLVMDisposeTargetMachine(machine);
  machine = machine_for("x86_64-linux-gnu", LLVMCodeModelKernel);
  EXPECT(LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &output));
  EXPECT(says(message, "code model"));
  LLVMDisposeTargetMachine(machine);
  EXPECT(LLVMGetTargetFromTriple("wasm32-wasi", &(LLVMTargetRef){0}, &message) && says(message, "No available targets"));
}

static void *compile_many(void *unused) {
  for (int round = 0; round < 10; round++) {
    LLVMContextRef own = LLVMContextCreate();
    EXPECT(run_f(parse_in(own, SLOT), round) == round + 5);
    LLVMContextDispose(own);
  }
  return NULL;
}

TRIAL(contexts_work_on_separate_threads) {
  pthread_t threads[4];
  for (int index = 0; index < 4; index++) pthread_create(&threads[index], NULL, compile_many, NULL);
  for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
}

TRIAL(one_context_serves_many_modules) {
  for (int round = 0; round < 600; round++) {
    LLVMModuleRef parsed = parse(SLOT);
    if (round % 100 == 99) EXPECT(run_f(parsed, round) == round + 5);
    else LLVMDisposeModule(parsed);
  }
  LLVMBuildRet(b, x);
  EXPECT(prints("entry:\n  ret i32 %x"));
}
