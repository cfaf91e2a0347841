// Builds, optimizes and runs a function through LLVM's C API. It prints 42.

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <stdio.h>

int main(void) {
  LLVMLinkInMCJIT();
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();

  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("sum", context);
  LLVMTypeRef i32 = LLVMInt32TypeInContext(context), parameters[] = {i32, i32};
  LLVMValueRef function = LLVMAddFunction(module, "sum", LLVMFunctionType(i32, parameters, 2, 0));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, "entry"));
  LLVMBuildRet(builder, LLVMBuildAdd(builder, LLVMGetParam(function, 0), LLVMGetParam(function, 1), "total"));
  LLVMDisposeBuilder(builder);
  LLVMVerifyModule(module, LLVMAbortProcessAction, NULL);

  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMCantFail(LLVMRunPasses(module, "default<O2>", NULL, options));
  LLVMDisposePassBuilderOptions(options);

  LLVMExecutionEngineRef engine;
  char *message;
  if (LLVMCreateJITCompilerForModule(&engine, module, 2, &message)) {
    fprintf(stderr, "%s\n", message);
    return 1;
  }
  int (*sum)(int, int) = (int (*)(int, int))LLVMGetFunctionAddress(engine, "sum");
  printf("%d\n", sum(40, 2));
  LLVMDisposeExecutionEngine(engine);
  LLVMContextDispose(context);
  return 0;
}
