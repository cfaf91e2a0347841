; The names of these conventions start as `ptr` does.
; RUN: lindworm opt -S %s | FileCheck %s
; CHECK: declare ptx_kernel void @kernel()
; CHECK: declare ptx_device ptr @device()

declare ptx_kernel void @kernel()
declare ptx_device ptr @device()
