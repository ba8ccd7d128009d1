#include "anyglm/sim/seed_tree.hpp"

#include "anyglm/common/errors.hpp"

namespace anyglm {
namespace {

// A multiplier that moves on with each word hashed.
struct WordHash {
  std::uint32_t multiplier, step;

  std::uint32_t operator()(std::uint32_t word) {
    word ^= multiplier;
    word *= multiplier *= step;
    return word ^ word >> 16;
  }
};

constexpr WordHash kIntoPool = {0x43b0d7e5, 0x931e8875}, kOutOfPool = {0x8b51f9dd, 0x58f38ded};

std::uint32_t mix_words(std::uint32_t kept, std::uint32_t added) {
  const std::uint32_t mixed = 0xca01f9dd * kept - 0x4973f715 * added;
  return mixed ^ mixed >> 16;
}

}  // namespace

SeedTree::SeedTree(std::vector<std::uint32_t> pool, Index later_words)
    : pool_(std::move(pool)), multiplier_(kIntoPool.multiplier) {
  const Index size = Index(pool_.size());
  if (size < 1) fail("a seed's pool is empty");
  // One hash filled each entry; then each met every other entry, and every later word.
  for (Index i = 0; i < size * (size + later_words); ++i) multiplier_ *= kIntoPool.step;
}

Random::Seed SeedTree::seed(std::uint32_t repeat, std::uint32_t stream) const {
  std::vector<std::uint32_t> pool = pool_;
  WordHash in = {multiplier_, kIntoPool.step}, out = kOutOfPool;
  for (std::uint32_t word : {repeat, stream}) {
    for (std::uint32_t& entry : pool) entry = mix_words(entry, in(word));
  }
  Random::Seed state = {};
  for (std::size_t half = 0; half < 2 * state.size(); ++half) {
    state[half / 2] |= std::uint64_t(out(pool[half % pool.size()])) << 32 * (half % 2);
  }
  return state;
}

}  // namespace anyglm
