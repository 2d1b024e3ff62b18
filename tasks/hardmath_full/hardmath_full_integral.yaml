include: ../_published_yaml
task: hardmath_full_integral
dataset_kwargs: {benchmark: hardmath, subset: full, part: integral}
