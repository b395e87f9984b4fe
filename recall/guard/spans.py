"""What a piece of code in a rule is: a command, a path, or text to look for in source files."""

import re

from recall.guard.options import PACKAGE_MANAGERS

PROGRAMS = PACKAGE_MANAGERS | frozenset(
    """npx pnpx bunx uvx pip3 pipenv hatch python python3 node ts-node tsx git gh docker
    docker-compose podman kubectl helm terraform make just task turbo nx bazel cmake ninja gradle
    gradlew mvn rake rails swift xcodebuild flutter dart mix pytest tox nox ruff black isort flake8
    pylint mypy pyright pre-commit eslint prettier biome tsc jest vitest mocha playwright rustfmt
    rustc gofmt golangci-lint rubocop rspec phpunit swiftlint shellcheck rm sudo curl wget chmod
    pkill killall""".split()
)
ALSO_WORDS = frozenset("go make just task node black mix swift dart bundle gem ninja".split())
"""Programs whose name is a common word too."""

_SHELL_BASICS = "cd ls cat cp mv grep sed awk find kill bash sh".split()
_KEYWORDS = frozenset(
    """as import from export const let var def class fn func pub use unsafe async await new return
    type except catch try if for while raise throw using public private static extends select delete
    drop with not is left right inner outer cross order group""".split()
)
_ENDINGS = (
    "md|mdx|txt|json|jsonc|jsonl|ya?ml|toml|lock|lockb|sum|mod|xml|ini|cfg|sql|csv|html|css|snap"
    "|[cm]?[jt]sx?|pyi?|rs|go|rb|java|kt|swift|cs|[ch]|[ch]pp|php|sh|proto|pbxproj|dart"
    "|prisma|graphql|tf|vue|svelte|resx"
)
_BUILT_FOLDERS = ("node_modules", "vendor", "dist", "build", "target", "generated", "third_party")
_PLACEHOLDER = re.compile(r"<[^<>]+>|\[[^\]]+\]|\{[^{}]+\}|(?<!\S)\.\.\.|…|path/to/")

# Words of programming languages that are English words too, so that only their use may match.
_KEYWORD_USES = {
    "any": r"(?:[\w)?]: |\bas |<|<\w+, )any(?=\s*(?:[,;)>=|\[{]|$))",
    "Any": r"(?:: |-> |\[|\[\w+, )Any(?=\s*(?:[,:)\]=|]|$))",
    "unsafe": r"\bunsafe\s*(?:\{|(?:fn|impl|trait|extern)\b)",
    "var": r"^\s*var \w+\s*[=;]",
    "enum": r"\benum \w+\s*\{",
    "debugger": r"^\s*debugger;?$",
    "except:": r"^\s*except\s*:",
    "import *": r"\bimport \*\s*(?:$|#|as\b)",
}
_CALLED = ("print", "println", "eval", "unwrap", "expect", "panic", "require", "sleep", "alert")
_NOT_QUOTED = "(?!`)"
"""Lets a document name the forbidden text in backticks."""


def command(span: str, *, is_run: bool = False) -> str:
    """The words to guard, if `span` is a command. With `is_run`, the sentence says that it is."""
    text = _PLACEHOLDER.split(span.removeprefix("$ "))[0].strip()
    words = [word for word in text.split() if not re.match(r"[A-Z_]+=", word)]
    if not words or not re.fullmatch(r"[a-z./][\w./+-]*", words[0]) or re.search(r"[(){}]", text):
        return ""
    program, rest = words[0].removeprefix("./"), words[1:]
    if program in PROGRAMS or (program in _SHELL_BASICS and rest):
        return text
    if program in _KEYWORDS or program in _SHELL_BASICS:
        return ""
    is_script = words[0].startswith("./") or program.endswith((".sh", ".ps1"))
    has_verb = bool(rest) and re.fullmatch(r"-{0,2}[a-z][a-z:-]*", rest[0]) and "." not in program
    return text if (is_script and is_run) or has_verb or (is_run and not path(span)) else ""


def has_placeholder(span: str) -> bool:
    return bool(_PLACEHOLDER.search(span))


def switch(span: str) -> str:
    """An option or a setting that means the same for any program, as `--force` does not."""
    if span in ("--amend", "--autostash"):
        return span
    return span if re.fullmatch(r"--[a-z]+(?:-[a-z]+)+|[A-Z][A-Z_]+=\w+", span) else ""


def path(span: str) -> str:
    """A glob, if `span` names files. It matches at any depth: a rule often omits the package."""
    if not re.fullmatch(r"[\w.*/{},-]+", span) or ".." in span or span.startswith(("/", "-")):
        return ""
    name = span.removeprefix("./")
    has_ending = re.search(rf"\.(?:{_ENDINGS})$|^\*.*\.\w+$|^\.[a-z][\w.*-]+$", name)
    if not (has_ending or "/" in name or name in _BUILT_FOLDERS) or not name.strip("*/."):
        return ""
    if re.fullmatch(rf"\.(?:{_ENDINGS})|\.\w+\.(?:{_ENDINGS})", name) and name[1:4] != "env":
        return f"{{,*}}{name}" if name.count(".") > 1 else f"*{name}"
    inner = "/" in name.rstrip("/") and not name.startswith("**/")
    return f"**/{name}" if inner else name


def text(span: str) -> str:
    """A regular expression for the use of `span` in source, unless prose could hold it too."""
    if span in _KEYWORD_USES:
        return _KEYWORD_USES[span]
    if tag := re.fullmatch(r"<([a-z]\w*) ?/?>", span):
        return rf"<{tag[1]}(?:\s|/?>{_NOT_QUOTED})"
    if attribute := re.fullmatch(r"(#\[\w+\()(\w+)\)\]", span):
        return rf"{_escaped(attribute[1])}[^)]*\b{attribute[2]}\b(?!\)\]`)"
    call = re.fullmatch(r"(\.?(?:await )?[A-Za-z_][\w.:]*!?)\((?:\.\.\.|…)?\)", span)
    if call or span in _CALLED or re.fullmatch(r"(?:console|fmt|System\.out)\.\w+|\w+!", span):
        name = call[1] if call else span
        return rf"{_bounded(name, end=False)}\((?!\)`)"
    if comment := re.fullmatch(r"(//|#) ?(\w[\w: -]+|@[\w-]+)", span):
        body = _escaped(comment[2]).replace(": ", r":\s*")
        return rf"{body}\b{_NOT_QUOTED}" if body[0] == "@" else rf"{comment[1]}\s*{body}\b(?!`)"
    is_marked = re.search(r"^[@!]\w|\w-(?:disable|ignore)|^as \w+$|^export default$|^~/", span)
    is_name = re.fullmatch(r"[A-Za-z_][\w.:]*", span) and re.search(r"\w[A-Z._:]\w", span)
    is_code = re.search(r"\w\(.*\)|^from [\w.]+ import |^import \w", span)
    if (is_marked or is_code or (is_name and not path(span))) and not has_placeholder(span):
        return _bounded(span) + _NOT_QUOTED
    return ""


def is_idiom(span: str) -> bool:
    """Whether `span` is a part of a language that projects commonly forbid everywhere."""
    name = span.strip(".").removesuffix("()")
    return name in _KEYWORD_USES or name in _CALLED or name.startswith(("console.", "@ts-"))


def module(span: str) -> str:
    """A regular expression for an import of `span`, in the usual languages."""
    if not re.fullmatch(r"@?[a-z][\w./:-]*", span):
        return ""
    name = _escaped(span)
    return rf"""^\s*(?:import|from|use) {name}\b|(?:from |import |require\()['"]{name}['"/]"""


def _escaped(plain: str) -> str:
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", plain)


def _bounded(plain: str, *, end: bool = True) -> str:
    start = r"\b" if re.match(r"\w", plain) else ""
    return start + _escaped(plain) + (r"\b" if end and re.search(r"\w$", plain) else "")
