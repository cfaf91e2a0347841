extern "C" void *llvm_gc_root_chain;
extern "C" void rooted();
extern "C" long through_tail_calls();
extern "C" void fail() { throw 1; }

int main() {
    try { rooted(); } catch (int) {}
    return llvm_gc_root_chain != nullptr || through_tail_calls() != 5;
}
