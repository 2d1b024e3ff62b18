include: ../_published_yaml
task: hardmath_full_laplace
dataset_kwargs: {benchmark: hardmath, subset: full, part: laplace}
