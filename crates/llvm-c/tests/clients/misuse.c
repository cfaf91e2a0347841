// What is wrong gets an error or a stop with its reason, and never becomes code.

#include "common.h"

#include <llvm-c/Disassembler.h>

// Neither the verifier, the optimizer nor the JIT takes the module.
static void expect_refusal(const char *reason) {
  char *message;
  LLVMDisposeMessage(LLVMPrintModuleToString(module));
  EXPECT(LLVMVerifyModule(module, LLVMReturnStatusAction, &message) && says(message, reason));
  EXPECT(fails_with(run_passes(module, "default<O2>"), reason));
  LLVMExecutionEngineRef engine;
  EXPECT(!LLVMCreateJITCompilerForModule(&engine, module, 0, NULL) && !LLVMGetFunctionAddress(engine, "f"));
  EXPECT(LLVMExecutionEngineGetErrMsg(engine, &message) && says(message, reason));
  LLVMDisposeExecutionEngine(engine);
}

TRIAL(an_empty_block) {
  expect_refusal("terminator");
}

TRIAL(no_terminator) {
  LLVMBuildAdd(b, x, x, "");
  expect_refusal("terminator");
}

TRIAL(operands_of_two_types) {
  LLVMBuildRet(b, LLVMBuildAdd(b, number(1), LLVMConstReal(LLVMDoubleTypeInContext(context), 1), ""));
  expect_refusal("@f");
}

TRIAL(too_few_arguments) {
  LLVMBuildRet(b, LLVMBuildCall2(b, signature, f, NULL, 0, ""));
  expect_refusal("@f");
}

TRIAL(a_vector_without_lanes) {
  LLVMBuildAlloca(b, LLVMVectorType(i32, 0), "");
  LLVMBuildRet(b, x);
  expect_refusal("at least one lane");
}

TRIAL(an_initializer_of_another_type) {
  LLVMBuildRet(b, x);
  LLVMSetInitializer(LLVMAddGlobal(module, LLVMInt64TypeInContext(context), "g"), number(1));
  expect_refusal("@g");
}

TRIAL(a_use_of_what_was_erased_even_after_its_id_is_reused) {
  LLVMValueRef sum = LLVMBuildAdd(b, x, x, ""), last = LLVMBuildRet(b, sum);
  LLVMInstructionEraseFromParent(sum);
  LLVMDisposeModule(parse("declare void @g()"));
  LLVMModuleCreateWithNameInContext("next", context);
  LLVMPositionBuilderBefore(b, last);
  LLVMBuildMul(b, x, x, "");
  expect_refusal("not in it");
}

TRIAL(another_functions_parameter) {
  LLVMBuildRet(b, LLVMGetParam(LLVMAddFunction(module, "g", signature), 0));
  expect_refusal("not in it");
}

TRIAL(a_deleted_callee) {
  LLVMValueRef g = LLVMAddFunction(module, "g", signature);
  LLVMBuildRet(b, LLVMBuildCall2(b, signature, g, &x, 1, ""));
  LLVMDeleteFunction(g);
  expect_refusal("@g is used, but has been deleted");
}

TRIAL(another_modules_variable) {
  LLVMBuildRet(b, LLVMBuildLoad2(b, i32, LLVMGetFirstGlobal(parse("@g = global i32 0")), ""));
  expect_refusal("is in another module");
}

TRIAL(a_change_after_verifying) {
  LLVMValueRef last = LLVMBuildRet(b, x);
  EXPECT(is_valid(module));
  LLVMSetOperand(last, 0, number(9));
  EXPECT(run_f(module, 1) == 9);
}

STOPS(a_null_value, "LLVMBuildAdd: expected a value, not null") { LLVMBuildAdd(b, x, NULL, ""); }

STOPS(a_type_of_another_context, "belongs to another context") {
  LLVMAddGlobal(module, LLVMArrayType2(LLVMInt8TypeInContext(LLVMContextCreate()), 2), "g");
}

STOPS(a_disposed_context, "has been disposed of") {
  LLVMContextDispose(context);
  LLVMBuildRetVoid(b);
}

STOPS(an_instruction_from_before_passes, "replaced by passes") {
  LLVMValueRef last = LLVMBuildRet(b, x);
  run_passes(module, "instcombine");
  LLVMSetOperand(last, 0, x);
}

STOPS(an_element_of_another_type, "LLVMConstArray2: element 0") {
  LLVMConstArray2(LLVMInt8TypeInContext(context), &f, 1);
}

STOPS(a_struct_in_itself, "would hold itself") {
  LLVMTypeRef list = LLVMStructCreateNamed(context, "List");
  LLVMStructSetBody(list, (LLVMTypeRef[]){LLVMArrayType2(list, 2)}, 1, 0);
}

STOPS(a_constant_in_itself, "the new value is made of the old one") {
  LLVMValueRef g = LLVMAddGlobal(module, i32, "g");
  LLVMValueRef next = LLVMConstAdd(LLVMConstPtrToInt(g, i32), number(1));
  LLVMReplaceAllUsesWith(g, LLVMConstIntToPtr(next, LLVMTypeOf(g)));
}

STOPS(a_deep_constant, "LLVMConstAdd: the constant nests past the limit of 256") {
  LLVMValueRef sum = LLVMConstPtrToInt(f, i32);
  for (int count = 0; count < 300; count++) sum = LLVMConstAdd(sum, number(1));
}

STOPS(a_deep_type, "LLVMArrayType2: the type nests past the limit of 256") {
  for (int count = 0; count < 300; count++) i32 = LLVMArrayType2(i32, 1);
}

// Each struct is still shallow when it gets its fields.
static void fill_outermost_first(int count) {
  LLVMTypeRef outer = LLVMStructCreateNamed(context, "link");
  LLVMValueRef g = LLVMAddGlobal(module, outer, "g");
  while (--count) {
    LLVMTypeRef inner = LLVMStructCreateNamed(context, "link");
    LLVMStructSetBody(outer, &inner, 1, 0);
    outer = inner;
  }
  LLVMStructSetBody(outer, &i32, 1, 0);
  LLVMSetInitializer(g, LLVMConstNull(LLVMGlobalGetValueType(g)));
  LLVMBuildRet(b, LLVMBuildLoad2(b, i32, g, ""));
  LLVMDisposeMessage(LLVMPrintModuleToString(module));
  EXPECT(run_f(module, 1) == 0);
}

TRIAL(structs_at_the_limit_filled_outermost_first) { fill_outermost_first(256); }

STOPS(deep_structs_filled_outermost_first, "LLVMStructSetBody: the type nests past the limit of 256") {
  fill_outermost_first(50000);
}

TRIAL(a_long_chain_on_a_global_becomes_instructions) {
  LLVMTypeRef i8 = LLVMInt8TypeInContext(context);
  LLVMValueRef g = LLVMAddGlobal(module, i8, "g"), end = g, one = number(1);
  LLVMSetInitializer(g, LLVMConstNull(i8));
  for (int count = 0; count < 10000; count++) end = LLVMBuildGEP2(b, i8, end, &one, 1, "");
  LLVMValueRef start = LLVMBuildPtrToInt(b, g, i32, "");
  for (int count = 0; count < 3000; count++) start = LLVMBuildAdd(b, start, one, "");
  LLVMBuildRet(b, LLVMBuildSub(b, LLVMBuildPtrToInt(b, end, i32, ""), start, ""));
  EXPECT(run_f(module, 0) == 7000);
}

STOPS(an_unknown_scope, "there is no such scope") {
  LLVMBuildFenceSyncScope(b, LLVMAtomicOrderingAcquire, 2, "");
}

STOPS(a_node_of_another_kind, "LLVMDISubprogramReplaceType: expected a subprogram") {
  LLVMDISubprogramReplaceType(LLVMMDNodeInContext2(context, NULL, 0), NULL);
}

STOPS(a_missing_function, "lindworm does not have LLVMCreateDisasm") { LLVMCreateDisasm("", NULL, 0, NULL, NULL); }

TRIAL(a_missing_function_that_can_fail) {
  EXPECT(fails_with(LLVMOrcCreateStaticLibrarySearchGeneratorForPath(NULL, NULL, ""), "does not have"));
}

static void handle(const char *reason) {
  fprintf(stderr, "handled with %d block: %s\n", LLVMCountBasicBlocks(f), reason);
  exit(3);
}

STOPS(the_clients_handler_may_use_the_context, "handled with 1 block: LLVMGetParam") {
  LLVMInstallFatalErrorHandler(handle);
  LLVMGetParam(f, 1);
}
