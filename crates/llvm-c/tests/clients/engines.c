// MCJIT, the interpreter and ORC.

#include "common.h"

#include <llvm-c/OrcEE.h>
#include <sys/mman.h>

static const LLVMJITSymbolFlags CALLABLE = {LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0};
static LLVMOrcLLJITRef jit;
static LLVMOrcJITDylibRef library;

static void start_jit(void) {
  EXPECT(succeeds(LLVMOrcCreateLLJIT(&jit, NULL)));
  library = LLVMOrcLLJITGetMainJITDylib(jit);
}

static LLVMOrcThreadSafeModuleRef shared(const char *text) {
  LLVMContextRef own = LLVMContextCreate();
  LLVMOrcThreadSafeContextRef owner = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(own);
  LLVMOrcThreadSafeModuleRef result = LLVMOrcCreateNewThreadSafeModule(parse_in(own, text), owner);
  LLVMOrcDisposeThreadSafeContext(owner);
  return result;
}

static void add(const char *text) { EXPECT(succeeds(LLVMOrcLLJITAddLLVMIRModule(jit, library, shared(text)))); }

static uint64_t find(const char *name) {
  LLVMOrcExecutorAddress address;
  EXPECT(succeeds(LLVMOrcLLJITLookup(jit, &address, name)));
  return address;
}

TRIAL(modules_share_variables_and_weak_definitions) {
  start_jit();
  add("@n = external thread_local global i32\n @w = linkonce_odr global i32 0\n declare i32 @g(i32)\n"
      "define i32 @f(i32 %x) { store i32 %x, ptr @n\n store i32 100, ptr @w\n %r = call i32 @g(i32 0)\n ret i32 %r }");
  add("@n = thread_local global i32 0\n @w = linkonce_odr global i32 0\n"
      "define i32 @g(i32) { %n = load i32, ptr @n\n %w = load i32, ptr @w\n %r = add i32 %n, %w\n ret i32 %r }");
  EXPECT(call_at(find("f"), 7) == 107);
  EXPECT(succeeds(LLVMOrcDisposeLLJIT(jit)));
}

static const char *const INLINABLE =
    "define linkonce_odr i32 @helper(i32 %a) { %twice = mul i32 %a, %a  ret i32 %twice }"
    "define i32 @caller(i32 %b) { %got = call i32 @helper(i32 %b)  %kept = xor i32 %got, %b  ret i32 %kept }";

TRIAL(the_jit_gets_what_passes_have_made) {
  start_jit();
  LLVMContextRef own = LLVMContextCreate();
  LLVMOrcThreadSafeContextRef owner = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(own);
  LLVMModuleRef optimized = parse_in(own, INLINABLE);
  EXPECT(is_valid(optimized) && succeeds(run_passes(optimized, "default<O2>")));
  EXPECT(succeeds(LLVMOrcLLJITAddLLVMIRModule(jit, library, LLVMOrcCreateNewThreadSafeModule(optimized, owner))));
  LLVMOrcDisposeThreadSafeContext(owner);
  LLVMOrcExecutorAddress address;
  EXPECT(call_at(find("caller"), 5) == 28 && fails_with(LLVMOrcLLJITLookup(jit, &address, "helper"), "helper"));
  EXPECT(succeeds(LLVMOrcDisposeLLJIT(jit)));
}

TRIAL(a_client_sees_what_passes_have_made_with_its_names) {
  LLVMModuleRef optimized = parse(INLINABLE), other = parse("");
  EXPECT(is_valid(optimized) && succeeds(run_passes(optimized, "default<O2>")));
  LLVMDisposeModule(other);
  EXPECT(!LLVMGetNamedFunction(optimized, "helper"));
  EXPECT(says(LLVMPrintModuleToString(optimized), "%kept = xor i32 %twice, %b"));
}

TRIAL(a_tracker_frees_its_names) {
  start_jit();
  for (int round = 0; round < 2; round++) {
    LLVMOrcResourceTrackerRef tracker = LLVMOrcJITDylibCreateResourceTracker(library);
    const char *text = round ? "define i32 @f(i32) { ret i32 1 }" : "define i32 @f(i32) { ret i32 0 }";
    EXPECT(succeeds(LLVMOrcLLJITAddLLVMIRModuleWithRT(jit, tracker, shared(text))) && call_at(find("f"), 0) == round);
    EXPECT(fails_with(LLVMOrcLLJITAddLLVMIRModule(jit, library, shared(text)), "uplicate definition"));
    EXPECT(succeeds(LLVMOrcResourceTrackerRemove(tracker)));
    LLVMOrcReleaseResourceTracker(tracker);
  }
  EXPECT(fails_with(LLVMOrcLLJITLookup(jit, &(LLVMOrcExecutorAddress){0}, "f"), "Symbols not found: [ f ]"));
  EXPECT(succeeds(LLVMOrcDisposeLLJIT(jit)));
}

static int materialized;

static void materialize(void *unused, LLVMOrcMaterializationResponsibilityRef duty) {
  materialized++;
  LLVMOrcIRTransformLayerEmit(LLVMOrcLLJITGetIRTransformLayer(jit), duty, shared(
      "define double @body(i32 %a, double %b, i64, i64, i64, i64, i64, i64, i64, i32 %z) {\n"
      "  %n = add i32 %a, %z\n %c = sitofp i32 %n to double\n %r = fmul double %c, %b\n ret double %r }"));
}

static void destroy(void *unused) {}

TRIAL(a_lazy_stub_compiles_at_its_first_call_and_keeps_the_arguments) {
  start_jit();
  LLVMOrcCSymbolFlagsMapPair body = {LLVMOrcLLJITMangleAndIntern(jit, "body"), CALLABLE};
  EXPECT(succeeds(LLVMOrcJITDylibDefine(
      library, LLVMOrcCreateCustomMaterializationUnit("", NULL, &body, 1, NULL, materialize, NULL, destroy))));
  const char *triple = LLVMOrcLLJITGetTripleString(jit);
  LLVMOrcLazyCallThroughManagerRef calls;
  LLVMOrcIndirectStubsManagerRef stubs = LLVMOrcCreateLocalIndirectStubsManager(triple);
  EXPECT(succeeds(LLVMOrcCreateLocalLazyCallThroughManager(triple, LLVMOrcLLJITGetExecutionSession(jit), 0, &calls)));
  LLVMOrcCSymbolAliasMapPair alias = {LLVMOrcLLJITMangleAndIntern(jit, "lazy"), {LLVMOrcLLJITMangleAndIntern(jit, "body"), CALLABLE}};
  EXPECT(succeeds(LLVMOrcJITDylibDefine(library, LLVMOrcLazyReexports(calls, stubs, library, &alias, 1))));
  double (*lazy)(int, double, long, long, long, long, long, long, long, int) = (void *)find("lazy");
  EXPECT(materialized == 0 && lazy(1, 1.5, 0, 0, 0, 0, 0, 0, 0, 3) == 6);
  EXPECT(lazy(2, 0.5, 0, 0, 0, 0, 0, 0, 0, 4) == 3 && materialized == 1);
  LLVMOrcDisposeIndirectStubsManager(stubs);
  LLVMOrcDisposeLazyCallThroughManager(calls);
  EXPECT(succeeds(LLVMOrcDisposeLLJIT(jit)));
}

static LLVMErrorRef generate(LLVMOrcDefinitionGeneratorRef self, void *unused, LLVMOrcLookupStateRef *state,
                             LLVMOrcLookupKind kind, LLVMOrcJITDylibRef dylib, LLVMOrcJITDylibLookupFlags flags,
                             LLVMOrcCLookupSet wanted, size_t count) {
  if (strcmp(LLVMOrcSymbolStringPoolEntryStr(wanted->Name), "magnitude")) return NULL;
  LLVMOrcRetainSymbolStringPoolEntry(wanted->Name);
  LLVMOrcCSymbolMapPair pair = {wanted->Name, {(uintptr_t)abs, CALLABLE}};
  return LLVMOrcJITDylibDefine(dylib, LLVMOrcAbsoluteSymbols(&pair, 1));
}

TRIAL(an_object_links_to_a_generators_symbols_and_to_the_process) {
  start_jit();
  LLVMOrcJITDylibAddGenerator(library, LLVMOrcCreateCustomCAPIDefinitionGenerator(generate, NULL, NULL));
  module = parse("@digits = private constant [3 x i8] c\"40\\00\"\n @p = global ptr @digits\n"
                 "declare i32 @magnitude(i32)\n declare i32 @atoi(ptr)\n"
                 "define i32 @f(i32 %x) { %a = call i32 @magnitude(i32 %x)\n %p = load ptr, ptr @p\n"
                 "  %b = call i32 @atoi(ptr %p)\n %r = add i32 %a, %b\n ret i32 %r }");
  LLVMTargetMachineRef machine = machine_for(LLVMOrcLLJITGetTripleString(jit), LLVMCodeModelDefault);
  LLVMMemoryBufferRef object;
  EXPECT(!LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, NULL, &object));
  LLVMDisposeTargetMachine(machine);
  EXPECT(succeeds(LLVMOrcLLJITAddObjectFile(jit, library, object)) && call_at(find("f"), -2) == 42);
  EXPECT(succeeds(LLVMOrcDisposeLLJIT(jit)));
}

TRIAL(the_interpreter_runs_constructors_and_passes_generic_values) {
  module = parse("@k = global double 0.0\n"
                 "@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @init, ptr null}]\n"
                 "define internal void @init() { store double 10.0, ptr @k\n ret void }\n"
                 "define internal double @f(i8 signext %n) { %k = load double, ptr @k\n %c = sitofp i8 %n to double\n"
                 "  %r = fmul double %c, %k\n ret double %r }");
  LLVMExecutionEngineRef engine;
  EXPECT(!LLVMCreateInterpreterForModule(&engine, module, NULL));
  LLVMRunStaticConstructors(engine);
  LLVMGenericValueRef argument = LLVMCreateGenericValueOfInt(LLVMInt8TypeInContext(context), -3, 1);
  LLVMGenericValueRef result = LLVMRunFunction(engine, LLVMGetNamedFunction(module, "f"), 1, &argument);
  EXPECT(LLVMGenericValueToFloat(LLVMDoubleTypeInContext(context), result) == -30);
  LLVMDisposeGenericValue(argument);
  LLVMDisposeGenericValue(result);
  LLVMDisposeExecutionEngine(engine);
}

enum { PIECE = 1 << 16, PIECES = 8 };
static uint8_t *arena;
static int pieces_taken, destroyed;

static uint8_t *give_code(void *unused, uintptr_t size, unsigned alignment, unsigned id, const char *name) { return arena; }

static uint8_t *give_data(void *unused, uintptr_t size, unsigned alignment, unsigned id, const char *name, LLVMBool is_constant) {
  return arena + ++pieces_taken * PIECE;
}

static LLVMBool finalize(void *unused, char **message) { return mprotect(arena, PIECE, PROT_READ | PROT_EXEC); }

static void unmap(void *unused) { destroyed += !munmap(arena, PIECES * PIECE); }

TRIAL(code_lies_in_the_clients_memory) {
  arena = mmap(NULL, PIECES * PIECE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct LLVMMCJITCompilerOptions options;
  LLVMInitializeMCJITCompilerOptions(&options, sizeof options);
  options.MCJMM = LLVMCreateSimpleMCJITMemoryManager(NULL, give_code, give_data, finalize, unmap);
  LLVMValueRef g = LLVMAddGlobal(module, i32, "g");
  LLVMSetInitializer(g, number(8));
  LLVMBuildRet(b, LLVMBuildLoad2(b, i32, g, ""));
  LLVMExecutionEngineRef engine;
  EXPECT(!LLVMCreateMCJITCompilerForModule(&engine, module, &options, sizeof options, NULL));
  uint64_t address = LLVMGetFunctionAddress(engine, "f");
  EXPECT(address - (uintptr_t)arena < PIECE && call_at(address, 0) == 8 && !destroyed);
  LLVMDisposeExecutionEngine(engine);
  EXPECT(destroyed == 1);
}
