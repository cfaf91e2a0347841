module asm ".intel_syntax"
module asm ".pushsection .text.twice,\22ax\22"
module asm ".globl twice"
module asm ".type twice, @function"
module asm "twice:"
module asm ".cfi_startproc"
module asm "  mov rax, qword ptr [rip + hidden@GOTPCREL]"
module asm "  mov rax, [rax]"
module asm "  lea rax, [rax + 2*rdi]"
module asm "  ret"
module asm ".cfi_endproc"
module asm ".popsection"
module asm ".att_syntax"
module asm ".macro bump register"
module asm "  incq \5Cregister"
module asm ".endm"

@line = private constant [5 x i8] c"%ld\0A\00"
@main_returns_to = internal global ptr null
@hidden = global i64 100
@"odd; name" = internal global i64 9

declare i32 @printf(ptr, ...)
declare i32 @backtrace(ptr, i32)
declare i64 @twice(i64)

define internal void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @line, i64 %number)
  ret void
}

define internal i64 @aligned() {
  %slot = alloca <2 x i64>, align 16
  %address = ptrtoint ptr %slot to i64
  %rest = and i64 %address, 15
  ret i64 %rest
}

define i64 @destroys_saved_registers(i64 %n) {
  %r = call i64 asm "movq $1, %r12; xorl %r13d, %r13d; leaq 1(%r12), $0", "={bx},r,~{r12},~{r13},~{r14},~{r15}"(i64 %n)
  ret i64 %r
}

define i64 @goes_to(i64 %n) {
entry:
  %r = callbr i64 asm "leaq 10($1), $0; cmpq $$1, $1; jb ${2:l}; je ${3:l}", "=&r,r,!i,!i"(i64 %n)
      to label %end [label %zero, label %one]
zero:
  br label %end
one:
  br label %end
end:
  %where = phi i64 [ %r, %entry ], [ -1, %zero ], [ -2, %one ]
  ret i64 %where
}

; Whether a backtrace from a template in `main` gets to the caller of `main`.
define internal i64 @sees_callers() uwtable {
  %frames = alloca [3 x ptr]
  call i32 @backtrace(ptr %frames, i32 3)
  %last = getelementptr ptr, ptr %frames, i64 2
  %found = load ptr, ptr %last
  %wanted = load ptr, ptr @main_returns_to
  %is_same = icmp eq ptr %found, %wanted
  %r = zext i1 %is_same to i64
  ret i64 %r
}

define i32 @main(i32 %count) uwtable {
  %one = zext i32 %count to i64
  %tied = call i64 asm "addq $2, $0", "=r,0,r,~{dirflag},~{fpsr},~{flags}"(i64 40, i64 %one)
  call void @show(i64 %tied) ; = 41
  %early = call i64 asm inteldialect "mov $0, 5\0Aadd $0, $1\0Aadd ${0:k}, ${2:k}", "=&r,r,r"(i64 %tied, i64 %one)
  call void @show(i64 %early) ; = 47
  %literal = call i64 asm "movq $1, $0; addq $$${2:c}, $0", "=r,i,n"(i64 -3, i32 10)
  call void @show(i64 %literal) ; = 7

  %both = call { i64, i64 } asm "mulq $3", "={ax},={dx},0,rm"(i64 -1, i64 %tied)
  %high = extractvalue { i64, i64 } %both, 1
  call void @show(i64 %high) ; = 40
  %bytes = call i16 asm "xchgb ${0:h}, ${0:b}", "=Q,0"(i16 258)
  %swapped = zext i16 %bytes to i64
  call void @show(i64 %swapped) ; = 513

  %slot = alloca i64
  store i64 5, ptr %slot
  %flag = call i8 asm "subq $2, $0", "=*m,={@ccz},ir,*m"(ptr elementtype(i64) %slot, i64 5, ptr elementtype(i64) %slot)
  %is_zero = zext i8 %flag to i64
  call void @show(i64 %is_zero) ; = 1
  call void asm "movq $1, $0", "=*r,m"(ptr elementtype(i64) %slot, i64 %early)
  %stored = load i64, ptr %slot
  call void @show(i64 %stored) ; = 47

  %root = call double asm "sqrtsd $1, $0", "=x,x"(double 81.0)
  %nine = fptosi double %root to i64
  call void @show(i64 %nine) ; = 9
  %sums = call <2 x i64> asm "paddq $0, $0", "=x,0"(<2 x i64> <i64 3, i64 4>)
  %eight = extractelement <2 x i64> %sums, i32 1
  call void @show(i64 %eight) ; = 8

  %counted = call { i64, i64 } asm "xorl ${0:k}, ${0:k}\0A1: addq %rcx, $0; decq %rcx; jnz 1b; jmp .Lend${:uid}; ud2; .Lend${:uid}:", "=&r,={cx},1"(i64 4)
  %loop = extractvalue { i64, i64 } %counted, 0
  call void @show(i64 %loop) ; = 10
  %variant = call i64 asm "$(movq $$6, $0$|nonsense$)", "=r"()
  call void @show(i64 %variant) ; = 6
  %called = call i64 asm sideeffect alignstack "call ${1:P}", "={ax},X,~{rcx},~{rdx},~{rsi},~{rdi},~{memory}"(ptr @aligned)
  call void @show(i64 %called) ; = 0
  %named = call i64 asm "movq ${1:c}(%rip), $0", "=r,i"(ptr @"odd; name")
  call void @show(i64 %named) ; = 9
  %data = call i64 asm ".pushsection .rodata; 1: .quad 12; .popsection; movq 1b(%rip), $0; bump $0", "=r"()
  call void @show(i64 %data) ; = 13
  %outside = call i64 @twice(i64 4)
  call void @show(i64 %outside) ; = 108

  %saved = call i64 @destroys_saved_registers(i64 %tied)
  call void @show(i64 %saved) ; = 42
  %first = call i64 @goes_to(i64 0)
  call void @show(i64 %first) ; = -1
  %second = call i64 @goes_to(i64 1)
  call void @show(i64 %second) ; = -2
  %through = call i64 @goes_to(i64 2)
  call void @show(i64 %through) ; = 12
  ; These have stayed in callee-saved registers.
  call void @show(i64 %tied) ; = 41
  call void @show(i64 %early) ; = 47
  call void @show(i64 %high) ; = 40
  %caller = call ptr @llvm.returnaddress(i32 0)
  store ptr %caller, ptr @main_returns_to
  %traced = call i64 asm sideeffect alignstack "call ${1:P}", "={ax},X,~{rcx},~{rdx},~{rsi},~{rdi},~{r8},~{r9},~{r10},~{r11},~{memory}"(ptr @sees_callers)
  call void @show(i64 %traced) ; = 1
  %more.sum = call double asm "fadd %st(1), %st", "={st},0,{st(1)}"(double 2.0, double 5.0)
  %more.stacked = fptosi double %more.sum to i64
  call void @show(i64 %more.stacked) ; = 7
  %more.product = call x86_fp80 asm "fmulp", "={st},0,{st(1)},~{st(1)}"(x86_fp80 0xK4000C000000000000000, x86_fp80 0xK4001A000000000000000)
  %more.popped = fptosi x86_fp80 %more.product to i64
  call void @show(i64 %more.popped) ; = 15
  %more.pair = call i128 asm "movl $$3, %eax; movl $$4, %edx", "=A"()
  %more.upper = lshr i128 %more.pair, 64
  %more.second = trunc i128 %more.upper to i64
  call void @show(i64 %more.second) ; = 4
  %more.port = call i64 asm "movq $1, $0 // a comment", "=r,N{dx}"(i64 300)
  call void @show(i64 %more.port) ; = 300
  %more.chosen = call i64 asm "movq $1, $0", "=r|r,I|r"(i64 99)
  call void @show(i64 %more.chosen) ; = 99
  ret i32 0
}
