# Written by `hardmath leaderboard --set-up`. It needs the secret HF_TOKEN: a token that may write to the Space.
name: Leaderboard

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: leaderboard-${{ github.ref }}

jobs:
  leaderboard:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The history shows which of two equal bundles came first.
          lfs: true
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: |
          pip install @INSTALL@
      # A stranger's bundle is read as data, with no secret at hand.
      - name: Check the submitted bundles
        if: github.event_name == 'pull_request'
        run: |
          git diff -z --name-only --no-renames HEAD^1 HEAD -- @FOLDER@ > "$RUNNER_TEMP/changed"
          checks=()
          while IFS= read -r -d '' file; do
            # A file that was deleted has its folder checked, unless the whole bundle was withdrawn.
            file="${file%/.eval_results/*}"
            if [ -e "$file" ]; then
              checks+=("--check=$file")
            elif [ "${file%/*}" != @FOLDER@ ] && [ -d "${file%/*}" ]; then
              checks+=("--check=${file%/*}")
            fi
          done < "$RUNNER_TEMP/changed"
          if [ "${#checks[@]}" -gt 0 ]; then
            hardmath leaderboard @FOLDER@ "${checks[@]}"
          fi
      - name: Rebuild and publish
        if: github.event_name != 'pull_request'
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        run: |
          hardmath leaderboard @FOLDER@ --output "$RUNNER_TEMP/site" \
            @FLAGS@
