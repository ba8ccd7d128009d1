#include "anyglm/focused/focused_intervals.hpp"

#include "anyglm/betting/wealth.hpp"
#include "anyglm/focused/convex_floor.hpp"
#include "anyglm/focused/quadratic_floor.hpp"
#include "anyglm/focused/row_order.hpp"
#include "anyglm/focused/tuning.hpp"
#include "anyglm/likelihood/concordance.hpp"
#include "anyglm/sets/mixture_set.hpp"

namespace anyglm {
namespace {

constexpr double kLeastLogPValue = -700;

SetSettings with_share_of_delta(SetSettings settings, double share) {
  check_delta(settings.delta);
  settings.delta *= share * (1 - kEpsilon);
  return settings;
}

Wealth wealth_of(const ContrastBet& bet) {
  static const PerStake prior = stake_prior(tuning::kFocusKnee);
  return {prior, bet.ledger().cost().at()};
}

}  // namespace

// The better of the two floors on one side of one contrast.
class FocusedIntervals::Side {
 public:
  Side(const Evidence& evidence, const Enclosure& enclosure, const QuadraticModel& model,
       const ContrastBet& bet, const Vector& contrast, const Expansion<kAnyDim>& mle, double level,
       double sign)
      : quadratic_(model, sign) {
    const double convex_loss = bet.largest_weight() * (level - mle.loss);
    if (!evidence.family().is_quadratic() &&
        !(quadratic_.curvature_loss(tuning::kTypicalDistance) <=
          tuning::kConvexWorthTrying * convex_loss))
      convex_.emplace(evidence, enclosure, bet, contrast, mle, level, sign);
  }

  double beyond(double position) const {
    return std::max(quadratic_.beyond(position), convex_ ? convex_->beyond(position) : -kInfinity);
  }

  // A yes costs no pass, and a no means nothing.
  bool plainly_ends_before(double position, double total) const {
    return quadratic_.beyond(position) > total;
  }

  double reach(double total, Bracket range) const {
    range.upper = quadratic_.reach(total, range);
    return convex_ ? convex_->reach(total, range) : range.upper;
  }

 private:
  QuadraticFloor quadratic_;
  std::optional<ConvexFloor> convex_;
};

FocusedIntervals::FocusedIntervals(SetSettings settings, std::optional<double> prior_scale,
                                   const RowsView& contrasts)
    : law_(ResponseLaw::of(*settings.family)),
      family_(settings.family),
      delta_(settings.delta),
      joint_share_(tuning::joint_share(settings.space->dim())),
      bet_cost_(ville_threshold(1 - joint_share_)),
      prior_scale_(prior_scale),
      joint_(make_joint(with_share_of_delta(settings, joint_share_))),
      rows_(joint_->dim()),
      guide_(first_guide(unbounded_ ? 1 : joint_->dim())) {
  check_rows("contrast", contrasts, joint_->dim());
  for (Index i = 0; i < contrasts.rows(); ++i) {
    contrasts_.emplace_back(row_of(contrasts, i));
    bets_.emplace_back(guide_.theta.size());
  }
  if (!unbounded_) return;
  guide_rows_.emplace(joint_->dim());
  bet_cost_ += UnboundedSet::kRoundingAllowance;
}

std::unique_ptr<SublevelSet> FocusedIntervals::make_joint(SetSettings settings) {
  if (settings.space->is_bounded()) {
    auto set = std::make_unique<MixtureSet>(std::move(settings), prior_scale_);
    prior_scale_ = set->prior_scale();
    return set;
  }
  if (prior_scale_) fail("prior_scale needs a bounded space: Unbounded sets its own prior");
  auto set = std::make_unique<UnboundedSet>(std::move(settings));
  unbounded_ = set.get();
  return set;
}

Guide FocusedIntervals::first_guide(Index dim) const {
  const double variance = prior_scale_
                              ? square(*prior_scale_)
                              : tuning::kGuideVariance * family_->dispersion() / double(dim);
  return {dim, 1 / variance, *family_->self_concordance()};
}

void FocusedIntervals::update(const Batch& batch) {
  check_batch(batch, *family_, joint_->dim());
  rows_.append(batch);
}

// Every step either completes or changes nothing, so an interrupted call can be taken up again.
void FocusedIntervals::settle() {
  for (ContrastBet& bet : bets_) bet.reserve(rows_.size());
  while (weighed_ < rows_.size()) {
    if (guide_is_stale()) refresh_guide();
    weigh_until_stale();
  }
  if (joint_->rows_seen() < weighed_) joint_->update(rows_.between(joint_->rows_seen(), weighed_));
}

bool FocusedIntervals::guide_is_stale() const {
  return guide_.is_stale(weighed_, leverage_) || (guide_rows_ && guide_rows_->wants_frame());
}

void FocusedIntervals::refresh_guide() {
  std::optional<FramedLog> reframed;
  if (guide_rows_ && guide_rows_->wants_frame()) reframed = guide_rows_->reframed(rows_, family_);
  const FramedLog* framed = reframed ? &*reframed : guide_rows_ ? &guide_rows_->log() : nullptr;
  const RowLog& rows = framed ? framed->rows() : rows_;
  Guide guide = reframed ? first_guide(rows.dim()).refreshed(rows, weighed_, *family_)
                         : guide_.refreshed(rows, weighed_, *family_);
  std::vector<ContrastBet::Aim> aims;
  for (Index i = 0; i < size(); ++i) {
    const Vector contrast = framed ? guide_rows_->aim(*framed, contrasts_[i]) : contrasts_[i];
    aims.push_back(bets_[i].aim_for(contrast, guide, rows, bool(reframed), *family_, *law_));
  }
  if (reframed) guide_rows_->adopt(std::move(*reframed));
  guide_ = std::move(guide);
  for (Index i = 0; i < size(); ++i) bets_[i].adopt(std::move(aims[i]));
  leverage_ = 0;
}

// At least one row, and at most a tile.
void FocusedIntervals::weigh_until_stale() {
  const Index expected = 1 + Index(tuning::kGuideGrowth * double(weighed_));
  const Index count = std::min({RowLog::kTileRows, expected, rows_.size() - weighed_});
  if (guide_rows_) guide_rows_->log().catch_up(rows_, weighed_ + count);
  const RowLog& rows = guide_rows_ ? guide_rows_->log().rows() : rows_;
  const Index d = rows.dim();
  const Batch next = rows.between(weighed_, weighed_ + count);
  Matrix whitened;
  guide_.whitener.apply(next, whitened);
  for (Index i = 0; i < count && (i == 0 || !guide_is_stale()); ++i) {
    if (guide_rows_) guide_rows_->note(rows_, weighed_);
    const VectorView image(&whitened(0, i), d);
    ContrastBet::Row row{next.row(i), image, image.squaredNorm(), next.w(i), next.r(i), 0, 0};
    const double z = next.x(i).dot(guide_.theta);
    family_->evaluate(&z, 1, nullptr, &row.guess, &row.information);
    row.information *= row.w / family_->dispersion();
    for (ContrastBet& bet : bets_) bet.take(row, *law_);
    leverage_ += row.information * row.squared_length;
    ++weighed_;
  }
  poll_interrupt(count * (d * (d + 4 * size()) + 100));
}

Evidence FocusedIntervals::evidence() {
  if (!unbounded_) return {rows_, *law_, joint_->likelihood(), joint_->space()};
  if (solved_frame_rows_ != unbounded_->frame_rows()) {
    solved_rows_ = FramedLog(unbounded_->frame());
    solved_frame_rows_ = unbounded_->frame_rows();
  }
  solved_rows_->catch_up(rows_, rows_.size());
  return {solved_rows_->rows(), *law_, solved().likelihood(), solved().space()};
}

// Nothing if the rows do not span it.
std::optional<Vector> FocusedIntervals::solved_contrast(Index which) {
  const Vector& contrast = contrasts_.at(which);
  if (!unbounded_) return contrast;
  const auto found = unbounded_->directions(RowsView(contrast.data(), 1, contrast.size()));
  if (!found.spanned[0]) return std::nullopt;
  return Vector(found.framed.transpose());
}

FocusedIntervals::View& FocusedIntervals::look() {
  if (view_ && view_->rows == rows_.size()) return *view_;
  if (is_empty()) throw EmptySetError();
  SublevelSet& joint = solved();
  const double squared_radius = joint.squared_radius(), loss = joint.fit().point.loss;
  const double level =
      loss + squared_radius + 2 * kEpsilon * (std::abs(loss) + std::abs(squared_radius));
  Expansion<kAnyDim> mle(joint.dim());
  mle.move_to(joint.fit().point.theta);
  joint.likelihood().catch_up(mle);
  Enclosure enclosure = enclose_joint_set(evidence(), mle, level);
  const bool foretold =
      rows_foretell_noise(evidence().rows, *family_, mle.theta, joint.fit().least_loss.lower);
  View view{rows_.size(),         std::move(mle), level,
            std::move(enclosure), foretold,       std::vector<std::optional<Ends>>(bets_.size())};
  return view_.emplace(std::move(view));
}

double FocusedIntervals::estimate(Index which) {
  settle();
  const auto contrast = solved_contrast(which);
  return contrast ? contrast->dot(solved().fit().point.theta) : contrasts_[which].dot(mle());
}

bool FocusedIntervals::is_empty() {
  settle();
  return !unbounded_ &&
         joint_->fit().least_loss.lower > joint_->fit().point.loss + joint_->squared_radius();
}

const Vector& FocusedIntervals::mle() {
  settle();
  return joint_->fit().point.theta;
}

const std::vector<double>& FocusedIntervals::weights(Index which) {
  settle();
  return bets_.at(which).weights();
}

Bracket FocusedIntervals::total(Index which) {
  settle();
  const Ledger& ledger = bets_.at(which).ledger();
  const Wealth wealth = wealth_of(bets_[which]);
  const double threshold = ville_threshold(delta_) + bet_cost_;
  return {ledger.total() - ledger.total_error() - wealth.reach(1, threshold),
          ledger.total() + ledger.total_error() + wealth.reach(-1, threshold)};
}

// A value of direction.theta in the joint set, found without a pass, or minus infinity. A focused
// end short of it makes the joint set's own end needless.
double FocusedIntervals::reached_by_joint_set(const View& view, const Vector& direction) {
  const Matrix& map = view.enclosure.whitener.map;
  const Vector step = map.transpose() * Vector(Vector(map * direction).stableNormalized() *
                                               (tuning::kWitnessShare * view.enclosure.radius));
  const Likelihood& likelihood = solved().likelihood();
  const double rise = view.mle.gradient.dot(step) +
                      remainder_factor(likelihood.concordance() * likelihood.largest_change(step)) *
                          step.dot(view.mle.hessian * step);
  const Vector theta = view.mle.theta + step;
  const bool inside =
      view.mle.loss + rise <= view.level && solved().space().contains(anyglm::view(theta));
  return inside ? direction.dot(theta) : -kInfinity;
}

FocusedIntervals::Ends FocusedIntervals::ends(Index which) {
  View& view = look();
  if (view.ends.at(which)) return *view.ends[which];
  const ContrastBet& bet = bets_[which];
  const Evidence known = evidence();
  const double centre = estimate(which);
  const Bracket allowed = total(which);
  const auto contrast = solved_contrast(which);
  std::optional<QuadraticModel> model;
  if (contrast && bet.largest_weight() > 0 && !view.foretold)
    model.emplace(known, view.enclosure, bet, *contrast);

  bool inexact = false;
  const auto end = [&](double sign) {
    const Vector direction = sign * contrasts_[which];
    const double limit = sign > 0 ? allowed.upper : -allowed.lower;
    std::optional<Side> side;
    if (model) {
      side.emplace(known, view.enclosure, *model, bet, *contrast, view.mle, view.level, sign);
      const double inside = reached_by_joint_set(view, sign * *contrast);
      if (inside > sign * centre && side->plainly_ends_before(inside, limit))
        return std::pair(sign * side->reach(limit, {sign * centre, inside}) + 0.0, false);
    }
    const Maximum joint = joint_->maximize(anyglm::view(direction));
    double position = joint.value.upper;
    if (side && sign * centre < position && position < kInfinity)
      position = side->reach(limit, {sign * centre, position});
    const bool is_joint = position == joint.value.upper;
    inexact |= is_joint && !joint.converged;
    return std::pair(sign * position + 0.0, is_joint && joint.on_boundary);
  };
  auto lower = end(-1), upper = end(1);
  // A bet that rules out the estimate itself has been misled too.
  const bool misled = view.foretold || (model && ((lower.first >= centre && !lower.second) ||
                                                  (upper.first <= centre && !upper.second)));
  if (misled && model) model.reset(), lower = end(-1), upper = end(1);
  return view.ends[which].emplace(
      Ends{centre, lower.first, upper.first, lower.second, upper.second, inexact, misled});
}

// The bet's log p-value against the parameters beyond `value` that the joint set holds at this
// delta. The larger of the two is a valid p-value.
double FocusedIntervals::log_p_value(Index which, double value, double sign, double log_delta) {
  const View& view = look();
  const ContrastBet& bet = bets_[which];
  const Evidence known = evidence();
  const double growth = std::log(delta_) - log_delta;
  const double level =
      view.level + growth + margin::kAnyDot * std::abs(growth) + kEpsilon * std::abs(view.level);
  const Enclosure enclosure =
      growth == 0 ? view.enclosure : enclose_joint_set(known, view.mle, level);
  const Vector contrast = *solved_contrast(which);
  const double floor = Side(known, enclosure, QuadraticModel(known, enclosure, bet, contrast), bet,
                            contrast, view.mle, level, sign)
                           .beyond(sign * value);
  const double gap = floor - sign * bet.ledger().total() - bet.ledger().total_error();
  if (!(gap > 0)) return 0;
  if (gap == kInfinity) return log_delta;
  return std::min(0.0, bet_cost_ - wealth_of(bet).log_at(-sign * gap, 0));
}

double FocusedIntervals::p_value(Index which, double value, Alternative alternative) {
  const Ends interval = ends(which);
  const double sign = value < interval.estimate ? -1 : 1;
  if (alternative == (sign < 0 ? Alternative::kLess : Alternative::kGreater)) return 1;
  if (std::isinf(sign < 0 ? interval.lower : interval.upper)) return 1;
  const ContrastBet& bet = bets_[which];
  double p =
      std::min(1.0, joint_->p_value(view(contrasts_[which]), value, alternative) / joint_share_);

  if (bet.largest_weight() > 0 && !interval.without_bet && p > 0) {
    // A smaller delta means a larger joint set and a weaker bet. The best is where the two meet,
    // which the secant method seeks from where the joint set reaches past the value.
    Bracket meeting{kLeastLogPValue, std::log(p)};
    double tried = std::min(std::log(delta_), meeting.upper - tuning::kPastJointPValue);
    double earlier = 0, earlier_excess = 0;
    for (int step = 0; step < tuning::kPValueSteps; ++step) {
      const double found = log_p_value(which, value, sign, tried), excess = found - tried;
      p = std::min(p, std::exp(std::max(tried, found)));
      meeting.raise(std::min(tried, found));
      meeting.cap(std::max(tried, found));
      if (found == 0 || meeting.width() <= -tuning::kLogPValueTolerance * meeting.upper) break;
      const double next =
          step == 0 ? found : tried - excess * (tried - earlier) / (excess - earlier_excess);
      earlier = tried, earlier_excess = excess;
      tried = std::fmin(std::fmax(next, meeting.lower), meeting.upper);
    }
  }
  // The interval is certified too, and solver tolerance must not set the two apart.
  const bool excluded = value < interval.lower || value > interval.upper;
  return excluded ? std::min(p, delta_) : std::max(p, std::nextafter(delta_, 1.0));
}

}  // namespace anyglm
