; A slot whose lifetime starts again on one path keeps its bytes on the other, so a temporary that is
; filled ahead of the branch may not take its place.
; RUN: lindworm run -O2 %s | xargs | grep -x '1 2 1 1 3'

declare i32 @printf(ptr, ...)
@text = constant [4 x i8] c"%d\0A\00"

define weak void @fill(ptr captures(none) %to, i8 %byte) {
  call void @llvm.memset.p0.i64(ptr %to, i8 %byte, i64 32, i1 false)
  ret void
}

define weak void @print(ptr captures(none) %from) {
  %byte = load i8, ptr %from
  %number = zext i8 %byte to i32
  call i32 (ptr, ...) @printf(ptr @text, i32 %number)
  ret void
}

define weak void @twice(i1 %replaces) {
  %temporary = alloca [32 x i8]
  %kept = alloca [32 x i8]
  call void @llvm.lifetime.start.p0(ptr %kept)
  call void @fill(ptr %kept, i8 1)
  call void @fill(ptr %temporary, i8 2)
  br i1 %replaces, label %replace, label %done
replace:
  call void @llvm.lifetime.start.p0(ptr %kept)
  call void @llvm.memcpy.p0.p0.i64(ptr %kept, ptr %temporary, i64 32, i1 false)
  br label %done
done:
  call void @print(ptr %kept)
  ret void
}

define weak void @in_a_loop(i8 %last) {
entry:
  %temporary = alloca [32 x i8]
  %kept = alloca [32 x i8]
  br label %round
round:
  %count = phi i8 [ 1, %entry ], [ %next, %done ]
  call void @llvm.lifetime.start.p0(ptr %temporary)
  call void @fill(ptr %temporary, i8 %count)
  %replaces = trunc i8 %count to i1
  br i1 %replaces, label %replace, label %done
replace:
  call void @llvm.lifetime.start.p0(ptr %kept)
  call void @llvm.memcpy.p0.p0.i64(ptr %kept, ptr %temporary, i64 32, i1 false)
  br label %done
done:
  call void @print(ptr %kept)
  %next = add i8 %count, 1
  %is_last = icmp eq i8 %count, %last
  br i1 %is_last, label %exit, label %round
exit:
  ret void
}

define i32 @main() {
  call void @twice(i1 false)
  call void @twice(i1 true)
  call void @in_a_loop(i8 3)
  ret i32 0
}
