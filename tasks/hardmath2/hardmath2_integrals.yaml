include: ../_published_yaml
task: hardmath2_integrals
dataset_kwargs: {benchmark: hardmath2, subset: default, part: integrals}
metadata:
  version: 1
