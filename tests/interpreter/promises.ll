; Each count of arguments breaks another promise, and none breaks none.
; RUN: lindworm run --interpret %s
; RUN: not lindworm run --interpret %s -- 1 2>&1 | FileCheck %s --check-prefix=TBAA
; RUN: not lindworm run --interpret %s -- 1 2 2>&1 | FileCheck %s --check-prefix=NOALIAS
; RUN: not lindworm run --interpret %s -- 1 2 3 2>&1 | FileCheck %s --check-prefix=PROGRESS
; RUN: not lindworm run --interpret %s -- 1 2 3 4 2>&1 | FileCheck %s --check-prefix=ENDLESS
; RUN: not lindworm run --interpret %s -- 1 2 3 4 5 2>&1 | FileCheck %s --check-prefix=FREED
; RUN: not lindworm run --interpret %s -- 1 2 3 4 5 6 2>&1 | FileCheck %s --check-prefix=MOVED

; TBAA: a load's TBAA tag rules out the store
; NOALIAS: @copy{{.*}}reached both by a `noalias` parameter and otherwise
; PROGRESS: a `mustprogress` function makes no progress
; ENDLESS: would run for ever
; FREED: @main{{.*}}dangling pointer
; MOVED: @stale{{.*}}dangling pointer

@cell = global i64 0

define void @copy(ptr noalias %to, ptr %from) {
  %slot = alloca ptr
  store ptr %to, ptr %slot
  %again = load ptr, ptr %slot
  %value = load i32, ptr %from
  store i32 %value, ptr %again
  store i32 %value, ptr %to
  ret void
}

define void @promised() mustprogress {
  br label %again
again:
  br label %again
}

define void @collect() {
  ret void
}

define void @stale(ptr addrspace(1) %object) gc "statepoint-example" {
  %plain = addrspacecast ptr addrspace(1) %object to ptr
  call void @collect()
  store i8 0, ptr %plain
  ret void
}

define i32 @main(i32 %count) {
  store float 1.0, ptr @cell, !tbaa !4
  switch i32 %count, label %right [ i32 2, label %tbaa i32 3, label %noalias i32 4, label %progress
                                    i32 5, label %endless i32 6, label %freed i32 7, label %moved ]
tbaa:
  load i32, ptr @cell, !tbaa !3
  br label %right
noalias:
  call void @copy(ptr @cell, ptr @cell)
  br label %right
progress:
  call void @promised()
  br label %right
endless:
  br label %endless
freed:
  %stack = call ptr @llvm.stacksave()
  %array = alloca i8, i32 %count
  call void @llvm.stackrestore(ptr %stack)
  store i8 0, ptr %array
  br label %right
moved:
  call void @stale(ptr addrspace(1) addrspacecast (ptr @cell to ptr addrspace(1)))
  br label %right
right:
  call void @copy(ptr @cell, ptr getelementptr (i32, ptr @cell, i32 1))
  %zero = load i32, ptr @cell, !tbaa !3
  ret i32 %zero
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
