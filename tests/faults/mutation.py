"""Seeded damage to good input."""

import copy
import json

MARKS = [
    *"\"'`\\{}[]()<>|&;$#*@:,=/-+ \t\r\n\0\x1b\u2028\ufeff字😀²٣",
    *["\r\n", "$(", "<<EOF\n", "```", "*** ", "@@", "### ", "--", "9" * 5000, "../", "~", "%s", "{0}"],
]
ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    float("inf"),
    float("nan"),
    "",
    "True",
    "4096",
    "\ud83d",
    "\0",
    [],
    {},
    [[]],
    [{}],
]


def mutate_text(text, random):
    for _ in range(random.randint(1, 4)):
        start = random.randint(0, len(text))
        end = start + random.choice([0, 0, 1, 3, 20, len(text)])
        piece = text[start:end]
        text = text[:start] + random.choice(["", piece * 2, piece[::-1], *random.sample(MARKS, 4)]) + text[end:]
    return text


def mutate_value(value, random):
    """Some of its parts are dropped, misspelt, or given another type."""
    holder = [copy.deepcopy(value)]
    for _ in range(random.randint(1, 3)):
        parent, key = random.choice(list(_places(holder)))
        old = parent[key]
        if isinstance(old, str) and random.random() < 0.4:
            parent[key] = mutate_text(old, random)
        elif parent is not holder and random.random() < 0.2:
            del parent[key]
        else:
            parent[key] = copy.deepcopy(random.choice([*ODD, [old], {"text": old}]))
    return holder[0]


def mutate_json(value, random):
    """As bytes, which now and then are no JSON any more."""
    text = json.dumps(mutate_value(value, random))
    return (mutate_text(text, random) if random.random() < 0.15 else text).encode()


def _places(parent):
    for key, child in parent.items() if isinstance(parent, dict) else enumerate(parent):
        yield parent, key
        if isinstance(child, dict | list):
            yield from _places(child)
