#include "anyglm/rkhs/kernel_set.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/rkhs/allowance.hpp"
#include "anyglm/rkhs/owned_batch.hpp"
#include "anyglm/sets/mixture_set.hpp"
#include "anyglm/sets/unknown_variance_set.hpp"

namespace anyglm {
namespace {

// As a share of S. The best is about 1 / sqrt(the directions that the data resolve), and is flat.
constexpr double kDefaultPriorShare = 0.25;

template <class Mixture>
class Widened final : public Mixture {
 public:
  Widened(SetSettings settings, std::optional<double> prior_scale)
      : Mixture(std::move(settings), prior_scale),
        allowance_(this->family(), this->space().radius(), this->dim()) {}

  double allowance() { return allowance_at(Mixture::level()); }

  // The allowance is no code length.
  std::optional<double> joinable_depth() override { return std::nullopt; }

  void archive(Archive& archive) override {
    Mixture::archive(archive);
    allowance_.archive(archive);
  }

 private:
  void absorb(const Batch& batch) override {
    Allowance::Change change = allowance_.prepare(batch);
    Mixture::absorb(without_residuals(batch).rows());
    allowance_.apply(change);
  }

  Level level() override {
    Level bound = Mixture::level();
    const double allowance = allowance_at(bound);
    if (allowance > 0) bound.value = std::nextafter(bound.value + allowance, kInfinity);
    return bound;
  }

  double allowance_at(const Level& bound) const {
    return allowance_.above(this->likelihood_.offset() + bound.value + bound.doubt);
  }

  Allowance allowance_;
};

template <class Mixture>
KernelSet widen(SetSettings settings, std::optional<double> prior_scale) {
  const auto set = std::make_shared<Widened<Mixture>>(std::move(settings), prior_scale);
  return {set, set->prior_scale(), [set] { return set->allowance(); }};
}

}  // namespace

KernelSet make_kernel_set(SetSettings settings, std::optional<double> prior_scale) {
  if (settings.family->is_custom()) {
    fail(
        "KernelSet takes the built-in families only: it must know a row's least loss and how "
        "fast the loss bends, to pay for what the features leave out");
  }
  if (!settings.family->known_dispersion()) {
    return widen<UnknownVarianceSet>(std::move(settings), prior_scale);
  }
  const double scale = prior_scale.value_or(kDefaultPriorShare * settings.space->radius());
  return widen<MixtureSet>(std::move(settings), scale);
}

}  // namespace anyglm
