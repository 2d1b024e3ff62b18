include: ../_published_yaml
task: hardmath_roots
dataset_kwargs: {benchmark: hardmath, subset: mini, part: roots}
