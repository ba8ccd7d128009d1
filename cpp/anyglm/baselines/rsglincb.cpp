// RS-GLinCB (Sawarni, Das, Barman and Sinha, NeurIPS 2024). Rounds are of two kinds.
//
// Warm-up: if some arm has x' V^-1 x >= threshold, play the largest. Such rows alone make up V and
// the ridge fit th_o.
//
// Otherwise drop the arms that th_o rules out, with widths gamma sqrt(kappa x' V^-1 x), and play
// the largest x.th_t + beta sqrt(x' Ht^-1 x). Such rows add a mu'(x.th_o) x x' to Hc. Whenever det
// Hc exceeds f det Ht, Ht becomes Hc and th_t the ridge fit to these rows. The paper's projection
// of th_t, which is not convex, is left out.
#include "anyglm/baselines/anchored_fit.hpp"
#include "anyglm/baselines/assumptions.hpp"
#include "anyglm/baselines/infinite_arms.hpp"
#include "anyglm/baselines/ridge_fit.hpp"
#include "anyglm/common/errors.hpp"
#include "anyglm/common/nested_archive.hpp"
#include "anyglm/sets/waiting_rows.hpp"

namespace anyglm {
namespace {

class RsGlinCb final : public EllipsoidalRival {
 public:
  static constexpr const char* kName = "RSGLinCB";

  struct Constants {
    double ridge;
    double width;  // gamma sqrt(kappa)
    double threshold;
    double growth;  // f
    double beta;
    double discount;  // a
  };

  RsGlinCb(FamilyPtr family, SpacePtr space, const Constants& constants)
      : EllipsoidalRival(std::move(family), std::move(space)),
        constants_(constants),
        domain_(whole_space(dim())),
        waiting_(dim()),
        warm_up_rows_(family_, dim()),
        other_rows_(family_, dim()),
        warm_up_fit_(warm_up_rows_, domain_, constants.ridge),
        design_(constants.ridge * Matrix::Identity(dim(), dim())),
        current_(design_),
        frozen_(design_),
        centre_(Vector::Zero(dim())),
        design_metric_(dim()),
        current_metric_(dim()),
        frozen_metric_(dim()) {}

  // In a warm-up round the scores are the leverages. Otherwise dropped arms rank below all others.
  void scores(const RowsView& arms, double* out) override {
    catch_up();
    const Index count = arms.rows();
    for (Index i = 0; i < count; ++i) out[i] = design_metric_.leverage(row_of(arms, i));
    if (*std::max_element(out, out + count) >= constants_.threshold) return;

    const Vector& rough = warm_up_fit_.estimate();
    double needed = -kInfinity, least = kInfinity;
    ceilings_.resize(count);
    for (Index i = 0; i < count; ++i) {
      const VectorView x = row_of(arms, i);
      const double value = x.dot(rough), width = constants_.width * std::sqrt(out[i]);
      ceilings_[i] = value + width;
      needed = std::max(needed, value - width);
      out[i] = x.dot(centre_) + constants_.beta * std::sqrt(frozen_metric_.leverage(x));
      least = std::min(least, out[i]);
    }
    for (Index i = 0; i < count; ++i) {
      if (ceilings_[i] < needed) out[i] = least - (1 + std::abs(least)) - (needed - ceilings_[i]);
    }
  }

  // If the best arm for th_t is dropped, it moves towards the most optimistic arm for th_o, which
  // never is. The best arm for th_o alone is offered too, since it sets the bar.
  Vector select_from(const Space& arms) override {
    catch_up();
    const Vector widest = best_arm_for(arms, {Vector::Zero(dim()), design_, 1});
    if (design_metric_.leverage(view(widest)) >= constants_.threshold) return widest;
    const Vector& rough = warm_up_fit_.estimate();
    const RowMatrix line = arms_between(best_arm_for(arms, ellipsoid()),
                                        best_arm_for(arms, {rough, design_, constants_.width}));
    RowMatrix candidates(line.rows() + 1, dim());
    candidates << line, best_arm_for(arms, rough).transpose();
    return candidates.row(select(view(candidates)));
  }

  void update(const Batch& batch) override {
    check_batch(batch, *family_, dim());
    require_unit_norm(kName, batch);
    require_unit_exposure(kName, batch);
    if (waiting_.is_long()) catch_up();
    waiting_.push(batch);
  }

  // The choice relies on both ellipsoids.
  std::optional<bool> covers(const VectorView& theta) override {
    catch_up();
    return design_metric_.distance(theta, warm_up_fit_.estimate()) <= constants_.width &&
           frozen_metric_.distance(theta, centre_) <= constants_.beta;
  }

  Ellipsoid ellipsoid() override {
    catch_up();
    return {centre_, frozen_, constants_.beta};
  }

  void archive(Archive& archive) override {
    catch_up();
    archive_within(archive, "warm_up.", warm_up_rows_);
    other_rows_.archive(archive);
    warm_up_fit_.archive(archive);
    archive.field("design", design_);
    archive.field("current", current_);
    archive.field("frozen", frozen_);
    archive.field("centre", centre_);
    design_changed_ = current_changed_ = frozen_changed_ = true;
  }

 private:
  void catch_up() {
    waiting_.drain([&](const Batch& row) { take(row); });
    refresh();
  }

  void take(const Batch& row) {
    refresh();
    const VectorView x = row.x(0);
    if (design_metric_.leverage(x) >= constants_.threshold) {
      warm_up_fit_.append(row, warm_up_rows_);
      add_outer_product(design_, x, 1);
      design_changed_ = true;
    } else {
      const double slope = family_->slope(x.dot(warm_up_fit_.estimate()));
      other_rows_.append(row);
      add_outer_product(current_, x, constants_.discount * slope);
      current_changed_ = true;
    }
  }

  // Warm-up rows change neither Hc nor the other rows, so th_t need not wait for its round.
  void refresh() {
    if (design_changed_) design_metric_.reset(design_);
    if (frozen_changed_) frozen_metric_.reset(frozen_);
    design_changed_ = frozen_changed_ = false;
    if (!current_changed_) return;
    current_metric_.reset(current_);
    const double gain = current_metric_.log_determinant() - frozen_metric_.log_determinant();
    if (gain > std::log(constants_.growth)) {
      centre_ = fit_ridge(other_rows_, domain_, constants_.ridge).theta;
      frozen_ = current_;
      frozen_changed_ = true;
    }
    current_changed_ = false;
    refresh();
  }

  Constants constants_;
  Space domain_;
  WaitingRows waiting_;
  Likelihood warm_up_rows_, other_rows_;
  AnchoredFit warm_up_fit_;           // th_o
  Matrix design_, current_, frozen_;  // V, Hc and Ht
  Vector centre_;                     // th_t

  Metric design_metric_, current_metric_, frozen_metric_;
  bool design_changed_ = true, current_changed_ = true, frozen_changed_ = true;
  std::vector<double> ceilings_;
};

}  // namespace

EllipsoidalPtr make_rsglincb(FamilyPtr family, SpacePtr space, double delta, Index horizon,
                             bool tuned) {
  require_bernoulli(RsGlinCb::kName, *family);
  require_ball(RsGlinCb::kName, *space);
  check_delta(delta);
  const double s = space->radius(), d = double(space->dim());
  const double kappa = 1 / invertible_slope_range(RsGlinCb::kName, *family, s).lower;
  const double log_term = d * (std::log(double(horizon)) - std::log(delta));
  const double root = std::sqrt(log_term), width = s * root * std::sqrt(kappa);
  using Constants = RsGlinCb::Constants;
  const Constants constants =
      tuned
          ? Constants{0.5, width, 100 / (kappa * square(s) * d), 1.5, 4 * root, 1}
          : Constants{log_term, 25 * width, 1 / square(25 * width), 2, 150 * root, std::exp(-1.0)};
  return std::make_shared<RsGlinCb>(std::move(family), std::move(space), constants);
}

}  // namespace anyglm
