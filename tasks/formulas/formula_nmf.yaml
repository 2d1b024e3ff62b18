include: _formula_yaml
task: formula_nmf
dataset_kwargs: {kind: nmf}
