// Lets one object archive two members of the same class, whose field names would collide.
#pragma once

#include "anyglm/common/archive.hpp"

namespace anyglm {

template <class Member>
void archive_within(Archive& archive, const std::string& prefix, Member& member) {
  if (archive.reading()) {
    Archive::Fields fields;
    for (const auto& [name, values] : archive.fields()) {
      if (name.compare(0, prefix.size(), prefix) == 0) fields[name.substr(prefix.size())] = values;
    }
    Archive inner(std::move(fields));
    member.archive(inner);
    return;
  }
  Archive inner;
  member.archive(inner);
  for (auto [name, values] : inner.fields()) archive.field(prefix + name, values);
}

}  // namespace anyglm
