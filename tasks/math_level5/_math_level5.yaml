group: math_level5
task:
  - math_level5_algebra
  - math_level5_counting_and_probability
  - math_level5_geometry
  - math_level5_intermediate_algebra
  - math_level5_number_theory
  - math_level5_prealgebra
  - math_level5_precalculus
aggregate_metric_list:
  - {metric: acc, weight_by_size: true}
  - {metric: no_answer, weight_by_size: true}
  - {metric: undecided, weight_by_size: true}
  - {metric: cut_off, weight_by_size: true}
  - {metric: math_verify, weight_by_size: true}
metadata:
  version: 3
