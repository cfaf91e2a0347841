// Each trial starts with the builder in the empty entry block of `i32 @f(i32 %x)`, and its context
// ends with it.

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(fact) ((fact) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #fact), exit(1)))
#define TRIAL(name)                            \
  static void name##_body(void);               \
  void name(void) { run_trial(name##_body); }  \
  static void name##_body(void)
#define STOPS(name, reason) TRIAL(name)

static LLVMContextRef context;
static LLVMModuleRef module;
static LLVMBuilderRef b;
static LLVMTypeRef i32, signature;
static LLVMValueRef f, x;
static LLVMBasicBlockRef entry;

static inline void *run_alone(void *body) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  context = LLVMContextCreate();
  module = LLVMModuleCreateWithNameInContext("trial", context);
  i32 = LLVMInt32TypeInContext(context);
  signature = LLVMFunctionType(i32, &i32, 1, 0);
  f = LLVMAddFunction(module, "f", signature);
  x = LLVMGetParam(f, 0);
  LLVMSetValueName2(x, "x", 1);
  b = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(b, entry = LLVMAppendBasicBlockInContext(context, f, "entry"));
  ((void (*)(void))body)();
  LLVMDisposeBuilder(b);
  LLVMContextDispose(context);
  return NULL;
}

// As in a C program, no frame of Rust's lies under the trial to catch what unwinds.
static inline void run_trial(void (*body)(void)) {
  pthread_t thread;
  EXPECT(!pthread_create(&thread, NULL, run_alone, (void *)body) && !pthread_join(thread, NULL));
}

static inline LLVMValueRef number(int value) { return LLVMConstInt(i32, value, 1); }

// Whether a message holds some text. It is freed.
static inline int says(char *message, const char *text) {
  int found = message && strstr(message, text);
  if (!found) fprintf(stderr, "`%s` is not in:\n%s\n", text, message);
  LLVMDisposeMessage(message);
  return found;
}

static inline int fails_with(LLVMErrorRef error, const char *text) {
  if (!error) return 0;
  char *message = LLVMGetErrorMessage(error), *copy = LLVMCreateMessage(message);
  LLVMDisposeErrorMessage(message);
  return says(copy, text);
}

static inline int succeeds(LLVMErrorRef error) {
  if (error) fprintf(stderr, "%s\n", LLVMGetErrorMessage(error));
  return !error;
}

static inline int prints(const char *text) { return says(LLVMPrintModuleToString(module), text); }

static inline int is_valid(LLVMModuleRef checked) { return !LLVMVerifyModule(checked, LLVMPrintMessageAction, NULL); }

static inline LLVMModuleRef parse_in(LLVMContextRef owner, const char *text) {
  LLVMModuleRef parsed;
  char *message = NULL;
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "text");
  if (LLVMParseIRInContext(owner, buffer, &parsed, &message)) EXPECT(says(message, "no error"));
  return parsed;
}

static inline LLVMModuleRef parse(const char *text) { return parse_in(context, text); }

static inline LLVMErrorRef run_passes(LLVMModuleRef changed, const char *pipeline) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(changed, pipeline, NULL, options);
  LLVMDisposePassBuilderOptions(options);
  return error;
}

static inline LLVMTargetMachineRef machine_for(const char *triple, LLVMCodeModel model) {
  LLVMTargetRef target;
  EXPECT(!LLVMGetTargetFromTriple(triple, &target, NULL));
  return LLVMCreateTargetMachine(target, triple, "generic", "", LLVMCodeGenLevelDefault, LLVMRelocPIC, model);
}

static inline int call_at(uint64_t address, int argument) {
  EXPECT(address);
  return ((int (*)(int))address)(argument);
}

// Compiles a module, calls its `f`, and frees it.
static inline int run_f(LLVMModuleRef compiled, int argument) {
  LLVMExecutionEngineRef engine;
  EXPECT(!LLVMCreateJITCompilerForModule(&engine, compiled, 0, NULL));
  int result = call_at(LLVMGetFunctionAddress(engine, "f"), argument);
  LLVMDisposeExecutionEngine(engine);
  return result;
}
