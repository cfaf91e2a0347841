/* Calls each generated function on the same inputs, and prints a hash of all that it wrote. */

#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct trial {
    const char *name;
    void (*run)(const void *arguments, void *memory, void *result);
};
extern const struct trial trials[];

enum { WORDS = 128, ROUNDS = 64 };
static uint64_t state;

static uint64_t next(void) {
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

/* Random bits alone would seldom be equal, or a shift's count, or a float that converts. */
static uint64_t word(int round) {
    float singles[2] = {(int16_t)next() / 8.0f, (int8_t)next() / 2.0f};
    double number = (int32_t)next() / 4.0;
    uint64_t bits = next();
    switch (round % 8) {
    case 0: return bits % 20;
    case 1: return bits & 0x0303030303030303;
    case 2: return bits & 0x0000001f0000003f;
    case 3: return bits & 0x3f3f3f3f3f3f3f3f;
    case 4: memcpy(&bits, singles, 8); return bits;
    case 5: memcpy(&bits, &number, 8); return bits;
    case 6: return -(bits & 1);
    default: return bits;
    }
}

int main(void) {
    for (const struct trial *trial = trials; trial->name; trial++) {
        uint64_t hash = 0;
        state = 88172645463325252;
        for (int round = 0; round < ROUNDS; round++) {
            _Alignas(64) uint64_t arguments[WORDS], memory[WORDS], result[WORDS] = {0};
            for (int at = 0; at < WORDS; at++) {
                arguments[at] = word(round < ROUNDS / 2 ? round : round + at / 8);
                memory[at] = next();
            }
            trial->run(arguments, memory, result);
            for (int at = 0; at < WORDS; at++) {
                hash = (hash ^ hash >> 29 ^ memory[at]) * 0x9e3779b97f4a7c15 + result[at];
            }
        }
        printf("%s %016llx\n", trial->name, (unsigned long long)hash);
    }
}
