#include "anyglm/sim/bandit.hpp"

#include "anyglm/common/errors.hpp"

namespace anyglm {

Bandit::Bandit(const Family& family, const RowsView& path, Index every, ArmSource& arms)
    : family_(family), path_(path), every_(every), arms_(arms) {
  if (path.rows() < 1 || every < 1) fail("a bandit needs a parameter for its first round");
  check_rows("the bandit's theta", path, path.cols());
}

Environment::Step Bandit::play(Policy& policy, Index round, Streams& streams) {
  const VectorView theta = row_of(path_, current_);
  if (current_ + 1 < path_.rows()) current_ = (round + 1) / every_;
  const ArmSource::Play play = arms_.play(policy, round, theta, streams.arms);
  const double z[2] = {play.x.dot(theta), play.best};
  double mean[2];
  const bool lost = z[0] < z[1];
  family_.evaluate(z, lost ? 2 : 1, nullptr, mean, nullptr);
  if (std::isnan(mean[0] + (lost ? mean[1] : 0))) {
    fail("in round ", round, ", an arm has x.theta = ", z[!std::isnan(mean[0])],
         ", where the family's mean is NaN: keep x.theta inside its domain");
  }
  return {play.choice, play.x, lost ? std::max(0.0, mean[1] - mean[0]) : 0,
          family_.sample(z[0], mean[0], streams.noise.bits())};
}

}  // namespace anyglm
