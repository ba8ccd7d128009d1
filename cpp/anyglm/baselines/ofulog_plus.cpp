// The set of OFULog+ (Lee, Yun and Jun, AISTATS 2024), with n the number of trials:
//
//   L(theta) - L(mle) <= 10 d log(e + S n / (2 d)) + 2 (e - 2 + S) log(1/delta).
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/baselines.hpp"
#include "anyglm/common/errors.hpp"

namespace anyglm {
namespace {

class OfuLogPlusSet final : public SublevelSet {
 public:
  static constexpr const char* kName = "OFULogPlus";

  explicit OfuLogPlusSet(SetSettings settings) : SublevelSet(std::move(settings)) {}

  double p_value(const VectorView&, double, Alternative) override {
    fail("p_value needs a threshold of the form log(1/delta) + a part free of delta, and that of ",
         kName, " is not");
  }

  void archive(Archive& archive) override {
    SublevelSet::archive(archive);
    archive.field("trials", trials_);
    if (!(trials_ >= 0 && std::isfinite(trials_))) Archive::damaged("trials");
  }

 private:
  void absorb(const Batch& batch) override {
    require_unit_norm(kName, batch);
    require_whole_exposure(kName, batch);
    likelihood_.append(batch);
    for (Index i = 0; i < batch.size(); ++i) trials_ += batch.w(i);
  }

  Level level() override {
    const double e = std::exp(1.0), d = double(dim()), s = space().radius();
    return {10 * d * std::log(e + s * trials_ / (2 * d)) - 2 * (e - 2 + s) * std::log(delta()),
            true};
  }

  double trials_ = 0;
};

}  // namespace

std::shared_ptr<SublevelSet> make_ofulog_plus_set(SetSettings settings) {
  require_bernoulli(OfuLogPlusSet::kName, *settings.family);
  require_ball(OfuLogPlusSet::kName, *settings.space);
  return std::make_shared<OfuLogPlusSet>(std::move(settings));
}

}  // namespace anyglm
