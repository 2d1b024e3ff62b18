include: ../_exact_yaml
task: math_level5_intermediate_algebra
dataset_kwargs: {benchmark: math_level5, subset: default, part: intermediate_algebra}
