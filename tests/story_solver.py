"""Solves a story from its text alone, knowing nothing of the themes' files or the structures."""

import re


def solve(text):
    """The answer, and every number stated or reached. Money that is handed on cannot be used again."""
    opening, *sentences, question = re.split(r"(?<=\.) ", text)
    assert "starts with no" in opening
    held, seen = {}, []
    for sentence in sentences:
        people = re.findall(r"\b[A-Z][a-z]+", sentence)
        numbers = [int(number) for number in re.findall(r"\d+", sentence)]
        if " pool " in sentence:
            value = held.pop(people[0]) + held.pop(people[1])
        elif " equally " in sentence:
            value, rest = divmod(held.pop(people[0]), numbers[0])
            assert rest == 0
        elif " then " in sentence:
            value = held.pop(people[0]) - numbers[0]
        else:
            value = numbers[0] * numbers[1]
        assert people[-1] not in held
        held[people[-1]] = value
        seen += [*numbers, value]
    ((person, answer),) = held.items()
    assert f" {person} " in question
    return answer, seen
