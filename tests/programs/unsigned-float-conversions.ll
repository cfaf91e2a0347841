; RUN: lindworm run -O0 %s | diff - %S/unsigned-float-conversions.expected
; RUN: lindworm run -O2 %s | diff - %S/unsigned-float-conversions.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lm -o %t
; RUN: %t | diff - %S/unsigned-float-conversions.expected
; Conversions between floats and unsigned or narrow integers are right above 2^63, round once
; rather than twice, and saturate correctly on NaN and infinity.

declare i32 @printf(ptr, ...)
@f.up = private constant [39 x i8] c"%016lx: %.0f %.0f %.0f %.0f %.0f %.0f\0A\00"
@f.sat = private constant [25 x i8] c"sat %lu %ld %u %d %d %d\0A\00"
@f.exact = private constant [15 x i8] c"exact %lu %lu\0A\00"
@int = global i64 0, align 8
@real = global double 0.0, align 8

define void @up(i64 %in) noinline {
  store volatile i64 %in, ptr @int, align 8
  %x = load volatile i64, ptr @int, align 8
  %w = trunc i64 %x to i32
  %b = trunc i64 %x to i8
  %d = uitofp i64 %x to double
  %uf = uitofp i64 %x to float
  %sf = sitofp i64 %x to float
  %wd = uitofp i32 %w to double
  %ub = uitofp i8 %b to double
  %sb = sitofp i8 %b to double
  %uf.d = fpext float %uf to double
  %sf.d = fpext float %sf to double
  call i32 (ptr, ...) @printf(ptr @f.up, i64 %x, double %d, double %uf.d, double %sf.d, double %wd, double %ub, double %sb)
  ret void
}

define void @down(double %in) noinline {
entry:
  store volatile double %in, ptr @real, align 8
  %x = load volatile double, ptr @real, align 8
  %u64 = call i64 @llvm.fptoui.sat.i64.f64(double %x)
  %s64 = call i64 @llvm.fptosi.sat.i64.f64(double %x)
  %u32 = call i32 @llvm.fptoui.sat.i32.f64(double %x)
  %s32 = call i32 @llvm.fptosi.sat.i32.f64(double %x)
  %u8 = call i8 @llvm.fptoui.sat.i8.f64(double %x)
  %s8 = call i8 @llvm.fptosi.sat.i8.f64(double %x)
  %u8.w = zext i8 %u8 to i32
  %s8.w = sext i8 %s8 to i32
  call i32 (ptr, ...) @printf(ptr @f.sat, i64 %u64, i64 %s64, i32 %u32, i32 %s32, i32 %u8.w, i32 %s8.w)
  %above = fcmp ogt double %x, -1.0
  %below = fcmp olt double %x, 1.8e19
  %fits = and i1 %above, %below
  br i1 %fits, label %exact, label %done
exact:
  %from.d = fptoui double %x to i64
  %f = fptrunc double %x to float
  %from.f = fptoui float %f to i64
  call i32 (ptr, ...) @printf(ptr @f.exact, i64 %from.d, i64 %from.f)
  br label %done
done:
  ret void
}

define i32 @main() {
  call void @up(i64 0)
  call void @up(i64 255)
  call void @up(i64 2147483648)
  call void @up(i64 4294967295)
  call void @up(i64 9223372036854775807)
  call void @up(i64 -9223372036854775808)
  call void @up(i64 -9223371487098961919)
  call void @up(i64 -9223372036854774783)
  call void @up(i64 9007199791611905)
  call void @up(i64 -1)
  call void @down(double 0x0000000000000000)
  call void @down(double 0xBFE8000000000000)
  call void @down(double 0x406FFCCCCCCCCCCD)
  call void @down(double 0x41E0000000000000)
  call void @down(double 0x41EFFFFFFFF00000)
  call void @down(double 0x43E0000000000000)
  call void @down(double 0x43ED7D843DC3B480)
  call void @down(double 0xC1E65A0BC0000000)
  call void @down(double 0x46293E5939A08CEA)
  call void @down(double 0xFFF0000000000000)
  call void @down(double 0x7FF8000000000000)
  ret i32 0
}

declare i64 @llvm.fptoui.sat.i64.f64(double)
declare i64 @llvm.fptosi.sat.i64.f64(double)
declare i32 @llvm.fptoui.sat.i32.f64(double)
declare i32 @llvm.fptosi.sat.i32.f64(double)
declare i8 @llvm.fptoui.sat.i8.f64(double)
declare i8 @llvm.fptosi.sat.i8.f64(double)
