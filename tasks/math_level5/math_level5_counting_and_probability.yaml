include: ../_exact_yaml
task: math_level5_counting_and_probability
dataset_kwargs: {benchmark: math_level5, subset: default, part: counting_and_probability}
