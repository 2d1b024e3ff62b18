# A release's table. Name your own models, and then:
#     hardmath run --config examples/release.yaml
#     hardmath report runs/release --output table.tex
output: runs/release
temperature: 0.6
top_p: 0.95
max_tokens: 32768
models:
  - {name: base, model: Qwen/Qwen3-8B}
  - {name: tuned, model: checkpoints/checkpoint-*}
tasks:
  # A small set needs many samples before its interval is narrow.
  - {task: aime25_boxed, samples: 32}
  - {task: aime26_boxed, samples: 32}
  - {task: hmmt_feb25_boxed, samples: 32}
  - {task: hmmt_nov25_boxed, samples: 32}
  - {task: amc23_boxed, samples: 32}
  - {task: math500_boxed, samples: 4}
  - {task: minerva_boxed, samples: 4}
  - {task: olympiadbench_boxed, samples: 4}
  - {task: imo_answerbench_boxed, samples: 4}
