// The name under which a decision's reward is reported. As text it is "17-40c3880000000000".
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace anyglm {

struct Ticket {
  // After a restart from an old file the serial numbers repeat, and the marks do not.
  std::uint64_t serial = 0, mark = 0;

  std::string text() const {
    std::string text = std::to_string(serial) + '-';
    for (int shift = 60; shift >= 0; shift -= 4) text += kDigits[mark >> shift & 15];
    return text;
  }

  static std::optional<Ticket> parse(std::string_view text) {
    if (text.size() < 18) return std::nullopt;
    const char *end = text.data() + text.size(), *dash = end - 17;
    Ticket ticket;
    const auto serial = std::from_chars(text.data(), dash, ticket.serial);
    const auto mark = std::from_chars(dash + 1, end, ticket.mark, 16);
    if (serial.ec != std::errc() || serial.ptr != dash || *dash != '-' || mark.ptr != end) {
      return std::nullopt;
    }
    return ticket;
  }

 private:
  static constexpr const char* kDigits = "0123456789abcdef";
};

}  // namespace anyglm
