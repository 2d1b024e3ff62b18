include: ../_exact_yaml
task: math_level5_precalculus
dataset_kwargs: {benchmark: math_level5, subset: default, part: precalculus}
