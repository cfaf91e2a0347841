// Runs each function of a generated module on edge values and random ones, and prints a hash.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { BYTES = 512, ROUNDS = 200 };

extern const struct {
    const char *name;
    void (*run)(void *result, void *first, void *second, void *third);
    unsigned bytes[4];
} operations[];

static uint64_t state;

static uint64_t next(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 32;
}

// Runs of equal bytes make the numbers at which carries, signs and roundings change.
static void fill(unsigned char *bytes) {
    static const unsigned char edges[] = {0, 0, 0, 0xff, 0xff, 0x80, 0x7f, 1, 0x3f, 0x40, 0x43};
    for (int at = 0; at < BYTES;) {
        int length = 1 + next() % (1 << next() % 6), is_edge = next() % 3;
        unsigned char edge = edges[next() % sizeof edges];
        for (; length > 0 && at < BYTES; length--) bytes[at++] = is_edge ? edge : next();
    }
}

int main(void) {
    static _Alignas(64) unsigned char inputs[ROUNDS][3][BYTES], result[BYTES];
    for (int round = 0; round < ROUNDS; round++) {
        for (int operand = 0; operand < 3; operand++) fill(inputs[round][operand]);
        if (round % 8 == 0) memcpy(inputs[round][1], inputs[round][0], BYTES);
    }
    for (int index = 0; operations[index].name; index++) {
        uint64_t hash = 0, word;
        for (int round = 0; round < ROUNDS; round++) {
            memset(result, 0x55, BYTES);
            operations[index].run(result, inputs[round][0], inputs[round][1], inputs[round][2]);
            for (int at = 0; at < BYTES; at += 8) {
                memcpy(&word, result + at, 8);
                hash = (hash ^ hash >> 29) * 1000003 + word;
            }
        }
        printf("%016lx %s\n", hash, operations[index].name);
        fflush(stdout);
    }
}
