include: ../_exact_yaml
task: math_level5_number_theory
dataset_kwargs: {benchmark: math_level5, subset: default, part: number_theory}
