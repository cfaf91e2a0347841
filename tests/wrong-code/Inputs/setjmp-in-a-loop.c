#include <setjmp.h>
#include <stdio.h>

static jmp_buf landing;
__attribute__((noinline)) static void work(int round) { if (round == 5) longjmp(landing, 1); }

int main(void) {
  int saved = -1;
  for (int round = 0; round < 9; round++) {
    if (round == 2) {
      saved = round * round + round;
      int first = round;
      if (setjmp(landing)) return printf("%d %d\n", saved, first), 0;
    }
    work(round);
  }
}
