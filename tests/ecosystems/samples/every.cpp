#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace shop {
constexpr int twice(int n) { return 2 * n; }

template <class T> T larger(T a, T b) { return a > b ? a : b; }

class Cart {
public:
    explicit Cart(int base) : base_(base) {}
    int pick(int n) const;
    std::string name() const { return std::string("cart") + "!"; }

private:
    int base_ = twice(1);
};

int Cart::pick(int n) const {
    int total = base_;
    for (int each : std::vector<int>{1, 2}) total += each;
    auto add = [&](int more) { total += more; };
    if (int half = n / 2; half > 0) add(half);
    try {
        if (n < 0) throw std::invalid_argument("negative");
    } catch (const std::exception &) {
        total = 0;
    }
    if (n > 99)
        return 0; // never
    return larger(total, n);
}
}

int main() {
    static_assert(shop::twice(2) == 4, "twice");
    for (int n : {-1, 4}) std::cout << shop::Cart(1).pick(n) << shop::Cart(2).name() << '\n';
}
