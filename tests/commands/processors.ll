; An unknown processor or feature is an error in our own flags, and a warning in LLVM's.
; RUN: not lindworm compile --cpu skylaek %s -o %t 2>&1 | grep 'error: `skylaek` is not a processor'
; RUN: not lindworm compile --features +sse3,+avx3 %s -o %t 2>&1 | grep 'error: `avx3` is not a feature'
; RUN: not lindworm compile --features avx2 %s -o %t 2>&1 | grep 'needs a `+` or `-`'
; RUN: not lindworm compile --target aarch64 --cpu skylake %s -o %t 2>&1 | grep skylake
; RUN: lindworm compile --cpu native %s -o %t
; RUN: llc -mcpu=skylaek -mattr=+avx3 %s -o - 2>&1 | FileCheck %s
; RUN: opt -mcpu=skylaek -mattr=+avx3 -S %s 2>&1 | FileCheck %s
; RUN: llc -mattr=avx2 %s -o - | grep ymm

; CHECK: warning: `skylaek` is not a processor
; CHECK: warning: `avx3` is not a feature
; CHECK-NOT: ymm

target triple = "x86_64-unknown-linux-gnu"

define <8 x i32> @square(<8 x i32> %x) {
  %product = mul <8 x i32> %x, %x
  ret <8 x i32> %product
}
