include: ../_exact_yaml
task: minerva_boxed
dataset_kwargs: {benchmark: minerva_boxed, subset: default}
metadata:
  version: 1
