/* At each call of `stop`, what gdb shows at -O2 must be what it shows at -O0, or optimized out. */
__attribute__((noinline)) void stop(void) { __asm__ volatile("" ::: "rdi", "rsi", "rdx", "rcx", "rax", "memory"); }

struct Pair { int low; long high; };
_Thread_local int own = 12;
volatile int sink;

static inline int scaled(int value, int factor) {
    int product = value * factor;
    stop();
    return product + value;
}

__attribute__((noinline)) int loops(int count, short step) {
    int sum = 0, last = -1, flag = 0;
    for (int index = 0; index < count; index++) {
        int next = index + 1;
        char narrow = sum;
        sum += scaled(index, step) + narrow;
        if (index & 1) flag = 5;
        last = next;
        stop();
    }
    stop();
    return sum + last;
}

__attribute__((noinline)) long branches(long given, double ratio) {
    struct Pair pair = {3, given};
    _Bool is_large = given > 4;
    int unused = 1;
    if (is_large) { pair.low = 8; unused = 2; }
    stop();
    given += pair.low;
    ratio *= 2;
    stop();
    return given + pair.high + ratio + is_large;
}

int descends(int left, int total) {
    stop();
    return left ? descends(left - 1, total + left) : total;
}

int sized(int length) {
    int cells[length];
    _Alignas(64) int aligned = 6;
    for (int at = 0; at < length; at++) cells[at] = at + own;
    stop();
    return cells[1] + aligned;
}

int main(int count, char **words) {
    sink = loops(count + 3, 7);
    sink = branches(count + 1, 1.5) + branches(count + 7, 2.5);
    sink = descends(count + 2, 0);
    sink = sized(count + 2);
}
