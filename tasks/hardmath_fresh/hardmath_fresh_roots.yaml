include: ../_fresh_yaml
task: hardmath_fresh_roots
dataset_kwargs: {benchmark: hardmath, subset: fresh, part: roots}
