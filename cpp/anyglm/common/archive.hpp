// An object's learned state as named arrays of doubles. One `archive` method per class both writes
// and reads, so the two cannot drift apart. The names are part of the saved-file format.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "anyglm/common/types.hpp"
#include "anyglm/common/wide.hpp"

namespace anyglm {

class Archive {
 public:
  using Fields = std::map<std::string, std::vector<double>>;

  // An archive to write to, or one to read from. Reading refuses missing, misshapen and NaN fields.
  Archive() = default;
  explicit Archive(Fields fields) : fields_(std::move(fields)), reading_(true) {}

  bool reading() const { return reading_; }
  const Fields& fields() const { return fields_; }
  bool has(const std::string& name) const { return fields_.count(name) > 0; }

  void field(const std::string& name, std::vector<double>& values);
  void field(const std::string& name, double* values, Index size);
  void field(const std::string& name, double& value) { field(name, &value, 1); }
  void field(const std::string& name, Wide& value);
  void field(const std::string& name, Index& count);
  void field(const std::string& name, bool& flag);
  void field(const std::string& name, std::uint64_t& bits);

  // A flag that is written only when set.
  void rare_flag(const std::string& name, bool& flag) {
    if (reading_) flag = has(name);
    if (flag) field(name, flag);
  }

  // The matrix must already have its shape.
  template <class Derived>
  void field(const std::string& name, Eigen::PlainObjectBase<Derived>& matrix) {
    field(name, matrix.data(), matrix.size());
  }

  [[noreturn]] static void damaged(const std::string& name);

 private:
  Fields fields_;
  bool reading_ = false;
};

}  // namespace anyglm
