; RUN: lindworm compile %s -o %t.o && readelf -sW %t.o | FileCheck %s
; CHECK-DAG: UND memcpy@GLIBC_2.2.5
; CHECK-DAG: mine@@V2

target triple = "x86_64-linux-gnu"

module asm ".symver old_memcpy, memcpy@GLIBC_2.2.5"
module asm ".symver f, mine@@V2"

declare void @old_memcpy()

define void @f() {
  call void @old_memcpy()
  ret void
}
