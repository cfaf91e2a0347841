; Every instruction, and operands that are used ahead of their definitions.
source_filename = "instructions.c"

declare i32 @personality(...)
declare i32 @print(ptr, ...)
declare void @work()

define i32 @arithmetic(i32 %a, float %"a float", <4 x i32> %v, ptr %p) {
entry:
  br label %later
earlier:
  %sum = add nuw nsw i32 %ahead, %a
  %0 = sdiv exact i32 %sum, %ahead
  %1 = or disjoint i32 %0, 1
  %2 = call i32 (ptr, ...) @print(ptr %p, i32 %ahead, double 1.0) [ "tag"(i32 %ahead, metadata !"note"), "other"() ]
  %3 = icmp samesign ult i32 %1, 100000000
  switch i32 %2, label %later [ i32 1, label %done  i32 -200000000, label %later ]
later:
  %count = phi i32 [ 0, %entry ], [ %sum, %earlier ], [ %sum, %earlier ]
  %ahead = freeze i32 %count
  %f = fmul fast float %"a float", 2.0
  %g = fneg nnan float %f
  %h = frem reassoc contract float %g, %f
  %wide = fpext ninf float %h to double
  %less = fcmp nsz olt double %wide, 0.0
  %pick = select arcp i1 %less, float %f, float %g
  %root = notail call afn float @llvm.sqrt.f32(float %pick)
  %short = trunc nuw i32 %a to i8
  %long = zext nneg i8 %short to i64
  %address = ptrtoaddr ptr %p to i64
  %lanes = getelementptr nusw i32, ptr %p, <4 x i32> %v
  %lane = extractelement <4 x ptr> %lanes, i64 %long
  %w = insertelement <4 x i32> %v, i32 %a, i8 1
  %x = shufflevector <4 x i32> %v, <4 x i32> %w, <2 x i32> <i32 7, i32 poison>
  %y = icmp eq <2 x i32> %x, zeroinitializer
  %whole = insertvalue { i8, [2 x i32] } poison, i32 %a, 1, 1
  %part = extractvalue { i8, [2 x i32] } %whole, 1, 0
  %next = va_arg ptr %lane, i32
  br i1 %less, label %earlier, label %done, !prof !1
done:
  ret i32 %ahead
}

define void @memory(ptr %p, i64 %count) {
  %slot = alloca i8, i64 %count, align 2147483648, addrspace(5)
  %error = alloca swifterror ptr
  %frame = alloca inalloca { i32 }
  %a = load volatile i32, ptr %p, align 1, !nontemporal !2, !note !0
  %b = load atomic i32, ptr %p syncscope("agent") acquire, align 4
  store i32 %a, ptr %p
  store atomic volatile i32 %b, ptr %p syncscope("singlethread") release, align 8
  %c = cmpxchg weak volatile ptr %p, i32 %a, i32 %b acq_rel monotonic, align 16
  %d = atomicrmw volatile fminimum ptr %p, float 1.0 seq_cst
  fence syncscope("agent") seq_cst
  store <vscale x 2 x i8> splat (i8 3), ptr %p
  store <vscale x 2 x ptr> splat (ptr @work), ptr %p
  musttail call void @memory(ptr %p, i64 %count)
  ret void
}

define void @unwinding() personality ptr @personality {
  invoke fastcc void @work() to label %jump unwind label %pad
jump:
  callbr void asm sideeffect inteldialect "", "!i"() to label %done [label %never]
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr @work filter [1 x ptr] [ptr @print]
  resume { ptr, i32 } %caught
never:
  unreachable
done:
  tail call void asm alignstack unwind "nop", "~{memory}"()
  ret void
}

define void @funclets() personality ptr @personality {
  invoke void @work() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  call void @work() [ "funclet"(token %catch) ]
  catchret from %catch to label %done
cleanup:
  %clean = cleanuppad within none []
  cleanupret from %clean unwind to caller
done:
  ret void
}

declare float @llvm.sqrt.f32(float)

!0 = !{!"note"}
!1 = !{!"branch_weights", i32 1, i32 9}
!2 = !{i32 1}
