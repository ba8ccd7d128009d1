#include "anyglm/tracking/recheck.hpp"

namespace anyglm {
namespace {

// Most changes are soon confirmed without help. So the share of rechecks starts at 0, and is the
// rows since then over kPatience, up to 1 / kShortestPeriod.
constexpr Index kPatience = 65'536;
constexpr Index kShortestPeriod = 8;
// The earlier fit's variances are scaled by this, so that it does not explore.
constexpr double kNearlySure = 1e-4;

}  // namespace

void Recheck::begin(std::vector<Offer::Part>& parts, Index rows) {
  std::vector<ForgettingFit> earlier;
  for (Offer::Part& part : parts) {
    RunningFit& own = part.known->running_fit();
    earlier.emplace_back(own.mean(), kNearlySure * own.covariance());
  }
  earlier_.swap(earlier);
  began_ = last_ = rows;
}

void Recheck::count(Index rows) {
  const Index waited = rows - last_;
  if (waited >= kShortestPeriod && waited >= kPatience / (std::max<Index>(1, rows - began_)))
    last_ = rows;
}

Approximation* Recheck::guess(Index action, Index rows) {
  const bool is_due = is_on(rows) && rows == last_ && rows > began_;
  return is_due && action < Index(earlier_.size()) ? &earlier_[action].ahead_of(nullptr, 0)
                                                   : nullptr;
}

void Recheck::archive(Archive& archive, Index dim, Index actions) {
  Index count = Index(earlier_.size());
  archive.field("recheck.began", began_);
  archive.field("recheck.last", last_);
  archive.field("recheck.actions", count);
  if (count > actions) Archive::damaged("recheck.actions");
  earlier_.resize(count, {Vector::Zero(dim), Matrix::Zero(dim, dim)});
  for (Index k = 0; k < count; ++k) earlier_[k].archive(archive, "recheck." + std::to_string(k));
}

}  // namespace anyglm
