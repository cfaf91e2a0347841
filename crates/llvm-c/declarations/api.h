/* LLVM 22's C API, as lindworm has it. This file is generated from lindworm's declarations. */

#ifndef LINDWORM_LLVM_C_H
#define LINDWORM_LLVM_C_H

#include "llvm-c/DataTypes.h"

#ifdef __cplusplus
#define LLVM_C_EXTERN_C_BEGIN extern "C" {
#define LLVM_C_EXTERN_C_END }
#else
#define LLVM_C_EXTERN_C_BEGIN
#define LLVM_C_EXTERN_C_END
#endif

#define LLVMErrorSuccess 0

LLVM_C_EXTERN_C_BEGIN

typedef int LLVMBool;
@TYPES@

@FUNCTIONS@

LLVM_C_EXTERN_C_END

#endif
