from datasets_se.languages.language import QUOTED, SLASH_COMMENT, TEXT_BLOCK, Language

JAVA = Language(
    name="java",
    suffixes=(".java",),
    comment=SLASH_COMMENT,
    string=f"{TEXT_BLOCK}|{QUOTED}",
    operators=r"\.\.\.|<<=?|>>>?=?|->|\+\+|--|&&|\|\||::|[-+*/%&|^<>=!]=",
    keywords="""
        abstract assert boolean break byte case catch char class const continue default do double
        else enum extends false final finally float for goto if implements import instanceof int
        interface long native new null package private protected public return short static
        strictfp super switch synchronized this throw throws transient true try var void volatile
        while yield
    """,
    comment_starts=("//", "/*", "*"),
    grammar="tree_sitter_java",
    functions="[(method_declaration body: (_)) (constructor_declaration)] @function",
    bug_sites="""
        (binary_expression operator: _ @swap) (assignment_expression operator: _ @swap)
        [(true) (false)] @swap (unary_expression operator: "!" @not)
        (array_access index: (_) @swap) (throw_statement "throw" @throw)
    """,
    documentation="javadoc",
)
