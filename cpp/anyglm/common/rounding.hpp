// The margins that certificates rest on. Making one smaller can put a bound on the wrong side.
//
// A number in the solvers is of one of four kinds:
//   margin::name     is derived here, and the guarantee rests on it;
//   n * kEpsilon     counts roundings, and the guarantee rests on it too: an operation errs by at
//                    most epsilon / 2 of its result, so n epsilon covers 2 n of them;
//   tuning::name     is a guess from the folder's tuning.hpp, which changes speed or width alone;
//   anything else    is a coefficient of the equation beside it, or a count.
#pragma once

#include "anyglm/common/types.hpp"

namespace anyglm::margin {

// A sum of `dim` products and four operations more, relative to the sum of their sizes.
inline double dot(Index dim) { return kEpsilon * (2 + double(dim) / 2); }

// The same for any dimension: 4 dot(kMaxDim) < 9e-13.
inline constexpr double kAnyDot = 1e-12;

// A product with a computed orthogonal matrix, relative to the vector's norm: the matrix is
// orthogonal to about 8 dim epsilon, and the product adds 2 dot(dim). That is 4e-12 at kMaxDim.
inline constexpr double kRotation = 1e-11;

// A step solved from a diagonal model in such a basis, relative to the size of its ball: the
// rotations of the centre and of the arm, through the dozen vector operations of the closed form.
inline constexpr double kModelStep = 100 * kRotation;

// The backward error of a symmetric eigendecomposition, relative to the sum of the eigenvalues:
// about 30 rotations for each of them, each of four roundings.
inline double eigenvalues(Index dim) { return 64 * kEpsilon * double(dim); }

// A closed form of a few transcendental functions, away from where it cancels: e^u - 1 - u at
// |u| = 1/4 loses a factor of 80 on functions that are right to an ulp.
inline constexpr double kClosedForm = 1e-13;

// A norm or squared radius that comes from a factored system whose distance from the true one has
// been allowed for separately, so that only errors of second order are left. Also the factor t in
// (a + b)^2 <= (1 + t) a^2 + (1 + 1/t) b^2, by which a rounding error b joins a semi-axis a.
inline constexpr double kSecondOrder = 1e-6;
inline constexpr double kRootOfInverseSecondOrder = 1e3;

// The last digits of a parameter that was solved for, relative to the size of its set.
inline constexpr double kSolvedDigits = 1e-9;

// The fit stops once a Newton step moves no predictor by 1e-11. So near the MLE, twice that step
// bounds what is left.
inline constexpr double kLastStep = 2e-11;

// Two solves of one loss differ by their gaps, 1e-7 at most, and by the loss's rounding. Brackets
// leave closer calls to the solve from scratch, so that an answer does not depend on them.
inline double close_call(double loss) { return 1e-6 + 1e-10 * (loss < 0 ? -loss : loss); }

// Rows count as lying in a subspace if this share of each is left outside it: a projection's own
// rounding. The subspace is trusted only up to this condition number, at which that rounding tilts
// it by 1e-9.
inline constexpr double kInSubspace = 1e-13, kTrustedCondition = 1e8;

// A matrix within a share `leak` of another has its inverse within e^(+-4 leak) of that one's, even
// after a square root is doubled, for leak < 0.1.
inline constexpr double kMostLeak = 0.1, kRhoPerLeak = 4;

// Underflow. The least normal number is 2e-308, and inputs are at most 1e30 in size.
inline constexpr double kNotZero = 1e-300;        // keeps a quotient finite
inline constexpr double kLostCurvature = 1e-290;  // d^2 terms of a quadratic form
inline constexpr double kLostTerms = 1e-250;      // all rows' terms, each times its exposure
inline constexpr double kLostLength = 1e-150;     // a norm whose square underflows
inline constexpr double kLostProduct = 1e-100;    // such a norm times a radius
inline constexpr double kLostLoss = 1e-90;    // below this a loss's Hessian may have underflowed
inline constexpr double kLostSingle = 1e-20;  // e^-80 or 1e-38 times a factor of 1e8, for each row
// Shorter vectors are not divided by, and get no bracket.
inline constexpr double kShortest = 1e-100;

// e^rho is finite up to here, with room for a factor of 1e47.
inline constexpr double kLargestExponent = 600;

}  // namespace anyglm::margin
