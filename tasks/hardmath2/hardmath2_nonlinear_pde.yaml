include: ../_published_yaml
task: hardmath2_nonlinear_pde
dataset_kwargs: {benchmark: hardmath2, subset: default, part: nonlinear_pde}
metadata:
  version: 1
