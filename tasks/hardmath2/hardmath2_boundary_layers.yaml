include: ../_published_yaml
task: hardmath2_boundary_layers
dataset_kwargs: {benchmark: hardmath2, subset: default, part: boundary_layers}
metadata:
  version: 1
