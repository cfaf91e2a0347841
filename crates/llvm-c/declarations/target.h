/* lindworm's targets need no registering, so these do nothing and succeed. */
/* Generators of bindings skip each up to a brace that starts a line. */

#ifndef LINDWORM_LLVM_C_TARGET_H
#define LINDWORM_LLVM_C_TARGET_H

#include "llvm-c/Lindworm.h"
#include "llvm/Config/llvm-config.h"

static inline void LLVMInitializeAllTargetInfos(void) {
}
static inline void LLVMInitializeAllTargets(void) {
}
static inline void LLVMInitializeAllTargetMCs(void) {
}
static inline void LLVMInitializeAllAsmPrinters(void) {
}
static inline void LLVMInitializeAllAsmParsers(void) {
}
static inline void LLVMInitializeAllDisassemblers(void) {
}
static inline LLVMBool LLVMInitializeNativeTarget(void) {
  return 0;
}
static inline LLVMBool LLVMInitializeNativeAsmParser(void) {
  return 0;
}
static inline LLVMBool LLVMInitializeNativeAsmPrinter(void) {
  return 0;
}
static inline LLVMBool LLVMInitializeNativeDisassembler(void) {
  return 0;
}

#endif
