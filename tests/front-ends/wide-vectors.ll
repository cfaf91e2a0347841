; A function that is tuned to avoid 512-bit registers passes such a vector in two of 256 bits.
; RUN: llc %s -o - | FileCheck %s

target triple = "x86_64-linux-gnu"

; CHECK-LABEL: halves:
; CHECK-DAG: %ymm0, (%rdi)
; CHECK-DAG: %ymm1, {{(0x20|32)}}(%rdi)
define void @halves(ptr %p, <16 x i32> %v) "target-cpu"="x86-64-v4" "min-legal-vector-width"="256" {
  store <16 x i32> %v, ptr %p
  ret void
}
