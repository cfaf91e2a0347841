; Attributes can ask for warnings. A call that cannot run gets none.
; RUN: lindworm compile %s -o %t 2>&1 | FileCheck %s --implicit-check-not=warning:

; CHECK: warning: in @user: the frame of {{[0-9]+}} bytes is past the `warn-stack-size` of 100
; CHECK: warning: in @user: it calls @old, which is marked `dontcall-warn`: use another

declare void @old(ptr) "dontcall-warn"="use another"
declare void @never() "dontcall-error"="too large"

define void @user(i32 %size) "warn-stack-size"="100" {
  %room = alloca [200 x i8]
  call void @old(ptr %room)
  %is_known = call i1 @llvm.is.constant.i32(i32 %size)
  br i1 %is_known, label %known, label %done
known:
  call void @never()
  br label %done
done:
  ret void
}
