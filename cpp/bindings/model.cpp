// Families and parameter spaces.
#include "anyglm/families/built_in.hpp"
#include "anyglm/subproblem/geometry.hpp"
#include "bindings/features.hpp"

namespace anyglm::bindings {
namespace {

// m, mu and mu' are Python functions from an array to an array of the same length;
// `sample` takes z and a 64-bit seed. They never see a z outside `domain`, where m is infinite.
class PythonFamily final : public CustomFamily {
 public:
  PythonFamily(py::function m, py::function mean, py::function slope, py::function sample,
               double dispersion, std::optional<double> self_concordance, Bracket domain,
               bool whole_line)
      : CustomFamily(dispersion, self_concordance, whole_line),
        m_(std::move(m)),
        mean_(std::move(mean)),
        slope_(std::move(slope)),
        sample_(std::move(sample)),
        domain_(domain) {}

  const Bracket& domain() const { return domain_; }

  void evaluate(const double* z, Index count, double* m, double* mean,
                double* slope) const override {
    if (count == 0) return;
    const auto inside = [&](double v) { return v >= domain_.lower && v <= domain_.upper; };
    const Index kept = std::count_if(z, z + count, inside);
    const WithGil held;
    const auto call = [&](const py::function& function, double* out, double outside) {
      if (!out) return;
      Array values(kept);
      if (kept == count) {
        std::copy_n(z, count, values.mutable_data());
      } else {
        std::copy_if(z, z + count, values.mutable_data(), inside);
      }
      if (kept > 0) values = call_python(function, values).cast<Array>();
      if (values.size() != kept)
        fail("a custom family's function returned ", values.size(), " values for ", kept);
      const double* next = values.data();
      if (kept == count) return void(std::copy_n(next, count, out));
      for (Index i = 0; i < count; ++i) {
        out[i] = inside(z[i]) ? *next++ : std::isnan(z[i]) ? z[i] : outside;
      }
    };
    call(m_, m, kInfinity), call(mean_, mean, NAN), call(slope_, slope, NAN);
  }

  double sample(double z, double, std::uint64_t noise) const override {
    const WithGil held;
    return call_python(sample_, z, noise).cast<double>();
  }

 private:
  py::function m_, mean_, slope_, sample_;
  Bracket domain_;
};

// Derivative 0, 1 or 2 of m, in the shape of z.
Array derivative(const Family& family, int order, const Array& z) {
  Array values(std::vector<py::ssize_t>(z.shape(), z.shape() + z.ndim()));
  double* out = values.mutable_data();
  family.evaluate(z.data(), z.size(), order == 0 ? out : nullptr, order == 1 ? out : nullptr,
                  order == 2 ? out : nullptr);
  return values;
}

Array variance(const Family& family, const Array& z) {
  Array values = derivative(family, 1, z);
  const Array slopes = derivative(family, 2, z);
  double* out = values.mutable_data();
  for (Index i = 0; i < z.size(); ++i) out[i] = family.variance(out[i], slopes.data()[i]);
  return values;
}

py::array_t<bool> space_contains(const Space& space, const Array& theta) {
  const RowsView rows = as_row_or_rows("theta", theta);
  check_rows("theta", rows, space.dim());
  py::array_t<bool> inside(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i)
    inside.mutable_data()[i] = space.contains(row_of(rows, i));
  return inside;
}

}  // namespace

void bind_model(py::module_& module) {
  py::class_<Family, std::shared_ptr<Family>>(module, "Family")
      .def_property_readonly("dispersion", &Family::dispersion)
      .def_property_readonly("self_concordance", &Family::self_concordance)
      .def_property_readonly("known_dispersion", &Family::known_dispersion)
      .def("require_dispersion", &Family::require_dispersion)
      .def("derivative", derivative)
      .def("variance", variance);
#define ANYGLM_FAMILY(name, ...) module.def(#name, make_##name);
#include "anyglm/families/table.inc"
#undef ANYGLM_FAMILY
  module.def("check_batch", [](const Family& family, Index dim, const Features& x, const Array& r,
                               const Array& w) {
    const std::optional<Array> exposures = w;
    check_batch(x.batch(r, exposures), family, dim);
  });
  module.def("custom_family",
             [](py::function m, py::function mean, py::function slope, py::function sample,
                double dispersion, std::optional<double> self_concordance, double low, double high,
                bool whole_line) -> std::shared_ptr<Family> {
               return std::make_shared<PythonFamily>(m, mean, slope, sample, dispersion,
                                                     self_concordance, Bracket{low, high},
                                                     whole_line);
             });
  module.def("custom_domain", [](const Family& family) {
    const Bracket& domain = dynamic_cast<const PythonFamily&>(family).domain();
    return std::pair(domain.lower, domain.upper);
  });

  py::class_<Space, std::shared_ptr<Space>>(module, "Space")
      .def_property_readonly("dim", &Space::dim)
      .def_property_readonly("radius", &Space::radius)
      .def("require_bound", &Space::require_bound)
      .def("contains", space_contains);
  module.def("ball", Space::ball);
  module.def("unbounded", Space::unbounded);
  module.def("box", [](const Array& lower, const Array& upper) {
    return Space::box(as_vector("lower", lower), as_vector("upper", upper));
  });
  module.def("polytope", [](const Array& normals, const Array& offsets, double radius) {
    const RowsView rows = as_rows("A", normals);
    const VectorView bounds = as_vector("b", offsets);
    const WithoutGil released;
    return make_polytope(rows, bounds, radius);
  });
}

}  // namespace anyglm::bindings
