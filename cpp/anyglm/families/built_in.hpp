// Declares the function that makes each family of table.inc.
#pragma once

#include "anyglm/families/family.hpp"

namespace anyglm {

#define ANYGLM_FAMILY(name, ...) std::shared_ptr<Family> make_##name(__VA_ARGS__);
#include "anyglm/families/table.inc"
#undef ANYGLM_FAMILY

}  // namespace anyglm
