include: ../_published_yaml
task: hardmath2_nonlinear_ode
dataset_kwargs: {benchmark: hardmath2, subset: default, part: nonlinear_ode}
metadata:
  version: 1
