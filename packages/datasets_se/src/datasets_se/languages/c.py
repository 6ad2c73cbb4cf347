from datasets_se.languages.language import QUOTED, SLASH_COMMENT, Language

C = Language(
    name="c",
    suffixes=(".c", ".h"),
    comment=SLASH_COMMENT,
    string=rf"(?:u8|[uUL])?(?:{QUOTED})",
    operators=r"\.\.\.|<<=?|>>=?|->|\+\+|--|&&|\|\||\#\#|::|[-+*/%&|^<>=!]=",
    keywords="""
        auto bool break case char const continue default do double else enum extern false float for
        goto if inline int long register restrict return short signed sizeof static struct switch
        true typedef union unsigned void volatile while NULL
        _Alignas _Alignof _Atomic _Bool _Complex _Generic _Noreturn _Static_assert _Thread_local
        define defined elif endif ifdef ifndef include pragma undef
    """,
    comment_starts=("//", "/*", "* ", "*/"),
    grammar="tree_sitter_c",
    functions="(function_definition) @function",
    bug_sites="""
        (binary_expression operator: _ @swap) (assignment_expression operator: _ @swap)
        [(true) (false)] @swap (unary_expression operator: "!" @not)
        (subscript_expression index: (_) @swap) (return_statement "return" @return (_))
    """,
    documentation="comments",
    has_macros=True,
)
