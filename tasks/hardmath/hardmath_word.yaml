include: ../_published_yaml
task: hardmath_word
dataset_kwargs: {benchmark: hardmath, subset: word}
