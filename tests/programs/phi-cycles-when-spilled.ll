; RUN: lindworm run -O0 %s | diff - %S/phi-cycles-when-spilled.expected
; RUN: lindworm run -O2 %s | diff - %S/phi-cycles-when-spilled.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lm -o %t
; RUN: %t | diff - %S/phi-cycles-when-spilled.expected
; Phis that permute 34 integers and 34 doubles across a call act in parallel even when the cycles
; run through spill slots, and the exit sees the values from before the back edge.

declare i32 @printf(ptr, ...)
@fmt = private constant [10 x i8] c"%ld %.1f\0A\00"
@ticks = global i64 0, align 8

define void @tick() noinline {
  %t = load volatile i64, ptr @ticks, align 8
  %u = add i64 %t, 1
  store volatile i64 %u, ptr @ticks, align 8
  ret void
}

; Cycles of length 2, 3 and 29, among more values than there are registers.
define void @spin(i64 %n) noinline {
entry:
  br label %loop
loop:
  %g0 = phi i64 [ 100, %entry ], [ %g1, %loop ]
  %g1 = phi i64 [ 101, %entry ], [ %g0, %loop ]
  %g2 = phi i64 [ 102, %entry ], [ %g3, %loop ]
  %g3 = phi i64 [ 103, %entry ], [ %g4, %loop ]
  %g4 = phi i64 [ 104, %entry ], [ %g2, %loop ]
  %g5 = phi i64 [ 105, %entry ], [ %g6, %loop ]
  %g6 = phi i64 [ 106, %entry ], [ %g7, %loop ]
  %g7 = phi i64 [ 107, %entry ], [ %g8, %loop ]
  %g8 = phi i64 [ 108, %entry ], [ %g9, %loop ]
  %g9 = phi i64 [ 109, %entry ], [ %g10, %loop ]
  %g10 = phi i64 [ 110, %entry ], [ %g11, %loop ]
  %g11 = phi i64 [ 111, %entry ], [ %g12, %loop ]
  %g12 = phi i64 [ 112, %entry ], [ %g13, %loop ]
  %g13 = phi i64 [ 113, %entry ], [ %g14, %loop ]
  %g14 = phi i64 [ 114, %entry ], [ %g15, %loop ]
  %g15 = phi i64 [ 115, %entry ], [ %g16, %loop ]
  %g16 = phi i64 [ 116, %entry ], [ %g17, %loop ]
  %g17 = phi i64 [ 117, %entry ], [ %g18, %loop ]
  %g18 = phi i64 [ 118, %entry ], [ %g19, %loop ]
  %g19 = phi i64 [ 119, %entry ], [ %g20, %loop ]
  %g20 = phi i64 [ 120, %entry ], [ %g21, %loop ]
  %g21 = phi i64 [ 121, %entry ], [ %g22, %loop ]
  %g22 = phi i64 [ 122, %entry ], [ %g23, %loop ]
  %g23 = phi i64 [ 123, %entry ], [ %g24, %loop ]
  %g24 = phi i64 [ 124, %entry ], [ %g25, %loop ]
  %g25 = phi i64 [ 125, %entry ], [ %g26, %loop ]
  %g26 = phi i64 [ 126, %entry ], [ %g27, %loop ]
  %g27 = phi i64 [ 127, %entry ], [ %g28, %loop ]
  %g28 = phi i64 [ 128, %entry ], [ %g29, %loop ]
  %g29 = phi i64 [ 129, %entry ], [ %g30, %loop ]
  %g30 = phi i64 [ 130, %entry ], [ %g31, %loop ]
  %g31 = phi i64 [ 131, %entry ], [ %g32, %loop ]
  %g32 = phi i64 [ 132, %entry ], [ %g33, %loop ]
  %g33 = phi i64 [ 133, %entry ], [ %g5, %loop ]
  %f0 = phi double [ 0.5, %entry ], [ %f1, %loop ]
  %f1 = phi double [ 1.5, %entry ], [ %f0, %loop ]
  %f2 = phi double [ 2.5, %entry ], [ %f3, %loop ]
  %f3 = phi double [ 3.5, %entry ], [ %f4, %loop ]
  %f4 = phi double [ 4.5, %entry ], [ %f2, %loop ]
  %f5 = phi double [ 5.5, %entry ], [ %f6, %loop ]
  %f6 = phi double [ 6.5, %entry ], [ %f7, %loop ]
  %f7 = phi double [ 7.5, %entry ], [ %f8, %loop ]
  %f8 = phi double [ 8.5, %entry ], [ %f9, %loop ]
  %f9 = phi double [ 9.5, %entry ], [ %f10, %loop ]
  %f10 = phi double [ 10.5, %entry ], [ %f11, %loop ]
  %f11 = phi double [ 11.5, %entry ], [ %f12, %loop ]
  %f12 = phi double [ 12.5, %entry ], [ %f13, %loop ]
  %f13 = phi double [ 13.5, %entry ], [ %f14, %loop ]
  %f14 = phi double [ 14.5, %entry ], [ %f15, %loop ]
  %f15 = phi double [ 15.5, %entry ], [ %f16, %loop ]
  %f16 = phi double [ 16.5, %entry ], [ %f17, %loop ]
  %f17 = phi double [ 17.5, %entry ], [ %f18, %loop ]
  %f18 = phi double [ 18.5, %entry ], [ %f19, %loop ]
  %f19 = phi double [ 19.5, %entry ], [ %f20, %loop ]
  %f20 = phi double [ 20.5, %entry ], [ %f21, %loop ]
  %f21 = phi double [ 21.5, %entry ], [ %f22, %loop ]
  %f22 = phi double [ 22.5, %entry ], [ %f23, %loop ]
  %f23 = phi double [ 23.5, %entry ], [ %f24, %loop ]
  %f24 = phi double [ 24.5, %entry ], [ %f25, %loop ]
  %f25 = phi double [ 25.5, %entry ], [ %f26, %loop ]
  %f26 = phi double [ 26.5, %entry ], [ %f27, %loop ]
  %f27 = phi double [ 27.5, %entry ], [ %f28, %loop ]
  %f28 = phi double [ 28.5, %entry ], [ %f29, %loop ]
  %f29 = phi double [ 29.5, %entry ], [ %f30, %loop ]
  %f30 = phi double [ 30.5, %entry ], [ %f31, %loop ]
  %f31 = phi double [ 31.5, %entry ], [ %f32, %loop ]
  %f32 = phi double [ 32.5, %entry ], [ %f33, %loop ]
  %f33 = phi double [ 33.5, %entry ], [ %f5, %loop ]
  %i = phi i64 [ 0, %entry ], [ %i1, %loop ]
  call void @tick()
  %i1 = add i64 %i, 1
  %more = icmp ult i64 %i, %n
  br i1 %more, label %loop, label %done
done:
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g0, double %f0)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g1, double %f1)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g2, double %f2)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g3, double %f3)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g4, double %f4)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g5, double %f5)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g6, double %f6)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g7, double %f7)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g8, double %f8)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g9, double %f9)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g10, double %f10)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g11, double %f11)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g12, double %f12)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g13, double %f13)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g14, double %f14)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g15, double %f15)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g16, double %f16)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g17, double %f17)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g18, double %f18)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g19, double %f19)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g20, double %f20)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g21, double %f21)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g22, double %f22)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g23, double %f23)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g24, double %f24)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g25, double %f25)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g26, double %f26)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g27, double %f27)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g28, double %f28)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g29, double %f29)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g30, double %f30)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g31, double %f31)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g32, double %f32)
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %g33, double %f33)
  ret void
}

define i32 @main() {
  %z = load volatile i64, ptr @ticks, align 8
  %n = add i64 %z, 7
  call void @spin(i64 %n)
  ret i32 0
}
