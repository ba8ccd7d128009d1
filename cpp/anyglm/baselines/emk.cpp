// The sequential likelihood-ratio set of Emmenegger, Mutny and Krause (NeurIPS 2023):
//
//   sum_s u_s loss_s(theta) <= sum_s u_s loss_s(p_s) + log(1/delta).
//
// p_s is the ridge fit to the rows before s. Any p_s, and any u_s in [0, 1], that are fixed before
// r_s is seen are valid, so an error in the fit costs no coverage. The bias weights are
// u = 1 / (1 + 2 (C/g) S^2 x' V^-1 x), with V = I + (c/g) G including x.
#include "anyglm/baselines/anchored_fit.hpp"
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/baselines.hpp"
#include "anyglm/baselines/metric.hpp"
#include "anyglm/common/errors.hpp"
#include "anyglm/common/nested_archive.hpp"
#include "anyglm/sets/waiting_rows.hpp"

namespace anyglm {
namespace {

class EmkSet final : public SublevelSet {
 public:
  EmkSet(const SetSettings& settings, EmkWeights weights, double ridge)
      : SublevelSet(settings),
        weighted_(weights == EmkWeights::kBias),
        unweighted_(settings.family, dim()),
        predictor_(plain_rows(), space(), ridge),
        waiting_(dim()),
        design_(Matrix::Identity(dim(), dim())),
        metric_(dim()) {
    if (weighted_) slopes_ = slope_range(kWeightedName, family(), space().radius());
  }

  Index rows_seen() const override {
    return (weighted_ ? unweighted_ : likelihood_).rows_seen() + waiting_.size();
  }

  const Likelihood& likelihood() override {
    drain();
    return likelihood_;
  }

  void archive(Archive& archive) override {
    drain();
    SublevelSet::archive(archive);
    predictor_.archive(archive);
    archive.field("predictive_loss", predictive_loss_);
    if (!weighted_) return;
    archive_within(archive, "unweighted.", unweighted_);
    archive.field("design", design_);
  }

 private:
  static constexpr const char* kWeightedName = "EMK with weights='bias'";
  // Stands for a prediction whose loss overflows. No parameter that fits the data comes near it.
  static constexpr double kHugeLoss = 1e100;

  Likelihood& plain_rows() { return weighted_ ? unweighted_ : likelihood_; }

  void absorb(const Batch& batch) override {
    if (weighted_) require_unit_exposure(kWeightedName, batch);
    require_finite_loss(family(), space(), batch);
    if (waiting_.is_long()) drain();
    waiting_.push(batch);
  }

  void drain() {
    waiting_.drain([&](const Batch& row) { take(row); });
  }

  void take(const Batch& row) {
    const VectorView x = row.x(0);
    const double g = family().dispersion(), weight = weighted_ ? bias_weight(x) : 1;
    const double w = weight * row.w(0), r = weight * row.r(0);
    const Family::RowLoss predicted = family().row_loss(x.dot(predictor_.estimate()), w, r);
    const double loss = (predicted.value + 4 * kEpsilon * predicted.size) / g;
    predictor_.append(row, plain_rows());
    if (weighted_) {
      likelihood_.append(row.with(&r, &w));
      add_outer_product(design_, x, slopes_.lower / g);
    }
    if (w > 0) predictive_loss_ += loss < kHugeLoss ? loss : kHugeLoss;
  }

  double bias_weight(const VectorView& x) {
    const double g = family().dispersion();
    metric_.reset(design_);
    const double before = metric_.leverage(x), after = before / (1 + slopes_.lower / g * before);
    const double weight = 1 / (1 + 2 * slopes_.upper / g * square(space().radius()) * after);
    return weight >= 1 / kMaxMagnitude ? weight : 0;
  }

  Level level() override {
    drain();
    const double bound = double(predictive_loss_ - likelihood_.offset()) - std::log(delta());
    const double error = likelihood_.offset_error() + kWideEpsilon *
                                                          double(likelihood_.rows_seen()) *
                                                          std::abs(double(predictive_loss_));
    return {bound + error + 4 * kEpsilon * std::abs(bound), false};
  }

  bool weighted_;
  Likelihood unweighted_;  // with uniform weights the set's own rows serve
  AnchoredFit predictor_;
  WaitingRows waiting_;
  Wide predictive_loss_ = 0;
  Bracket slopes_;
  Matrix design_;  // V
  Metric metric_;
};

}  // namespace

std::shared_ptr<SublevelSet> make_emk_set(SetSettings settings, EmkWeights weights,
                                          std::optional<double> ridge) {
  settings.space->require_bound("EMK");
  if (ridge) check_positive("ridge", *ridge);
  const double usual = double(settings.space->dim()) / square(settings.space->radius());
  return std::make_shared<EmkSet>(settings, weights, ridge.value_or(usual));
}

}  // namespace anyglm
