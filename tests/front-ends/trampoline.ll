; RUN: for level in 0 2; do lindworm compile -O$level %s -o %t.o && cc %t.o -o %t && %t || exit 1; done
; RUN: %if qemu %{ lindworm compile -O2 --target aarch64-linux-gnu %s -o %t.o && %cross %t.o -o %t && %qemu %t %}

define internal i32 @nested(ptr nest %chain, i32 %given) {
  %held = load i32, ptr %chain
  %difference = sub i32 %held, %given
  ret i32 %difference
}

define i32 @main() {
  %room = alloca [36 x i8], align 16
  %local = alloca i32
  store i32 7, ptr %local
  call void @llvm.init.trampoline(ptr %room, ptr @nested, ptr %local)
  %code = call ptr @llvm.adjust.trampoline(ptr %room)
  %status = call i32 %code(i32 7)
  ret i32 %status
}
