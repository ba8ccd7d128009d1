#include "anyglm/common/archive.hpp"

#include <algorithm>
#include <cmath>

#include "anyglm/common/errors.hpp"

namespace anyglm {
namespace {

bool is_count(double value, double limit) {
  return value >= 0 && value <= limit && value == std::floor(value);
}

}  // namespace

void Archive::damaged(const std::string& name) {
  fail("the saved state is damaged: '", name, "' is missing or invalid");
}

void Archive::field(const std::string& name, std::vector<double>& values) {
  if (!reading_) {
    fields_[name] = values;
    return;
  }
  const auto found = fields_.find(name);
  if (found == fields_.end()) damaged(name);
  for (double value : found->second) {
    if (std::isnan(value)) damaged(name);
  }
  values = found->second;
}

void Archive::field(const std::string& name, double* values, Index size) {
  std::vector<double> copy(values, values + size);
  field(name, copy);
  if (Index(copy.size()) != size) damaged(name);
  std::copy(copy.begin(), copy.end(), values);
}

void Archive::field(const std::string& name, Wide& value) {
  double parts[3] = {double(value)};
  parts[1] = double(value - parts[0]);
  parts[2] = double(value - parts[0] - parts[1]);
  field(name, parts, 3);
  if (reading_) value = Wide(parts[2]) + parts[1] + parts[0];
}

void Archive::field(const std::string& name, Index& count) {
  double value = double(count);
  field(name, value);
  if (!is_count(value, 0x1p53)) damaged(name);
  count = Index(value);
}

void Archive::field(const std::string& name, bool& flag) {
  double value = flag;
  field(name, value);
  flag = value != 0;
}

void Archive::field(const std::string& name, std::uint64_t& bits) {
  double halves[2] = {double(bits >> 32), double(bits & 0xffffffff)};
  field(name, halves, 2);
  if (!is_count(halves[0], 0xffffffff) || !is_count(halves[1], 0xffffffff)) damaged(name);
  bits = std::uint64_t(halves[0]) << 32 | std::uint64_t(halves[1]);
}

}  // namespace anyglm
