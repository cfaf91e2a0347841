; RUN: llvm-link -S %s %S/Inputs/symbols.ll -o %t
; RUN: FileCheck %s --implicit-check-not=unused < %t
; RUN: lli %t; test $? = 111
; RUN: %if qemu %{ lindworm compile --target aarch64-linux-gnu %t -o %t.o && %cross %t.o -o %t.x && %qemu %t.x; test $? = 111 %}
; RUN: lli -extra-module=%S/Inputs/symbols.ll %s; test $? = 111
; RUN: not llvm-link %s %s -o %t 2>&1 | grep 'multiply defined'
; RUN: llvm-link -S %s %S/Inputs/symbols.ll --override %s | grep '@strong = weak global i32 0'
; RUN: llvm-link -S --only-needed --internalize %s %S/Inputs/symbols.ll | FileCheck %s --check-prefix=NEEDED

; CHECK-DAG: %pair = type { i32, i32 }
; CHECK-DAG: %differs = type { i8 }
; CHECK-DAG: %differs.{{[0-9]+}} = type { i16 }
; CHECK-DAG: @strong = global i32 100
; CHECK-DAG: @pool = common global [8 x i8] zeroinitializer, align 4
; CHECK-DAG: @grouped = linkonce_odr global i32 1, comdat
; CHECK-DAG: @llvm.used = appending global [2 x ptr] [ptr @local, ptr @local.{{[0-9]+}}]
; CHECK-DAG: define hidden i32 @sum()
; CHECK-DAG: load atomic i32, ptr @strong syncscope("agent") monotonic, align 4, !note ![[CYCLE:[0-9]+]]
; CHECK-DAG: ![[CYCLE]] = distinct !{![[CYCLE]], !"text"}
; CHECK-DAG: !{i32 7, !"level", i32 5}

; NEEDED-NOT: @theirs =
; NEEDED:     define internal i32 @sum()

%pair = type { i32, i32 }
%differs = type { i8 }
$grouped = comdat any

@ours = global { %pair, %differs } zeroinitializer
@strong = weak global i32 0
@pool = common global [2 x i8] zeroinitializer, align 4
@grouped = linkonce_odr global i32 1, comdat
@local = internal global i32 0
@llvm.used = appending global [1 x ptr] [ptr @local], section "llvm.metadata"

declare hidden i32 @sum()

define i32 @main() {
  %one = load i32, ptr @grouped
  %rest = call i32 @sum()
  %all = add i32 %one, %rest
  ret i32 %all
}

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"level", i32 2}
