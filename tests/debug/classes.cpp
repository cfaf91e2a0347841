// What a debugger must show of C++. The tests name its line numbers.
extern "C" int puts(const char *);
namespace geometry {
inline namespace v2 {
enum class Sign : signed char { Minus = -1, Plus = 1 };
enum Wide : unsigned long { Top = ~0ul };
template <class T, int N> struct Row {
  T cells[N];
  static constexpr double scale = 1.5;
  static constexpr unsigned most = ~0u;
  T at(int index) const { return cells[index]; }
};
} // namespace v2
namespace { int hidden = 3; }
double ratio = 2.5;
} // namespace geometry
namespace other { int chosen = 8; }
namespace geo = geometry;
using other::chosen;

struct Shape {
  virtual ~Shape() {}
  virtual int area() const = 0;
  int bits : 3;
  static int count;
};
int Shape::count = 4;
struct Named { const char *name = "box"; };
class Box : public Named, public virtual Shape {
  int side;
public:
  explicit Box(int side) : side(side) { bits = -2; }
  int area() const override { return side * side; }
};
template <class... Ts> struct Pack { int size = sizeof...(Ts); };
template <template <class...> class C, unsigned U> struct Holder { C<int, char> inner; };
template <class... Ts> int total(Ts... parts) { return (parts + ...); }
thread_local int per_thread = 11;

[[gnu::noinline]] void stop(int seen) { puts(seen ? "stop" : "none"); }
static inline __attribute__((always_inline)) int inner(int n) {
  int doubled = n + n;
  stop(doubled);
  return doubled;
}
static inline __attribute__((always_inline)) int outer(int n) { return inner(n + 1) + 1; }

int main(int count, char **) {
  using namespace geometry;
  static int calls = 6;
  struct Local { int field; } local{5};
  Row<short, 3> row{{1, 2, 3}};
  Sign sign = Sign::Minus;
  Wide wide = Top;
  Box box(3);
  Shape &shape = box;
  Holder<Pack, 4000000000u> holder;
  int Local::*member = &Local::field;
  int (Shape::*method)() const = &Shape::area;
  alignas(8) int varying[count + 1];
  varying[0] = 7, varying[1] = 8;
  auto add = [&](int more) { return local.*member + more; };
  calls += outer(count) + row.at(1) + (shape.*method)() + add(hidden) + total(1, 2L);
  return calls + per_thread + row.scale + row.most + varying[1] == 0;
}
int aligned() {
  alignas(64) int wide = 12;
  stop(wide);
  return wide;
}
