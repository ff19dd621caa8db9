"""Compares the types in two rustdoc JSON files of one library: signatures.py RELEASED CURRENT.

cargo-semver-checks finds items that are gone, but does not look at types. This fails if a public function,
field, constant or alias has another type than it had, or if a type has lost a trait.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = Any
# A public path, and its type in a form that two builds share.
Signature = tuple[str, Json]


class Library:
    def __init__(self, file: str) -> None:
        self.rustdoc = json.loads(Path(file).read_text())

    def signatures(self) -> dict[str, Json]:
        root = self.rustdoc["index"][str(self.rustdoc["root"])]
        return dict(self.describe(root, root["name"], None))

    def items(self, ids: list[int | None]) -> list[Json]:
        """Those of the ids that belong to this library."""
        index = self.rustdoc["index"]
        return [index[str(number)] for number in ids if str(number) in index]

    def public(self, ids: list[int | None]) -> list[Json]:
        # The members of enums, traits and impls of traits have the visibility "default".
        visible = ("public", "default")
        return [item for item in self.items(ids) if item["visibility"] in visible]

    def describe(self, item: Json, path: str, owner: Json) -> Iterator[Signature]:
        """The signatures of an item and of all that it holds. `Self` stands for `owner`."""
        [(kind, inner)] = item["inner"].items()
        members: list[int | None] = []
        match kind:
            case "function":
                inputs = [of_input for _name, of_input in inner["sig"]["inputs"]]
                signature = [inputs, inner["sig"]["output"], inner["generics"]]
                yield path, self.plain(signature, owner)
            case "constant" | "static" | "type_alias" | "assoc_const" | "assoc_type":
                yield path, self.plain(inner["type"], owner)
            case "struct_field":
                yield path, self.plain(inner, owner)
            case "module" | "trait":
                members = inner["items"]
            case "enum":
                members = inner["variants"]
            case "struct" | "variant":
                members = fields(inner["kind"])
        for member in self.public(members):
            yield from self.describe_member(member, path, owner)
        if kind in ("struct", "enum"):
            for block in self.items(inner["impls"]):
                yield from self.describe_impl(block["inner"]["impl"], path)

    def describe_member(
        self, item: Json, path: str, owner: Json
    ) -> Iterator[Signature]:
        if export := item["inner"].get("use"):
            name = path if export["is_glob"] else f"{path}::{export['name']}"
            for target in self.items([export["id"]]):
                yield from self.describe(target, name, owner)
        elif "impl" not in item["inner"]:
            yield from self.describe(item, f"{path}::{item['name']}", owner)

    def describe_impl(self, block: Json, path: str) -> Iterator[Signature]:
        if block["is_synthetic"] or block["blanket_impl"]:
            return
        owner = block["for"]
        members = self.public(block["items"])
        if block["trait"]:
            trait = words(self.plain(block["trait"], owner))
            path = f"{path} (impl {trait} for {words(self.plain(owner, owner))})"
            yield path, None
            # The trait fixes the rest.
            members = [item for item in members if "assoc_type" in item["inner"]]
        for member in members:
            yield from self.describe_member(member, path, owner)

    def plain(self, value: Json, owner: Json) -> Json:
        """A type without what may differ harmlessly: ids, how a name was imported, and lifetimes' names."""
        match value:
            case {"generic": "Self"} if owner:
                return self.plain(owner, None)
            case {"path": written, "id": number, "args": arguments}:
                known = self.rustdoc["paths"].get(str(number))
                name = known["path"][-1] if known else written.split("::")[-1]
                return [name, self.plain(arguments, owner)]
            case dict():
                return {key: self.plain(part, owner) for key, part in value.items()}
            case list():
                return [self.plain(part, owner) for part in value]
            case str() if value.startswith("'") and value != "'static":
                return None
        return value


def fields(shape: Json) -> list[int | None]:
    match shape:
        case {"tuple": ids} | {"plain": {"fields": ids}} | {"struct": {"fields": ids}}:
            return list(ids)
    return []


def words(value: Json) -> str:
    """The names in a type, such as `From Cell`."""
    match value:
        case {"borrowed_ref": {"type": target}}:
            return "&" + words(target)
        case dict():
            return words(list(value.values()))
        case list():
            return " ".join(filter(None, map(words, value)))
        case str():
            return value
    return ""


def main() -> None:
    released, current = (Library(file).signatures() for file in sys.argv[1:])
    broken = [
        f"{path} was released as: {words(signature)}\n  and is now: {words(current[path])}"
        if path in current
        else f"{path} was released, and is gone"
        for path, signature in released.items()
        if path not in current or current[path] != signature
    ]
    if broken or not released:
        sys.exit("\n".join(broken) or "the release has no public items")
    print(f"{len(released)} released signatures are unchanged")


if __name__ == "__main__":
    main()
