include: ../_exact_yaml
task: hmmt_feb25_boxed
dataset_kwargs: {benchmark: hmmt_feb25_boxed, subset: default}
metadata:
  version: 1
