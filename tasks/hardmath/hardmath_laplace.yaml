include: ../_published_yaml
task: hardmath_laplace
dataset_kwargs: {benchmark: hardmath, subset: mini, part: laplace}
