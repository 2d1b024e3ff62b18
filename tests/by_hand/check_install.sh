#!/usr/bin/env bash
# Installs the committed tree as a user would, into new environments outside the checkout:
# from a wheel and from a git URL, with pip and with uv. Then uninstalls it.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/../.." && pwd)"
uv="$checkout/.venv/bin/uv"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone --quiet "$checkout" clone
"$uv" build --quiet --wheel --out-dir . clone

for installer in pip uv; do
  for source in "$scratch"/*.whl "git+file://$checkout"; do
    rm -rf env && python3 -m venv env
    if [ $installer = pip ]; then
      pip=(env/bin/pip) && yes=(--yes)
    else
      pip=(env VIRTUAL_ENV="$scratch/env" "$uv" pip) && yes=()
    fi
    "${pip[@]}" install --quiet "$source"
    env/bin/lm_eval --model dummy --tasks hardmath_fresh_ode --metadata '{"size": 2}' >run.log 2>&1
    grep --quiet 'hardmath_fresh_ode.*acc' run.log
    "${pip[@]}" uninstall --quiet "${yes[@]}" hardmath-lm-eval
    env/bin/lm_eval ls tasks >tasks.log 2>&1
    grep --quiet gsm8k tasks.log
    if grep --quiet hardmath tasks.log; then exit 1; fi
    echo "ok: $installer, ${source##*/}"
  done
done
