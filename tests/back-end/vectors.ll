; RUN: lindworm llc -O2 -mtriple=x86_64-linux-gnu -mcpu=x86-64-v3 %s -o - | FileCheck %s --check-prefixes=CHECK,AVX
; RUN: lindworm llc -O2 -mtriple=aarch64-linux-gnu %s -o - | FileCheck %s --check-prefixes=CHECK,NEON
; The instructions that vector operations become. The native tests check their values.

; CHECK-LABEL: {{^}}signs:
; AVX-NOT: vpcmp
; AVX: vpmovmskb
; NEON: addv
define i16 @signs(<16 x i8> %x) {
  %top = lshr <16 x i8> %x, splat (i8 7)
  %bits = trunc <16 x i8> %top to <16 x i1>
  %r = bitcast <16 x i1> %bits to i16
  ret i16 %r
}

; CHECK-LABEL: {{^}}fitting:
; AVX-NOT: vpand
; AVX: vpackuswb
; AVX: vpermq
; NEON: uzp1
define <32 x i8> @fitting(<32 x i16> %x) {
  %r = trunc nuw <32 x i16> %x to <32 x i8>
  ret <32 x i8> %r
}

; CHECK-LABEL: {{^}}from_memory:
; AVX-NOT: vextract
; AVX: vpmovzxbw
; AVX-NEXT: vpmovzxbw
; NEON: {{ushll2|uxtl2}}
define <32 x i16> @from_memory(ptr %p) {
  %x = load <32 x i8>, ptr %p
  %r = zext <32 x i8> %x to <32 x i16>
  ret <32 x i16> %r
}

; CHECK-LABEL: {{^}}weeks:
; AVX: vpmulhuw
; NEON: umull2
define <8 x i16> @weeks(<8 x i16> %days) {
  %r = udiv <8 x i16> %days, splat (i16 7)
  ret <8 x i16> %r
}

; CHECK-LABEL: {{^}}halves:
; AVX: vcvtph2ps
; NEON: fcvtl
define <4 x float> @halves(<4 x half> %x) {
  %r = fpext <4 x half> %x to <4 x float>
  ret <4 x float> %r
}

; CHECK-LABEL: {{^}}positive:
; AVX: vmaxps
; AVX-NEXT: ret
; NEON: fmaxnm
define <4 x float> @positive(<4 x float> %x) {
  %r = call <4 x float> @llvm.maxnum(<4 x float> %x, <4 x float> zeroinitializer)
  ret <4 x float> %r
}

; CHECK-LABEL: {{^}}distance:
; AVX: vpsadbw
; NEON: uabd
define i32 @distance(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %signed = sub <16 x i32> %x, %y
  %each = call <16 x i32> @llvm.abs(<16 x i32> %signed, i1 true)
  %r = call i32 @llvm.vector.reduce.add(<16 x i32> %each)
  ret i32 %r
}

; CHECK-LABEL: {{^}}mean:
; AVX: vpavgb
; NEON: urhadd
define <16 x i8> @mean(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i16>
  %y = zext <16 x i8> %b to <16 x i16>
  %sum = add <16 x i16> %x, %y
  %up = add <16 x i16> %sum, splat (i16 1)
  %half = lshr <16 x i16> %up, splat (i16 1)
  %r = trunc <16 x i16> %half to <16 x i8>
  ret <16 x i8> %r
}
