// How well a belief z ~ Q = N(mean, q) about a row's predictor foretold its response. With l the
// row's loss, the forecast's loss is -log E_Q exp(-l(z)). For any P = N(a, p) that is at most
//
//   KL(P || Q) + l(a) + l''(a) (e^(p/2) - 1),
//
// by Jensen's inequality and the bound on E_P l of docs/theory/mixture.md. Gaussian rows have a
// closed form, and their losses are taken less the least that a row can have.
#pragma once

#include "anyglm/beliefs/approximation.hpp"

namespace anyglm {

struct Forecast {
  double loss;  // rounded up
  RowEffect effect;
  double least;  // of l(z) + (z - mean)^2 / 2q
};

// What is known of a Gaussian response's scale. If the variance is an estimate, a forecast's loss
// is the whole negative log density of r / sqrt(w), less log(2 pi) / 2.
struct Noise {
  double variance;
  bool is_unsure;  // there are too few rows to trust the variance or q
};

// The family is a built-in one, and w is positive.
Forecast forecast(const Family& family, Noise noise, double mean, double q, double w, double r);

}  // namespace anyglm
