group: hardmath_full
task:
  - hardmath_full_nondim_symbolic
  - hardmath_full_nondim_numeric
  - hardmath_full_roots
  - hardmath_full_root_corrections
  - hardmath_full_ode
  - hardmath_full_integral
  - hardmath_full_laplace
aggregate_metric_list:
  - {metric: score, weight_by_size: true}
  - {metric: acc, weight_by_size: true}
  - {metric: no_answer, weight_by_size: true}
  - {metric: undecided, weight_by_size: true}
  - {metric: cut_off, weight_by_size: true}
  - {metric: key_score, weight_by_size: true}
metadata:
  version: 3
