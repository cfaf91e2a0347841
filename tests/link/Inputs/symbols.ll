%pair = type { i32, i32 }
%differs = type { i16 }
$grouped = comdat any

@theirs = global { %pair, %differs } zeroinitializer
@strong = global i32 100
@pool = common global [8 x i8] zeroinitializer, align 1
@grouped = linkonce_odr global i32 2, comdat
@local = internal global i32 10
@unused = internal global i32 0
@llvm.used = appending global [1 x ptr] [ptr @local], section "llvm.metadata"

define i32 @sum() {
  indirectbr ptr blockaddress(@sum, %add), [label %add]
add:
  %hundred = load atomic i32, ptr @strong syncscope("agent") monotonic, align 4, !note !1
  %ten = load i32, ptr @local
  %sum = add i32 %hundred, %ten
  ret i32 %sum
}

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"level", i32 5}
!1 = distinct !{!1, !"text"}
