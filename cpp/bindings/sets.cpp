// The confidence sets.
#include "anyglm/sets/ellipsoidal_set.hpp"
#include "anyglm/sets/likelihood_ratio_set.hpp"
#include "anyglm/sets/mixture_set.hpp"
#include "anyglm/sets/unbounded_set.hpp"
#include "anyglm/sets/unknown_variance_set.hpp"
#include "bindings/features.hpp"

namespace anyglm::bindings {
namespace {

RowsView checked_rows(const char* name, const ConfidenceSet& set, const Array& array) {
  const RowsView rows = as_row_or_rows(name, array);
  check_rows(name, rows, set.dim());
  return rows;
}

VectorView checked_vector(const char* name, const ConfidenceSet& set, const Array& array) {
  const VectorView vector = as_vector(name, array);
  check_vector(name, vector, set.dim());
  return vector;
}

Expansion<kAnyDim> expand(ConfidenceSet& set, const Array& theta, Order order) {
  Expansion<kAnyDim> point(set.dim(), order);
  point.move_to(checked_vector("theta", set, theta));
  locked(set, [&] { set.likelihood().catch_up(point); });
  return point;
}

Array losses(ConfidenceSet& set, const Array& theta) {
  const RowsView rows = checked_rows("theta", set, theta);
  Array values(rows.rows());
  double* out = values.mutable_data();
  locked(set, [&] {
    const Likelihood& likelihood = set.likelihood();
    Expansion<kAnyDim> point(set.dim(), Order::kValue);
    for (Index i = 0; i < rows.rows(); ++i) {
      point.move_to(row_of(rows, i));
      likelihood.catch_up(point);
      out[i] = double(point.loss + likelihood.offset());
    }
  });
  return values;
}

py::array_t<bool> contains(ConfidenceSet& set, const Array& theta) {
  const RowsView rows = checked_rows("theta", set, theta);
  py::array_t<bool> inside(rows.rows());
  bool* out = inside.mutable_data();
  locked(set, [&] { set.contains(rows, out); });
  return inside;
}

// The upper ends if sign is 1, the lower ends if it is -1.
Array extremes(ConfidenceSet& set, const Array& x, double sign) {
  const RowsView rows = checked_rows("x", set, x);
  Array values(rows.rows());
  double* out = values.mutable_data();
  locked(set, [&] {
    constexpr Index kAtOnce = 256;
    for (Index begin = 0; begin < rows.rows(); begin += kAtOnce) {
      const RowMatrix directions =
          sign * rows.middleRows(begin, std::min(kAtOnce, rows.rows() - begin));
      set.upper_ends(view(directions), out + begin);
    }
    for (Index i = 0; i < rows.rows(); ++i) out[i] = sign * out[i] + 0.0;
  });
  return values;
}

py::tuple maximize(ConfidenceSet& set, const Array& x) {
  const VectorView direction = checked_vector("x", set, x);
  const Maximum best = locked(set, [&] { return set.maximize(direction); });
  return py::make_tuple(to_array(best.theta), best.value.lower, best.gap(), best.converged,
                        best.on_boundary);
}

double p_value(SublevelSet& set, const Array& x, double value, const std::string& name) {
  const VectorView contrast = checked_vector("x", set, x);
  const Alternative alternative = checked_test(value, name);
  return locked(set, [&] { return set.p_value(contrast, value, alternative); });
}

// A method without arguments whose work runs under the lock.
template <class Work>
auto query(Work work) {
  return [work](ConfidenceSet& set) { return locked(set, [&] { return work(set); }); };
}

template <class Set>
auto paper_constructor() {
  return py::init([](std::shared_ptr<Family> family, std::shared_ptr<Space> space, double delta,
                     double tolerance, const std::string& lipschitz,
                     std::optional<py::function> radius) {
    PaperRadius::Formula formula;
    if (radius) {
      formula = [radius](auto... inputs) {
        const WithGil held;
        return call_python(*radius, inputs...).template cast<double>();
      };
    }
    if (lipschitz != "data" && lipschitz != "paper")
      fail("lipschitz must be 'data' or 'paper', got '", lipschitz, "'");
    return std::make_shared<Set>(SetSettings{family, space, delta, tolerance},
                                 lipschitz == "data" ? Lipschitz::kData : Lipschitz::kPaper,
                                 std::move(formula));
  });
}

template <class Set>
void bind_mixture(py::module_& module, const char* name) {
  py::class_<Set, SublevelSet, std::shared_ptr<Set>>(module, name)
      .def(py::init([](std::shared_ptr<Family> family, std::shared_ptr<Space> space, double delta,
                       double tolerance, std::optional<double> prior_scale) {
        return std::make_shared<Set>(SetSettings{family, space, delta, tolerance}, prior_scale);
      }))
      .def("prior_scale", &Set::prior_scale);
}

}  // namespace

Alternative checked_test(double value, const std::string& name) {
  if (!std::isfinite(value)) fail("value must be finite, got ", value);
  if (name != "two-sided" && name != "less" && name != "greater") {
    fail("alternative must be 'two-sided', 'less' or 'greater', got '", name, "'");
  }
  return name == "less"      ? Alternative::kLess
         : name == "greater" ? Alternative::kGreater
                             : Alternative::kTwoSided;
}

void bind_sets(py::module_& module) {
  py::class_<ConfidenceSet, std::shared_ptr<ConfidenceSet>> base(module, "ConfidenceSet");
  def_state(base);
  base.def(
          "update",
          [](ConfidenceSet& set, const Features& x, const Array& r, const std::optional<Array>& w) {
            const Batch batch = x.batch(r, w);
            locked(set, [&] { set.update(batch); });
          })
      .def("rows_seen", query([](auto& set) { return set.rows_seen(); }))
      .def("rows_stored", query([](auto& set) { return set.likelihood().rows_stored(); }))
      .def("mle",
           [](ConfidenceSet& set) {
             return to_array(locked(set, [&] { return set.fit().point.theta; }));
           })
      .def("mle_on_boundary", query([](auto& set) { return set.mle_on_boundary(); }))
      .def("least_loss", query([](auto& set) {
             const Bracket least = set.least_loss();
             return std::pair(least.lower, least.upper);
           }))
      .def("squared_radius", query([](auto& set) { return set.squared_radius(); }))
      .def("is_empty", query([](auto& set) { return set.is_empty(); }))
      .def("losses", losses)
      .def("gradient",
           [](ConfidenceSet& set, const Array& theta) {
             return to_array(expand(set, theta, Order::kGradient).gradient);
           })
      .def("hessian",
           [](ConfidenceSet& set, const Array& theta) {
             return to_array(expand(set, theta, Order::kHessian).hessian);
           })
      .def("rough_tangent",
           [](ConfidenceSet& set, const Array& theta) {
             if (!set.likelihood().has_rough_pass()) fail("this family has no rough pass");
             const auto point = expand(set, theta, Order::kRoughGradient);
             const auto error = [&](double distance) {
               return set.likelihood().rough_error(point, point.theta.norm(), distance);
             };
             return py::make_tuple(point.loss, to_array(point.gradient), error(0), error(1));
           })
      .def("contains", contains)
      .def("extremes", extremes)
      .def("maximize", maximize);

  py::class_<SublevelSet, ConfidenceSet, std::shared_ptr<SublevelSet>>(module, "SublevelSet")
      .def("p_value", p_value);
  py::class_<LikelihoodRatioSet, SublevelSet, std::shared_ptr<LikelihoodRatioSet>>(
      module, "LikelihoodRatioSet")
      .def(paper_constructor<LikelihoodRatioSet>());
  py::class_<EllipsoidalSet, ConfidenceSet, std::shared_ptr<EllipsoidalSet>>(module,
                                                                             "EllipsoidalSet")
      .def(paper_constructor<EllipsoidalSet>())
      .def("matrix", [](EllipsoidalSet& set) {
        return to_array(locked(set, [&] { return set.quadratic().hessian; }));
      });
  bind_mixture<MixtureSet>(module, "MixtureSet");
  bind_mixture<UnknownVarianceSet>(module, "UnknownVarianceSet");
  py::class_<UnboundedSet, SublevelSet, std::shared_ptr<UnboundedSet>>(module, "UnboundedSet")
      .def(py::init([](std::shared_ptr<Family> family, std::shared_ptr<Space> space, double delta,
                       double tolerance) {
        return std::make_shared<UnboundedSet>(SetSettings{family, space, delta, tolerance});
      }));
}

}  // namespace anyglm::bindings
