#include "anyglm/signs/model_signs.hpp"

#include "anyglm/common/errors.hpp"
#include "anyglm/signs/rates.hpp"
#include "anyglm/signs/repeats.hpp"

namespace anyglm {

Sign rate_sign(const VectorView& totals, const VectorView& units, ResponseKind kind) {
  RateWatch watch;
  for (Index i = 0; i < totals.size(); ++i) watch.add(totals[i], units[i]);
  return watch.sign(kind);
}

GroupSigns group_signs(const VectorView& codes, const ScoredRows& rows, ResponseKind kind,
                       double variance) {
  if (codes.size() == 0) return {Sign::kNone, false};
  if (!(codes.array() >= 0 && codes.array() <= double(kMaxDim)).all()) fail("a row is in no group");
  std::vector<RowList> groups(std::size_t(codes.maxCoeff()) + 1);
  RepeatWatch series(Index(groups.size()));
  for (Index i = 0; i < codes.size(); ++i) {
    groups[std::size_t(codes[i])].push_back(i);
    series.add(Index(codes[i]), rows.totals[i], rows.units[i]);
  }
  return {series.evidence(kind).sign(), has_split_shift(rows, groups, variance)};
}

}  // namespace anyglm
