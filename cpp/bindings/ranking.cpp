// Ranks from votes.
#include "bindings/bindings.hpp"

namespace anyglm::bindings {

void bind_ranking(py::module_&) {}

}  // namespace anyglm::bindings
