group: hardmath
task:
  - hardmath_nondim_symbolic
  - hardmath_nondim_numeric
  - hardmath_roots
  - hardmath_ode
  - hardmath_integral
  - hardmath_laplace
aggregate_metric_list:
  - {metric: score, weight_by_size: true}
  - {metric: acc, weight_by_size: true}
  - {metric: no_answer, weight_by_size: true}
  - {metric: undecided, weight_by_size: true}
  - {metric: cut_off, weight_by_size: true}
  - {metric: key_score, weight_by_size: true}
metadata:
  version: 3
