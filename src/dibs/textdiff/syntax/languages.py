"""The languages that dibs has a grammar for, and what is layout, a block or a name in each.

A field lists selectors, which pick nodes by kind: ``kind``, ``parent/kind`` or ``parent/previous/kind``. Each
part is a glob, a first child's previous is empty, and a selector that starts with ``!`` takes nodes out again.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from dibs.textdiff.syntax import spellings
from dibs.textdiff.syntax.spellings import comment, either_quote, either_quote_if_plain, verbatim


@dataclass(frozen=True, eq=False)
class Language:
    """A grammar, with what counts as layout in it."""

    grammar: str  # the module, and after a colon its function if that is not ``language``
    extensions: str
    queries: str = ""  # the files in queries/ that find its names
    # What spacing and line breaks can mean:
    statements: str = ""  # where these end matters, with or without a semicolon
    indented: str = ""  # how deep these are matters
    spaced: str = ""  # whether a space comes before these matters
    texts: Mapping[str, Callable[[str], str]] = field(default_factory=dict)  # every character, once respelled
    interpolations: str = ""  # code inside those
    # What a formatter may add or remove:
    optional: str = ""
    optional_if_empty: str = ""
    lists: str = ""  # these may end in a comma
    tuples: str = ""  # but in these, the comma after a single item is needed
    groupings: str = ""  # these need not have their brackets
    operations: str = ""  # since where these start and end is compared instead
    binding: str = ""  # but directly inside these, brackets round anything but an operation are needed


PYTHON = Language(
    "tree_sitter_python",
    "py pyi pyw bzl",
    queries="python",
    indented="module/* block/* elif_clause else_clause except_clause finally_clause",
    texts={
        "comment": spellings.hash_comment,
        "expression_statement/string": spellings.docstring,
        "string": spellings.python_string,
        "integer float": spellings.number,
        "format_specifier": verbatim,
    },
    spaced="interpolation/= interpolation/=/*",
    interpolations="interpolation",
    optional="; line_continuation *import*_statement/[()]",
    optional_if_empty="class_definition/argument_list",
    lists="*",
    tuples="tuple tuple_pattern subscript type_parameter",
    groupings="parenthesized_expression tuple tuple_pattern with_clause",
    operations="""*_operator conditional_expression named_expression lambda await yield *_splat interpolation
        tuple tuple_pattern expression_list pattern_list concatenated_string string !concatenated_string/string""",
)
JAVASCRIPT = Language(
    "tree_sitter_javascript",
    "js jsx mjs cjs",
    queries="javascript jsx untyped",
    statements="*_statement *_declaration *_signature *field_definition",
    texts={
        "comment": comment,
        "pair//string property_signature//string": spellings.quoted_name,
        "string": either_quote,
        "template_string template_literal_type regex": verbatim,
        "number": spellings.number_of_one_type,
        "jsx_text": spellings.jsx_text,
    },
    interpolations="template_substitution",
    optional="""; !for_statement/; program/empty_statement statement_block/empty_statement
        switch_*/empty_statement interface_body/, object_type/, union_type//| intersection_type//&""",
    optional_if_empty="new_expression/arguments",
    lists="*",
    groupings="parenthesized_expression parenthesized_type arrow_function/formal_parameters",
    operations="""*ary_expression *assignment_expression update_expression await_expression yield_expression
        sequence_expression new_expression as_expression satisfies_expression type_assertion object class
        arrow_function function_expression generator_function union_type intersection_type function_type
        constructor_type conditional_type infer_type readonly_type *type_query""",
    binding="member_expression subscript_expression call_expression new_expression non_null_expression decorator",
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    grammar="tree_sitter_typescript:language_typescript",
    extensions="ts mts cts",
    queries="javascript typescript",
)
TSX = replace(
    JAVASCRIPT,
    grammar="tree_sitter_typescript:language_tsx",
    extensions="tsx",
    queries="javascript jsx typescript",
)
GO = Language(
    "tree_sitter_go",
    "go",
    queries="go",
    statements="source_file/* statement_list/* *_spec field_declaration interface_type/*",
    texts={
        "comment": spellings.go_comment,
        "*string_literal rune_literal": verbatim,
        "int_literal": str.lower,
    },
    optional="; !for_clause/; !if_statement/; !*switch_statement/;",
    lists="*",
    groupings="if_statement/parenthesized_* for_statement/parenthesized_* *switch_statement/parenthesized_*",
)
RUST = Language(
    "tree_sitter_rust",
    "rs",
    queries="rust",
    statements="match_arm where_predicate",
    texts={"*_comment": comment, "*string_literal char_literal": verbatim},
    optional="""match_arm/, where_clause/, or_pattern//| expression_statement/return_expression/;
        expression_statement/break_expression/; expression_statement/continue_expression/;""",
    lists="* !token_repetition* !token_tree_pattern",
    tuples="tuple_expression tuple_type tuple_pattern token_tree/token_tree !token_tree/identifier/*",
    groupings="match_arm/block closure_expression/closure_parameters/block",
)
JAVA = Language(
    "tree_sitter_java",
    "java",
    queries="java",
    texts={"*_comment": comment, "string_literal character_literal": verbatim},
    lists="array_initializer element_value_array_initializer enum_body",
)
C = Language(
    "tree_sitter_c",
    "c h",
    queries="c",
    statements="preproc_*def preproc_call preproc_include",
    spaced="preproc_def/preproc_arg",
    texts={"comment": comment, "string_literal char_literal": verbatim, "preproc_arg": str.rstrip},
    lists="initializer_list enumerator_list",
)
RUBY = Language(
    "tree_sitter_ruby",
    "rb rake gemspec",
    queries="ruby",
    statements="program/* *body*/* then/* else/* do/* begin/* ensure/* *_statements/* *_parameters superclass",
    spaced="argument_list method_parameters",
    texts={
        "comment": spellings.hash_comment,
        "string": either_quote_if_plain,
        "regex subshell heredoc_body delimited_symbol bare_string bare_symbol": verbatim,
    },
    interpolations="interpolation",
    optional=";",
    lists="argument_list array hash",
    operations="binary range if* unless* while* until*",
)
CSS = Language(
    "tree_sitter_css",
    "css",
    statements="declaration",
    spaced="descendant_selector/* binary_expression/* binary_query/* */*_value/*_value",
    texts={
        "*comment": comment,
        "attribute_selector/string_value": spellings.quoted_name,
        "string_value": either_quote,
        "integer_value float_value": spellings.number_of_one_type,
        "color_value": str.lower,
    },
    optional="declaration/;",
)
JSON = Language("tree_sitter_json", "json jsonc", texts={"comment": comment, "string": verbatim})
YAML = Language(
    "tree_sitter_yaml",
    "yml yaml",
    indented="block_mapping_pair block_sequence_item",
    texts={
        "comment": spellings.hash_comment,
        "block_scalar": spellings.yaml_block,
        "plain_scalar *_quote_scalar": spellings.yaml_scalar,
    },
    lists="*",
    operations="flow_pair",
)

LANGUAGES = (PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, GO, RUST, JAVA, C, RUBY, CSS, JSON, YAML)
_BY_EXTENSION = {f".{each}": language for language in LANGUAGES for each in language.extensions.split()}


def language_of(path: str) -> Language | None:
    return _BY_EXTENSION.get(os.path.splitext(path)[1].lower())


def has_names(path: str) -> bool:
    """Whether dibs can find the definitions and imports in such a file."""
    return bool((language := language_of(path)) and language.queries)


def selects(selectors: str, parent: str, previous: str, kind: str) -> bool:
    """The last selector that matches decides."""
    for selector in reversed(selectors.split()):
        globs = selector.removeprefix("!").split("/")
        kinds = {1: [kind], 2: [parent, kind], 3: [parent, previous, kind]}[len(globs)]
        if all(map(fnmatchcase, kinds, globs)):
            return not selector.startswith("!")
    return False
