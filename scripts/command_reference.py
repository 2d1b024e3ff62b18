"""Print docs/commands.md from the program's own help. `make commands` writes it."""

from typer.main import get_command

from hardmath_lm_eval.cli import app

print("# Commands\n\n`make commands` writes this page from what `hardmath COMMAND --help` prints.")
commands = {
    f"{name} {subname}".strip(): command
    for name, group in get_command(app).commands.items()
    for subname, command in getattr(group, "commands", {"": group}).items()
}
first_use: dict[tuple[str, str], str] = {}  # An option that several commands share is explained once.
for name, command in commands.items():
    print(f"\n## hardmath {name}\n\n{command.help}\n")
    shared: dict[str, list[str]] = {}
    for option in command.params:
        is_flag = option.param_type_name == "option"
        flags = "/".join(option.opts + option.secondary_opts) if is_flag else option.metavar
        default = "on" if option.default is True else option.default
        if is_flag and (first := first_use.setdefault((flags, option.help), name)) != name:
            shared.setdefault(first, []).append(f"`{option.opts[0]}`")
        elif default is None or default is False or default == "":
            print(f"- `{flags}`: {option.help}{' [required]' if option.required else ''}")
        else:
            print(f"- `{flags}`: {option.help} [default: {default}]")
    for first, names in shared.items():
        print(f"- As for `{first}`: {', '.join(names)}.")
