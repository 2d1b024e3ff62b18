include: ../_exact_yaml
task: aime24_boxed
dataset_kwargs: {benchmark: aime24_boxed, subset: default}
metadata:
  version: 2
