; RUN: lindworm run -Oz --remarks %s %S/Inputs/other.ll 2>&1 | grep 'because it is `optnone`'
; RUN: lindworm compile %s %S/Inputs/other.ll -o %t.o && cc %t.o -o %t && %t
; RUN: llc -code-model=medium -frame-pointer=all %s -o - | FileCheck %s
; RUN: llc -code-model=large -relocation-model=pic -filetype=obj %s -o %t.o && readelf -SW %t.o | grep '\.lbss.* WAl '
; RUN: lindworm compile -O2 -S --cpu native %s -o - | not grep ymm

target triple = "x86_64-linux-gnu"

@large = global [100000 x i8] zeroinitializer

declare i32 @other()

; CHECK-LABEL: main:
; CHECK: mov %rsp, %rbp
; CHECK: large@GOTPCREL
; CHECK: .lbss
define i32 @main() "target-cpu"="x86-64" {
  %lanes = load <8 x i32>, ptr @large
  %twice = mul <8 x i32> %lanes, %lanes
  store <8 x i32> %twice, ptr @large
  %status = call i32 @other()
  ret i32 %status
}
