/* The version of LLVM that lindworm stands in for, and the host. */

#ifndef LINDWORM_LLVM_CONFIG_H
#define LINDWORM_LLVM_CONFIG_H

#define LLVM_VERSION_MAJOR 22
#define LLVM_VERSION_MINOR 1
#define LLVM_VERSION_PATCH 8
#define LLVM_VERSION_STRING "22.1.8"
#define LLVM_ENABLE_THREADS 1
#define LLVM_ON_UNIX 1

#ifdef __aarch64__
#define LLVM_NATIVE_ARCH AArch64
#define LLVM_HOST_TRIPLE "aarch64-unknown-linux-gnu"
#else
#define LLVM_NATIVE_ARCH X86
#define LLVM_HOST_TRIPLE "x86_64-unknown-linux-gnu"
#endif
#define LLVM_DEFAULT_TARGET_TRIPLE LLVM_HOST_TRIPLE

#endif
