// Runs each function of a generated module with its operands against guard pages, and misaligned.
// Prints those whose results depend on where the operands lie.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern const struct {
    const char *name;
    void (*run)(void *result, void *first, void *second, void *third);
    unsigned bytes[4];
} operations[];

static int current;

static void crashed(int number) {
    printf("signal %d in %s\n", number, operations[current].name);
    fflush(stdout);
    _exit(1);
}

int main(void) {
    signal(SIGSEGV, crashed);
    signal(SIGBUS, crashed);
    long page = sysconf(_SC_PAGESIZE);
    unsigned char *pages = mmap(0, 9 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int operand = 0; operand < 4; operand++)
        mprotect(pages + (2 * operand + 1) * page, page, PROT_READ | PROT_WRITE);

    for (; operations[current].name; current++) {
        const unsigned *bytes = operations[current].bytes;
        unsigned char first[512], *at[4];
        for (int placement = 0; placement < 3; placement++) {
            srand(current);
            for (int operand = 0; operand < 4; operand++) {
                long offsets[] = {page - bytes[operand], 0, 1};
                at[operand] = pages + (2 * operand + 1) * page + offsets[placement];
                for (unsigned byte = 0; byte < bytes[operand]; byte++) at[operand][byte] = rand();
            }
            operations[current].run(at[0], at[1], at[2], at[3]);
            if (placement == 0) memcpy(first, at[0], bytes[0]);
            if (memcmp(first, at[0], bytes[0])) printf("differs: %s\n", operations[current].name);
        }
    }
    puts(current ? "done" : "nothing ran");
}
