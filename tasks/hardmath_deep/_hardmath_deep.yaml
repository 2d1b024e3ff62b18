group: hardmath_deep
task:
  - hardmath_deep_degenerate_laplace
  - hardmath_deep_double_laplace
  - hardmath_deep_mellin_sum
  - hardmath_deep_boundary_layer
  - hardmath_deep_resonance
aggregate_metric_list:
  - {metric: score, weight_by_size: true}
  - {metric: acc, weight_by_size: true}
  - {metric: no_answer, weight_by_size: true}
  - {metric: undecided, weight_by_size: true}
  - {metric: cut_off, weight_by_size: true}
  - {metric: decoy, weight_by_size: true}
  - {metric: twin_acc, weight_by_size: true}
metadata:
  version: 2
