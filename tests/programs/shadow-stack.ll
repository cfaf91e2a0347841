; Walks the shadow stack as a collector would: roots with metadata come first, and others start null.
; RUN: lindworm run -O0 %s | diff - %S/shadow-stack.expected
; RUN: lindworm run -O2 %s | diff - %S/shadow-stack.expected

@line = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define internal void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @line, i64 %number)
  ret void
}

@llvm_gc_root_chain = external global ptr
@tag = internal constant i64 9

define internal void @walk() {
entry:
  %head = load ptr, ptr @llvm_gc_root_chain
  br label %test
test:
  %record = phi ptr [ %head, %entry ], [ %next, %visit ]
  %is_end = icmp eq ptr %record, null
  br i1 %is_end, label %done, label %visit
visit:
  %map_field = getelementptr ptr, ptr %record, i64 1
  %map = load ptr, ptr %map_field
  %counts = load i64, ptr %map
  call void @show(i64 %counts)
  %root_field = getelementptr ptr, ptr %record, i64 2
  %root = load i64, ptr %root_field
  call void @show(i64 %root)
  %next = load ptr, ptr %record
  br label %test
done:
  ret void
}

define internal void @inner() gc "shadow-stack" {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  call void @walk()
  ret void
}

define internal void @outer() gc "shadow-stack" {
  %plain = alloca ptr
  %tagged = alloca ptr
  call void @llvm.gcroot(ptr %plain, ptr null)
  call void @llvm.gcroot(ptr %tagged, ptr @tag)
  store ptr inttoptr (i64 16 to ptr), ptr %plain
  store ptr inttoptr (i64 32 to ptr), ptr %tagged
  call void @inner()
  ret void
}

define i32 @main() {
  call void @outer()
  call void @walk()
  ret i32 0
}
