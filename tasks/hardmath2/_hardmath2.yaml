group: hardmath2
task:
  - hardmath2_boundary_layers
  - hardmath2_wkb
  - hardmath2_nonlinear_pde
  - hardmath2_integrals
  - hardmath2_asymptotic_series
  - hardmath2_nonlinear_ode
  - hardmath2_other
aggregate_metric_list:
  - {metric: score, weight_by_size: true}
  - {metric: acc, weight_by_size: true}
  - {metric: no_answer, weight_by_size: true}
  - {metric: undecided, weight_by_size: true}
  - {metric: cut_off, weight_by_size: true}
  - {metric: key_score, weight_by_size: true}
metadata:
  version: 1
