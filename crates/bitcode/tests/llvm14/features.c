struct triple { long a, b, c; };
struct node { struct node *next; int (*visit)(struct node); };

extern int weak_symbol __attribute__((weak));
struct node ring = { &ring, 0 };
int numbers[4];

struct triple rotate(struct triple t) { return (struct triple){ t.b, t.c, t.a }; }

int has_weak_symbol(void) { return &weak_symbol != 0; }

long scaled_address(int which) { return which ? (long)numbers * 3 : (long)&numbers[1] >> 2; }

int through_memory(int *p) {
    __asm__("" : "+m"(*p));
    return __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST);
}

int jumps(int x) {
    static void *const places[] = { &&even, &&odd };
    __asm__ goto("" : : "r"(x) : : odd);
    goto *places[x & 1];
even:
    return 0;
odd:
    return 1;
}
