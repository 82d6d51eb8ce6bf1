"""Reads the public names from the sources that declare them.

Each reader maps a name to its parts in order: members, enumerators or arguments.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
Names = dict[str, list[str]]


def read(path: Path | str) -> str:
    return (ROOT / path).read_text("utf-8")


def without_comments(source: str) -> str:
    return re.sub(r"//[^\n]*|/\*.*?\*/", "", source, flags=re.DOTALL)


def declarations(source: str) -> Iterator[tuple[str, str]]:
    """Each declaration of a C++ scope, up to its semicolon or brace, and what is in its braces."""
    start = brace = depth = 0
    for mark in re.finditer(r'"[^"]*"|[(){};]', source):
        if depth == 0 and mark[0] == ";":
            yield source[start : mark.start()], ""
            start = mark.end()
        elif depth == 0 and mark[0] == "{":
            brace = mark.end()
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if depth == 0 and mark[0] == "}":
            yield source[start : brace - 1], source[brace : mark.start()]
            start = mark.end()


def without_template_arguments(head: str) -> str:
    while (shorter := re.sub(r"<[^<>]*>", " ", head)) != head:
        head = shorter
    return head.strip().removeprefix("template").strip()


def last_word(declarator: str) -> str:
    """The name of a function, variable, parameter or alias."""
    words = re.findall(r"operator ?[^\s(]+|\w+", re.split(r"[(\[]|(?<!operator)=", declarator)[0])
    return str(words[-1])


def members(kind: str, name: str, body: str) -> list[str]:
    if kind == "enum":
        return [last_word(item) for item in body.split(",") if item.strip()]
    found, is_public = [], kind == "struct"
    for head, _ in declarations(body):
        for access in re.findall(r"\b(public|protected|private):", head):
            is_public = access == "public"
        head = without_template_arguments(re.sub(r"\b(public|protected|private):", "", head))
        if is_public and head and not head.startswith(("friend", "static_assert")):
            found.append(last_word(head).replace(" ", "_"))
    return [member for member in dict.fromkeys(found) if member != name]


def read_scope(source: str, prefix: str, names: Names) -> None:
    for head, body in declarations(source):
        head = without_template_arguments(head)
        if head == 'extern "C"':
            read_scope(body, prefix, names)
        elif scope := re.fullmatch(r"namespace ([\w:]+)", head):
            if "impl" not in scope[1].split("::"):
                read_scope(body, f"{prefix}{scope[1]}::", names)
        elif head == "enum":
            names.update({constant: [] for constant in members("enum", "", body)})
        elif kind := re.match(r"(?:typedef )?(struct|class|enum)(?: class)? (\w+)", head):
            name, parts = prefix + kind[2], members(kind[1], kind[2], body)
            if kind[1] == "class":  # The order of its members is free.
                names.update({f"{name}::{member}": [] for member in parts})
            names.setdefault(name, []).extend([] if kind[1] == "class" else parts)
        elif head and not head.startswith("static_assert"):
            names.setdefault(prefix + last_word(head), [])


def read_header(path: Path, names: Names) -> None:
    source = without_comments(read(path)).replace("\\\n", "")
    if "impl" not in path.parent.parts[-2:]:
        names[f"<kograd/{path.name.removesuffix('.in')}>"] = []
        macros = re.findall(r"^#define (\w+)[ (]", source, re.MULTILINE)
        names.update({macro: [] for macro in macros if f"#undef {macro}" not in source})
    read_scope(re.sub(r"^#.*", "", source, flags=re.MULTILINE), "", names)


def of_cpp() -> Names:
    names: Names = {}
    for path in [*(ROOT / "include").rglob("*.hpp"), ROOT / "cmake/config.hpp.in"]:
        read_header(path, names)
    del names["kograd::Key::items"]  # It hands a type of kograd::impl to the operators.
    return names


def of_c() -> Names:
    names: Names = {}
    read_header(ROOT / "include/kograd/kograd.h", names)
    return names


def of_fortran() -> Names:
    source = re.sub(r"!.*|&\n", "", read("src/capi/fortran/kograd.f90"))
    source, contained = source.split("\ncontains\n")
    source += "".join(re.findall(r"^  (?:function|subroutine) .*\n", contained, re.MULTILINE))
    names: Names = {constant: [] for constant in re.findall(r"\b(KOGRAD_\w+) =", source)}
    for name, body in re.findall(r"type, bind\(c\) :: (\w+)(.*?)end type", source, re.DOTALL):
        lists = re.findall(r"::(.*)", re.sub(r"\([^)]*\)", "", body))
        names[name] = [last_word(field) for field in ",".join(lists).split(",")]
    for name, arguments in re.findall(r"(?:function|subroutine) (\w+)\(([^)]*)\)", source):
        names[name] = re.findall(r"\w+", arguments)
    for model, name in re.findall(r"procedure\((\w+)\).*:: (\w+)", source):
        names[name] = names[model]
    return names


def python_arguments(function: ast.FunctionDef) -> list[str]:
    for argument in [*function.args.args, *function.args.kwonlyargs]:
        argument.annotation = None
    return [word for word in ast.unparse(function.args).split(", ") if word not in ("", "self")]


def of_python() -> Names:
    folder = ROOT / "python/kograd"
    names: Names = {"kograd.__version__": []}
    # kograd.torch has no definitions. It exports those of kograd again.
    for module, front in ("kograd", "__init__"), ("kograd.torch", "torch"):
        exported = read(folder / f"{front}.py").split("__all__ = ")[1].split("]")[0]
        names.update({f"{module}.{name}": [] for name in re.findall(r"\w+", exported)})
    for node in [node for file in folder.glob("_*.py") for node in ast.parse(read(file)).body]:
        name = f"kograd.{getattr(node, 'name', '')}"
        if name in names and isinstance(node, ast.FunctionDef):
            names[name] = python_arguments(node)
        elif name in names and isinstance(node, ast.ClassDef):
            for method in node.body:
                if isinstance(method, ast.FunctionDef) and method.name == "__init__":
                    names[name] = python_arguments(method)
                elif isinstance(method, ast.FunctionDef) and not method.name.startswith("_"):
                    names[f"{name}.{method.name}"] = python_arguments(method)
    return names


def of_cmake() -> Names:
    files = [ROOT / "CMakeLists.txt"]
    for folder in "cmake", "src", "unit_tests":
        files += [*(ROOT / folder).rglob("*.cmake"), *(ROOT / folder).rglob("CMakeLists.txt")]
    source = "".join(map(read, files))
    found = re.findall(r"option\((KOGRAD_\w+)", source)
    found += re.findall(r"set\((KOGRAD_\w+) \S+ CACHE", source)
    found += re.findall(r"add_library\((kograd::\w+) ALIAS", source)
    found += re.findall(r"^set\((kograd_\w+)", read("cmake/kograd-config.cmake.in"), re.MULTILINE)
    found.remove("KOGRAD_TEST_SOURCE_TREES")  # Only the scripts set it.
    return {name: [] for name in found}


def of_netcdf_median() -> Names:
    flags = re.findall(
        r'\{"(\w+)", \w+_argument, nullptr, \'(\w)\'', read("examples/netcdf/options.cpp")
    )
    return {f"--{word}": [f"-{letter}"] for word, letter in flags}
