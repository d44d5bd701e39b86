#pragma once

#include <type_traits>

namespace crosstile {

/// A physical value in SI base units. Different kinds do not mix, and a double converts to none.
template <typename Kind>
class Quantity {
public:
    constexpr Quantity() = default;
    constexpr explicit Quantity(double value) : value_(value) {}

    [[nodiscard]] constexpr double value() const { return value_; }

    constexpr Quantity& operator+=(Quantity other) {
        value_ += other.value_;
        return *this;
    }
    friend constexpr Quantity operator+(Quantity a, Quantity b) { return a += b; }
    friend constexpr Quantity operator-(Quantity a, Quantity b) {
        return Quantity(a.value_ - b.value_);
    }
    friend constexpr double operator/(Quantity a, Quantity b) { return a.value_ / b.value_; }
    friend constexpr bool operator==(Quantity a, Quantity b) { return a.value_ == b.value_; }
    friend constexpr bool operator!=(Quantity a, Quantity b) { return a.value_ != b.value_; }
    friend constexpr bool operator<(Quantity a, Quantity b) { return a.value_ < b.value_; }
    friend constexpr bool operator>(Quantity a, Quantity b) { return a.value_ > b.value_; }

    template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
    friend constexpr Quantity operator*(Number factor, Quantity quantity) {
        return Quantity(static_cast<double>(factor) * quantity.value_);
    }
    template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
    friend constexpr Quantity operator/(Quantity quantity, Number divisor) {
        return Quantity(quantity.value_ / static_cast<double>(divisor));
    }

private:
    double value_ = 0.0;
};

using Seconds = Quantity<struct TimeKind>;
using Joules = Quantity<struct EnergyKind>;
using Watts = Quantity<struct PowerKind>;
using SquareMetres = Quantity<struct AreaKind>;
using BytesPerSecond = Quantity<struct BandwidthKind>;

constexpr Joules operator*(Watts power, Seconds time) {
    return Joules(power.value() * time.value());
}

constexpr Seconds transfer_time(double bytes, BytesPerSecond bandwidth) {
    return Seconds(bytes / bandwidth.value());
}

}  // namespace crosstile
