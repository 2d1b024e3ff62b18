include: ../_fresh_yaml
task: hardmath_fresh_integral
dataset_kwargs: {benchmark: hardmath, subset: fresh, part: integral}
