include: ../_published_yaml
task: hardmath_full_roots
dataset_kwargs: {benchmark: hardmath, subset: full, part: roots}
