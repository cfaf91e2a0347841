// Code that needs registers which System V leaves free, and which Microsoft's convention keeps.
int printf(const char *, ...);

typedef char Bytes __attribute__((vector_size(16)));

// Calls a function with a mark in each kept register, and gives -1 if one is lost.
__attribute__((naked)) int guarded(int (*function)(int), int argument) {
  __asm__("push %rsi; push %rdi; sub $72, %rsp\n"
          "movups %xmm6, 32(%rsp); movups %xmm15, 48(%rsp)\n"
          "mov %rcx, %rax; mov %edx, %ecx\n"
          "mov $77, %esi; mov $77, %edi; movq %rsi, %xmm6; movq %rsi, %xmm15\n"
          "call *%rax\n"
          "movq %xmm6, %rcx; movq %xmm15, %rdx\n"
          ".irp kept, rsi, rdi, rcx, rdx\n cmp $77, %\\kept; je 1f; mov $-1, %eax; 1:\n .endr\n"
          "movups 32(%rsp), %xmm6; movups 48(%rsp), %xmm15\n"
          "add $72, %rsp; pop %rdi; pop %rsi; ret");
}

__int128 wide;
char bytes[16];

__attribute__((target("cx16"))) int exchanges(int n) { return __sync_add_and_fetch(&wide, n); }

int stores_masked(int n) {
  __builtin_ia32_maskmovdqu((Bytes){n}, (Bytes){-1}, bytes);
  return bytes[0];
}

int copies(int n) {
  char *to = bytes;
  const char *from = "abcdefg";
  long long count = 8;
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
  return bytes[n];
}

int clobbers(int n) {
  __asm__ volatile("xor %%esi, %%esi; pxor %%xmm6, %%xmm6; pxor %%xmm15, %%xmm15" : : : "rsi", "xmm6", "xmm15");
  return n;
}

__attribute__((noinline, sysv_abi)) int foreign(int n) { return clobbers(n) + 1; }

int calls_foreign(int n) { return foreign(n); }

int main(void) {
  int (*functions[])(int) = {exchanges, stores_masked, copies, clobbers, calls_foreign};
  for (int i = 0; i < 5; i++) printf("%d\n", guarded(functions[i], 3));
  return 0;
}
