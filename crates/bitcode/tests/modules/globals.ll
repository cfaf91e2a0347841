; Every kind of type, constant and global, with every field set somewhere.
source_filename = "globals.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
module asm "# first"
module asm "# second"

%0 = type { i8 }
%pair = type { i32, %0 }
%"packed name" = type <{ i8, i64 }>
%hidden = type opaque

$group = comdat largest
$inline = comdat any

@0 = private unnamed_addr constant [4 x i8] c"\FFa\0A\00"
@all = weak_odr protected thread_local(initialexec) local_unnamed_addr addrspace(1) externally_initialized global i32 -7, section "data", partition "part", code_model "large", no_sanitize_address, comdat($group), align 4294967296, !note !0 #0
@imported = external dllimport global %hidden
@tentative = common hidden global %"packed name" zeroinitializer
@integers = global { i1, i33, i64, i128, i200, i200 } { i1 true, i33 -2, i64 -9223372036854775808, i128 -1, i200 18446744073709551616, i200 -3 }
@floats = global { half, bfloat, float, double, x86_fp80, fp128, ppc_fp128 } { half 1.5, bfloat 2.0, float -0.0, double 0x7FF0000000000001, x86_fp80 0xK4000C000000000000001, fp128 0xL00000000000000014000000000000000, ppc_fp128 0xM40000000000000000000000000000002 }
@arrays = global { [2 x i16], [2 x double], [2 x %pair], [0 x i8] } { [2 x i16] [i16 1, i16 -1], [2 x double] [double 1.0, double 2.0], [2 x %pair] [%pair undef, %pair { i32 1, %0 poison }], [0 x i8] zeroinitializer }
@vectors = global { <2 x i32>, <3 x float>, <2 x i128>, <2 x ptr>, <2 x i8> } { <2 x i32> <i32 1, i32 2>, <3 x float> splat (float 2.0), <2 x i128> splat (i128 -5), <2 x ptr> <ptr @0, ptr @0>, <2 x i8> <i8 1, i8 poison> }
@table = global ptr getelementptr inbounds nuw inrange(-8, 16) ({ [3 x ptr] }, ptr @table, i32 0, i32 0, i32 1)
@offset = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr dso_local_equivalent @inline to i64), i64 ptrtoint (ptr @offset to i64)) to i32)
@others = global [3 x ptr] [ptr no_cfi @inline, ptr addrspacecast (ptr addrspace(1) @all to ptr), ptr ptrauth (ptr @inline, i32 2, i64 9)]
@jump = global ptr blockaddress(@jumps, %second)

@second_name = internal unnamed_addr alias i8, getelementptr (i8, ptr @0, i64 1)
@chosen = weak ifunc void (), ptr @inline

declare !note !0 extern_weak range(i8 -3, 5) i8 @attributes(ptr byref(%pair) align 8 initializes((-4, 4), (8, 12)), ptr byval(%0) captures(address), i128 range(i128 1, -2), target("shape", i8, 3), ...) #1

define linkonce_odr coldcc ptr @inline() unnamed_addr section "text" comdat align 16 gc "shadow-stack" prefix i32 1 prologue i8 2 personality ptr @inline !note !0 {
  ret ptr blockaddress(@jumps, %third)
}

define void @jumps(i1 %c) {
  %to = select i1 %c, ptr blockaddress(@jumps, %first), ptr blockaddress(@jumps, %second)
  indirectbr ptr %to, [label %first, label %second, label %third]
first:
  ret void
second:
  ret void
third:
  ret void
}

attributes #0 = { "key" }
attributes #1 = { nounwind allocsize(2) memory(read, argmem: readwrite, errnomem: write) uwtable(sync) "key"="value" }

!list = !{!0, !1, !3}
!0 = !{!"text", !"", null, ptr @all.end, i128 -1}
!1 = distinct !{!1, !2}
!2 = !{!1}
!3 = !{}
@all.end = external global i8
