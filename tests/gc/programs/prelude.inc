; What every program here starts with. In the programs, `MP` is `ptr addrspace(1)`, and `MANAGED`
; is what marks a managed function.
@last_frame = external global ptr
declare ptr addrspace(1) @allocate()
declare void @collect()
declare i64 @call_back(ptr)
@llvm.compiler.used = appending global [1 x ptr] [ptr @last_frame], section "llvm.metadata"
