struct Shape {
    virtual int sides() const { return 0; }
    virtual ~Shape() {}
};

template <int N> struct Polygon : Shape {
    int sides() const override { return N; }
};

void inspect(const Shape &shape);

int difference(int a, int b) {
    int sum = a + b;
    try {
        inspect(Polygon<3>());
    } catch (int code) {
        return code;
    }
    return a - b;
}
