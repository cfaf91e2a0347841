; Other threads go on after `pthread_exit` in `main`.
; RUN: lindworm run %s | grep 'worker done'

@line = private constant [12 x i8] c"worker done\00"
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(ptr, ptr)
declare ptr @pthread_self()
declare void @pthread_exit(ptr)
declare i32 @puts(ptr)

define ptr @work(ptr %main) {
  call i32 @pthread_join(ptr %main, ptr null)
  call i32 @puts(ptr @line)
  ret ptr null
}

define i32 @main() {
  %worker = alloca ptr
  %own = call ptr @pthread_self()
  call i32 @pthread_create(ptr %worker, ptr null, ptr @work, ptr %own)
  call void @pthread_exit(ptr null)
  unreachable
}
