include: ../_published_yaml
task: hardmath2_wkb
dataset_kwargs: {benchmark: hardmath2, subset: default, part: wkb}
metadata:
  version: 1
