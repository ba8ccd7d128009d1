// A policy written in Python, as one of the core's. It calls anyglm._base.adapter.PolicyAdapter,
// which checks what the user's code returns.
#pragma once

#include "anyglm/beliefs/offer.hpp"
#include "anyglm/policies/policy.hpp"
#include "bindings/bindings.hpp"

namespace anyglm::bindings {

class AdaptedPolicy final : public Policy {
 public:
  // A dimension of 0 admits arms of any length. `chooser` is null, or the built-in policy that
  // makes all the choices of a subclass.
  AdaptedPolicy(py::object adapter, Index dim, bool has_actions, std::shared_ptr<Policy> chooser)
      : adapter_(std::move(adapter)),
        dim_(dim),
        has_actions_(has_actions),
        chooser_(std::move(chooser)) {}

  Index dim() const override { return dim_; }
  bool is_random() const override { return !chooser_ || chooser_->is_random(); }

  Rule* rule() override { return chooser_ ? chooser_->rule() : nullptr; }

  void offer(const RowsView& arms, Offer& out) override {
    if (!chooser_) return Policy::offer(arms, out);
    out.hold(chooser_->lock());
    chooser_->offer(arms, out);
  }

  Index actions() override {
    if (!has_actions_) return 0;
    const WithGil held;
    return call("actions").cast<Index>();
  }

  void scores(const RowsView& arms, double* out) override {
    const WithGil held;
    std::copy_n(call("scores", table(arms)).cast<Array>().data(), arms.rows(), out);
  }

  Index select(const RowsView& arms) override {
    const WithGil held;
    return call("select", table(arms)).cast<Index>();
  }

  std::vector<Index> select_top(const RowsView& arms, Index count) override {
    const WithGil held;
    return call("select_top", table(arms), count).cast<std::vector<Index>>();
  }

  std::vector<Index> select_among(const RowsView& arms, const Available& available,
                                  Index count) override {
    const WithGil held;
    const py::object chosen = call("select_among", table(arms), available, count);
    if (chosen.is_none()) return Policy::select_among(arms, available, count);
    return chosen.cast<std::vector<Index>>();
  }

  // The adapter knows the arms.
  Vector select_from(const Space&) override {
    const WithGil held;
    const auto arm = call("select_from").cast<Array>();
    return as_vector("the policy's arm", arm);
  }

  void update(const Batch& batch) override { update_actions(batch, nullptr); }

  void update_actions(const Batch& batch, const std::int64_t* actions) override {
    const WithGil held;
    const Index count = batch.size();
    const bool names_actions = has_actions_ && actions;
    if (count == 1) {
      call("update", to_array({batch.dim()}, batch.x(0).data()), batch.r(0),
           batch.w(0) == 1 ? py::none() : py::cast(batch.w(0)),
           names_actions ? py::cast(*actions) : py::none());
      return;
    }
    Array x({count, batch.dim()}), r(count), w(count);
    bool has_exposures = false;
    for (Index i = 0; i < count; ++i) {
      std::copy_n(batch.x(i).data(), batch.dim(), x.mutable_data(i));
      *r.mutable_data(i) = batch.r(i), *w.mutable_data(i) = batch.w(i);
      has_exposures |= batch.w(i) != 1;
    }
    call("update", x, r, has_exposures ? py::object(w) : py::none(),
         names_actions ? py::object(py::array_t<std::int64_t>(count, actions)) : py::none());
  }

  std::optional<bool> covers(const VectorView& theta) override {
    const WithGil held;
    return call("covers", to_array({theta.size()}, theta.data())).cast<std::optional<bool>>();
  }

  void reseed(const Random::Seed& seed) override {
    const WithGil held;
    call("reseed", seed);
  }

  void archive(Archive&) override {}  // the Python object holds the state

 private:
  static Array table(const RowsView& arms) {
    return to_array({arms.rows(), arms.cols()}, arms.data());
  }

  template <class... Arguments>
  py::object call(const char* method, Arguments&&... arguments) {
    return call_python(adapter_.attr(method), std::forward<Arguments>(arguments)...);
  }

  py::object adapter_;
  Index dim_;
  bool has_actions_;
  std::shared_ptr<Policy> chooser_;
};

}  // namespace anyglm::bindings
