// A rough ridge fit to earlier rows, from which the next rows' weights and guesses are made. It is
// refreshed at moments that depend on the rows alone. Its quality changes only the width.
#pragma once

#include "anyglm/focused/whitener.hpp"
#include "anyglm/likelihood/likelihood.hpp"

namespace anyglm {

struct Guide {
  double ridge;
  Index rows = 0;  // that it was fitted to
  Vector theta;
  Whitener whitener;          // of H + ridge I
  Expansion<kAnyDim> anchor;  // moved only when theta has left it behind, which saves passes

  Guide(Index dim, double ridge);

  Guide refreshed(const Likelihood& likelihood) const;

  // Whether so many rows, whose leverages since the fit have this sum, call for a new fit.
  bool is_stale(Index rows_now, double leverage) const;
};

}  // namespace anyglm
