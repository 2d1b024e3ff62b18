include: ../_fresh_yaml
task: hardmath_fresh_laplace
dataset_kwargs: {benchmark: hardmath, subset: fresh, part: laplace}
