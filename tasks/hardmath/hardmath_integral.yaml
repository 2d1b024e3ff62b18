include: ../_published_yaml
task: hardmath_integral
dataset_kwargs: {benchmark: hardmath, subset: mini, part: integral}
