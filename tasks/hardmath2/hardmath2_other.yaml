include: ../_published_yaml
task: hardmath2_other
dataset_kwargs: {benchmark: hardmath2, subset: default, part: other}
metadata:
  version: 1
