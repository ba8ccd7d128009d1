// How an unbounded set takes in rows. unbounded_ends.cpp answers questions.
#include "anyglm/sets/unbounded_set.hpp"

#include "anyglm/common/interrupt.hpp"
#include "anyglm/common/nested_archive.hpp"
#include "anyglm/sets/anchor_prior.hpp"
#include "anyglm/sets/mixture_set.hpp"
#include "anyglm/sets/unknown_variance_set.hpp"

namespace anyglm {
namespace {

// Guesses, which change only speed. A frame is due once the squares of the rows since the last one
// are this many times those of the rows before it; likewise for Gaussian responses.
constexpr double kMostFeatureGrowth = 16, kMostResponseGrowth = 100;

SetSettings without_bound(SetSettings settings) {
  if (settings.family->is_custom()) {
    fail("a custom family needs a bound on theta, to keep x.theta where the family is finite: ",
         "give it Ball(", settings.space->dim(), ", radius) in place of Unbounded");
  }
  settings.estimates_dispersion = true;
  settings.needs_bound = false;
  return settings;
}

Index last_power_of_two(Index count) {
  Index power = 1;
  while (2 * power <= count) power *= 2;
  return count > 0 ? power : 0;
}

}  // namespace

UnboundedSet::UnboundedSet(SetSettings settings)
    : SublevelSet(without_bound(std::move(settings))),
      waiting_(dim()),
      span_(dim()),
      frame_(std::make_unique<Frame>(dim())),
      radius_(kLargestPredictor),
      watched_(dim(), Order::kValue) {
  framed_ = make_framed(*frame_, radius_, frame_->apply(likelihood_));
}

std::unique_ptr<SublevelSet> UnboundedSet::make_framed(const Frame& frame, double radius,
                                                       Likelihood rows) const {
  SetSettings settings = {shared_family(),
                          std::make_shared<Space>(Space::ball(frame.dim(), radius)),
                          delta() * std::exp(-kRoundingAllowance), tolerance()};
  auto prior = std::make_unique<AnchorPrior>(span_, frame, family().dispersion());
  std::unique_ptr<SublevelSet> set;
  if (family().known_dispersion()) {
    set = std::make_unique<MixtureSet>(std::move(settings), std::move(prior), std::move(rows));
  } else {
    set = std::make_unique<UnknownVarianceSet>(std::move(settings), std::move(prior),
                                               std::move(rows));
  }
  set->mark_slack_ball();
  return set;
}

void UnboundedSet::absorb(const Batch& batch) {
  if (waiting_.is_long()) drain();
  waiting_.push(batch);
}

const Likelihood& UnboundedSet::likelihood() {
  drain();
  return likelihood_;
}

SublevelSet& UnboundedSet::framed() {
  drain();
  return *framed_;
}

// Wherever this is interrupted, it can start again, even after more rows have come.
void UnboundedSet::drain() {
  if (waiting_.size() > 0) find_due_frame();
  for (;;) {
    if (due_rows_ > frame_rows_) {
      take_waiting(due_rows_ - likelihood_.rows_seen());
      reframe();
    }
    take_waiting(framed_->rows_seen() - likelihood_.rows_seen());
    if (waiting_.size() == 0) return;
    follow_rows();
  }
}

void UnboundedSet::find_due_frame() {
  const Batch rows = waiting_.rows();
  for (; !span_.is_full() && spanned_rows_ < rows_seen(); ++spanned_rows_) {
    if (rows.size() > 1) poll_interrupt(10 * dim());
    if (span_.extend(rows, spanned_rows_ - likelihood_.rows_seen())) due_rows_ = spanned_rows_ + 1;
  }
  due_rows_ = std::max(due_rows_, last_power_of_two(rows_seen()));
}

// Gives the waiting rows to the framed set, unless one of them calls for a new frame.
void UnboundedSet::follow_rows() {
  const Batch rows = waiting_.rows();
  frame_->apply(rows, images_);
  const Batch images = images_.rows();
  const bool gaussian = family().is_quadratic();
  Sizes sizes = new_;
  for (Index i = 0; i < rows.size(); ++i) {
    sizes.features += (gaussian ? rows.w(i) : 1) * images.entries(i).squaredNorm();
    if (gaussian) sizes.responses += square(rows.r(i)) / rows.w(i);
    if (!(sizes.features <= kMostFeatureGrowth * double(frame_rows_ * frame_->dim()) &&
          sizes.responses <= kMostResponseGrowth * old_responses_)) {
      due_rows_ = likelihood_.rows_seen() + i + 1;
      return;
    }
  }
  framed_->update(images);
  new_ = sizes;
  if (rows.size() > 1) images_ = FramedRows();
}

void UnboundedSet::take_waiting(Index count) {
  if (count <= 0) return;
  likelihood_.append(waiting_.rows().rows(0, count));
  waiting_.pop(count);
}

void UnboundedSet::reframe() {
  auto frame = std::make_unique<Frame>(span_, likelihood_);
  // The ball must hold a Gaussian set, in whatever units the responses are.
  double responses = 0, unit = 1;
  if (family().is_quadratic()) {
    const double count = double(likelihood_.rows_seen()), g = family().dispersion();
    responses =
        -2 * g * double(likelihood_.offset()) + (family().known_dispersion() ? count * g : 0);
    if (responses > 0) unit = std::sqrt(responses / count);
  }
  const double radius =
      std::clamp(kLargestPredictor * unit * frame->stretch(), 1 / kMaxMagnitude, kMaxMagnitude);
  framed_ = make_framed(*frame, radius, frame->apply(likelihood_));
  frame_ = std::move(frame);
  frame_rows_ = due_rows_;
  radius_ = radius;
  old_responses_ = responses;
  new_ = {};
  extent_rows_ = -1;
}

void UnboundedSet::archive(Archive& archive) {
  drain();
  SublevelSet::archive(archive);
  span_.archive(archive);
  frame_->archive(archive, span_.rank());
  archive.field("frame.rows", frame_rows_);
  archive.field("frame.radius", radius_);
  archive.field("frame.old_responses", old_responses_);
  archive.field("frame.new_responses", new_.responses);
  archive.field("frame.new_features", new_.features);
  if (archive.reading()) {
    spanned_rows_ = likelihood_.rows_seen(), due_rows_ = frame_rows_, extent_rows_ = -1;
    framed_ = make_framed(*frame_, radius_, Likelihood(shared_family(), frame_->dim()));
  }
  archive_within(archive, "framed.", *framed_);
  if (framed_->rows_seen() != rows_seen() || frame_rows_ > rows_seen())
    Archive::damaged("frame.rows");
}

}  // namespace anyglm
