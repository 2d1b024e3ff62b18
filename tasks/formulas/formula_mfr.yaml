include: _formula_yaml
task: formula_mfr
dataset_kwargs: {kind: mfr}
