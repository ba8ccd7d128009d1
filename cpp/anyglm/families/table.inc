// The built-in families: ANYGLM_FAMILY(name, parameters) stands for make_name(parameters), which
// the family's own unit defines and Python knows as _core.name.
ANYGLM_FAMILY(bernoulli, )
ANYGLM_FAMILY(gaussian, std::optional<double> sigma)
ANYGLM_FAMILY(poisson, )
ANYGLM_FAMILY(negative_binomial, double shape)
ANYGLM_FAMILY(gamma, double shape)
