group: hardmath_fresh
task:
  - hardmath_fresh_nondim_symbolic
  - hardmath_fresh_nondim_numeric
  - hardmath_fresh_roots
  - hardmath_fresh_root_corrections
  - hardmath_fresh_ode
  - hardmath_fresh_integral
  - hardmath_fresh_laplace
aggregate_metric_list:
  - {metric: score, weight_by_size: true}
  - {metric: acc, weight_by_size: true}
  - {metric: no_answer, weight_by_size: true}
  - {metric: undecided, weight_by_size: true}
  - {metric: cut_off, weight_by_size: true}
metadata:
  version: 3
