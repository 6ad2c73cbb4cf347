import pytest

from models_se import ChatSettings, ModelError, PromptedModel

TAGGED = "CWE-787 void f ( ) { <S2SV_StartBug> a [ 9 ] = 0 ; <S2SV_EndBug> }"
TRAIN = [
    {"id": "sort", "input": "def sort_names(names): pass", "target": "Sorts."},
    {"id": "read", "input": "def read_file(path): pass", "target": "Reads a file."},
    {"id": "line", "input": "def read_line(): pass", "target": "Reads a line."},
    {"id": "copy", "input": "def read_file( name ): pass", "target": "LEAK"},
]


def model(task="bug-fixing", **settings):
    settings = ChatSettings(None, "any", **settings)
    return PromptedModel(task, settings, demonstrations=TRAIN, language="C")


def test_every_field_is_filled_and_code_stays_text():
    template = (
        "{% set system %}Mend {{ language }}.{% endset %}\n"
        "{{ weakness }}|{{ flawed_lines }}|{{ failing_tests }}\n{{ code | fenced }}\n"
    )
    example = {"id": "1", "input": TAGGED, "meta": {"failing_tests": ["t({{ x }})", "u($code)"]}}
    system, user = model("vulnerability-repair", template=template).messages(example)
    assert system == {"role": "system", "content": "Mend c."}
    assert user["content"] == (
        "CWE-787|a [ 9 ] = 0 ;|t({{ x }})\nu($code)\n```c\nvoid f ( ) { a [ 9 ] = 0 ; }\n```"
    )


def test_a_weakness_that_was_taken_out_of_the_input_is_not_shown():
    example = {"id": "1", "input": TAGGED.removeprefix("CWE-787 "), "meta": {"cwe": "CWE-787"}}
    repairer = model("vulnerability-repair", template="{{ weakness }}{{ code }}")
    assert "787" not in repairer.messages(example)[0]["content"]


def test_an_empty_field_is_noted_unless_the_template_asks_about_it():
    example, shown = {"id": "1", "input": "a"}, "{{ failing_tests }}"
    assert "failing_tests" in model(template=shown + "{{ code }}").notes(example)[0]
    guarded = f"{{% if failing_tests %}}{shown}{{% endif %}}{{{{ code }}}}"
    assert model(template=guarded).notes(example) == []


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (
            "{{ code }} {{ failing_test }}",
            "unknown field 'failing_test'. Did you mean failing_tests",
        ),
        ("{{ code }} {{ target }}", "unknown field 'target'"),
        ("Fix {code}", r"\{code\} is plain text"),
        ("Fix $code", r"\$code is plain text"),
        ("", "never shows the example"),
        ("{{ code }}\nint a[][] = {{1, 2}; ", "Line 2 .* raw"),
        ("{{ code }} {{ meta.absent }}", "fails on example 1: .*absent"),
    ],
)
def test_a_faulty_template_gets_its_cause(template, message):
    with pytest.raises(ModelError, match=message):
        model(template=template).messages({"id": "1", "input": "a"})


def test_similar_demonstrations_end_with_the_nearest_that_is_no_copy():
    example = {"id": "1", "input": "def read_file(name): pass"}
    messages = model("summarization", shots=2, similar_shots=True).messages(example)
    assert [each["content"] for each in messages[1::2]] == ["Reads a line.", "Reads a file."]
