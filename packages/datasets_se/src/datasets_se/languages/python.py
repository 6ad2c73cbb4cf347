import keyword

from datasets_se.languages.language import QUOTED, TEXT_BLOCK, Language

_STRINGS = "|".join([TEXT_BLOCK, TEXT_BLOCK.replace('"', "'"), QUOTED])

PYTHON = Language(
    name="python",
    suffixes=(".py",),
    comment=r"\#[^\n]*",
    string=f"[rRbBfFuUtT]{{0,2}}(?:{_STRINGS})",
    operators=r"\.\.\.|<<=?|>>=?|->|\*\*=?|//=?|[-+*/%&|^<>=!:@]=",
    keywords=" ".join([*keyword.kwlist, "self", "cls"]),
    comment_starts=("#",),
    grammar="tree_sitter_python",
    functions="(function_definition) @function",
    bug_sites="""
        (comparison_operator operators: _ @swap) (boolean_operator operator: _ @swap)
        (binary_operator operator: _ @swap) (augmented_assignment operator: _ @swap)
        [(true) (false)] @swap (subscript subscript: (integer) @swap)
        (not_operator "not" @not) (return_statement "return" @return (_))
        (raise_statement "raise" @raise . (call) .) (attribute object: (identifier) @self)
    """,
    documentation="docstring",
    is_indented=True,
    declares_types=False,
)
