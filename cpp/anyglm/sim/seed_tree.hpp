// The states that NumPy's SeedSequence gives to the descendants (repeat, stream) of one sequence,
// without making them: that would cost as much as a short run. The hash is Melissa O'Neill's, as
// NumPy uses it. It takes the words of a seed in turn, so a descendant's pool follows from the
// root's.
#pragma once

#include <vector>

#include "anyglm/common/random.hpp"

namespace anyglm {

class SeedTree {
 public:
  // `later_words` counts the root's 32-bit words, spawn key included, that did not fit in the pool.
  SeedTree(std::vector<std::uint32_t> pool, Index later_words);

  Random::Seed seed(std::uint32_t repeat, std::uint32_t stream) const;

 private:
  std::vector<std::uint32_t> pool_;
  std::uint32_t multiplier_;  // where the hash of the root's words left it
};

}  // namespace anyglm
