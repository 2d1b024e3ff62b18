group: math_perturb
task:
  - math_perturb_original
  - math_perturb_simple
  - math_perturb_hard
aggregate_metric_list:
  - {metric: acc, weight_by_size: true}
  - {metric: no_answer, weight_by_size: true}
  - {metric: undecided, weight_by_size: true}
  - {metric: cut_off, weight_by_size: true}
  - {metric: math_verify, weight_by_size: true}
metadata:
  version: 3
