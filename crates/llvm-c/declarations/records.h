/* Plain types, structs and callbacks. */
typedef struct LLVMOpaqueValueMetadataEntry LLVMValueMetadataEntry;
typedef struct LLVMOpaqueModuleFlagEntry LLVMModuleFlagEntry;
typedef void (*LLVMFatalErrorHandler)(const char *);
typedef void (*LLVMDiagnosticHandler)(LLVMDiagnosticInfoRef, void *);
typedef void (*LLVMYieldCallback)(LLVMContextRef, void *);
typedef unsigned LLVMDWARFTypeEncoding;
typedef void *LLVMDisasmContextRef;
typedef int (*LLVMOpInfoCallback)(void *, uint64_t, uint64_t, uint64_t, uint64_t, int, void *);
struct LLVMOpInfoSymbol1 {
  uint64_t Present;
  const char *Name;
  uint64_t Value;
};
struct LLVMOpInfo1 {
  struct LLVMOpInfoSymbol1 AddSymbol;
  struct LLVMOpInfoSymbol1 SubtractSymbol;
  uint64_t Value;
  uint64_t VariantKind;
};
typedef const char *(*LLVMSymbolLookupCallback)(void *, uint64_t, uint64_t *, uint64_t, const char **);
typedef const void *LLVMErrorTypeId;
struct LLVMMCJITCompilerOptions {
  unsigned OptLevel;
  LLVMCodeModel CodeModel;
  LLVMBool NoFramePointerElim;
  LLVMBool EnableFastISel;
  LLVMMCJITMemoryManagerRef MCJMM;
};
typedef uint8_t *(*LLVMMemoryManagerAllocateCodeSectionCallback)(void *, uintptr_t, unsigned, unsigned, const char *);
typedef uint8_t *(*LLVMMemoryManagerAllocateDataSectionCallback)(void *, uintptr_t, unsigned, unsigned, const char *, LLVMBool);
typedef LLVMBool (*LLVMMemoryManagerFinalizeMemoryCallback)(void *, char **);
typedef void (*LLVMMemoryManagerDestroyCallback)(void *);
typedef uint64_t LLVMOrcJITTargetAddress;
typedef uint64_t LLVMOrcExecutorAddress;
typedef uint8_t LLVMJITSymbolTargetFlags;
typedef struct {
  uint8_t GenericFlags;
  uint8_t TargetFlags;
} LLVMJITSymbolFlags;
typedef struct {
  LLVMOrcExecutorAddress Address;
  LLVMJITSymbolFlags Flags;
} LLVMJITEvaluatedSymbol;
typedef void (*LLVMOrcErrorReporterFunction)(void *, LLVMErrorRef);
typedef struct {
  LLVMOrcSymbolStringPoolEntryRef Name;
  LLVMJITSymbolFlags Flags;
} LLVMOrcCSymbolFlagsMapPair;
typedef LLVMOrcCSymbolFlagsMapPair *LLVMOrcCSymbolFlagsMapPairs;
typedef struct {
  LLVMOrcSymbolStringPoolEntryRef Name;
  LLVMJITEvaluatedSymbol Sym;
} LLVMOrcCSymbolMapPair;
typedef LLVMOrcCSymbolMapPair *LLVMOrcCSymbolMapPairs;
typedef struct {
  LLVMOrcSymbolStringPoolEntryRef Name;
  LLVMJITSymbolFlags Flags;
} LLVMOrcCSymbolAliasMapEntry;
typedef struct {
  LLVMOrcSymbolStringPoolEntryRef Name;
  LLVMOrcCSymbolAliasMapEntry Entry;
} LLVMOrcCSymbolAliasMapPair;
typedef LLVMOrcCSymbolAliasMapPair *LLVMOrcCSymbolAliasMapPairs;
typedef struct {
  LLVMOrcSymbolStringPoolEntryRef *Symbols;
  size_t Length;
} LLVMOrcCSymbolsList;
typedef struct {
  LLVMOrcJITDylibRef JD;
  LLVMOrcCSymbolsList Names;
} LLVMOrcCDependenceMapPair;
typedef LLVMOrcCDependenceMapPair *LLVMOrcCDependenceMapPairs;
typedef struct {
  LLVMOrcCSymbolsList Symbols;
  LLVMOrcCDependenceMapPairs Dependencies;
  size_t NumDependencies;
} LLVMOrcCSymbolDependenceGroup;
typedef struct {
  LLVMOrcJITDylibRef JD;
  LLVMOrcJITDylibLookupFlags JDLookupFlags;
} LLVMOrcCJITDylibSearchOrderElement;
typedef LLVMOrcCJITDylibSearchOrderElement *LLVMOrcCJITDylibSearchOrder;
typedef struct {
  LLVMOrcSymbolStringPoolEntryRef Name;
  LLVMOrcSymbolLookupFlags LookupFlags;
} LLVMOrcCLookupSetElement;
typedef LLVMOrcCLookupSetElement *LLVMOrcCLookupSet;
typedef void (*LLVMOrcMaterializationUnitMaterializeFunction)(void *, LLVMOrcMaterializationResponsibilityRef);
typedef void (*LLVMOrcMaterializationUnitDiscardFunction)(void *, LLVMOrcJITDylibRef, LLVMOrcSymbolStringPoolEntryRef);
typedef void (*LLVMOrcMaterializationUnitDestroyFunction)(void *);
typedef LLVMErrorRef (*LLVMOrcCAPIDefinitionGeneratorTryToGenerateFunction)(LLVMOrcDefinitionGeneratorRef, void *, LLVMOrcLookupStateRef *, LLVMOrcLookupKind, LLVMOrcJITDylibRef, LLVMOrcJITDylibLookupFlags, LLVMOrcCLookupSet, size_t);
typedef void (*LLVMOrcDisposeCAPIDefinitionGeneratorFunction)(void *);
typedef int (*LLVMOrcSymbolPredicate)(void *, LLVMOrcSymbolStringPoolEntryRef);
typedef LLVMErrorRef (*LLVMOrcGenericIRModuleOperationFunction)(void *, LLVMModuleRef);
typedef LLVMErrorRef (*LLVMOrcIRTransformLayerTransformFunction)(void *, LLVMOrcThreadSafeModuleRef *, LLVMOrcMaterializationResponsibilityRef);
typedef LLVMErrorRef (*LLVMOrcObjectTransformLayerTransformFunction)(void *, LLVMMemoryBufferRef *);
typedef void (*LLVMOrcExecutionSessionLookupHandleResultFunction)(LLVMErrorRef, LLVMOrcCSymbolMapPairs, size_t, void *);
typedef LLVMOrcObjectLayerRef (*LLVMOrcLLJITBuilderObjectLinkingLayerCreatorFunction)(void *, LLVMOrcExecutionSessionRef, const char *);
typedef void *(*LLVMMemoryManagerCreateContextCallback)(void *);
typedef void (*LLVMMemoryManagerNotifyTerminatingCallback)(void *);
