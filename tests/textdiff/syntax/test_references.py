"""A line that ends in ``<- names`` refers to those definitions. No other line refers to any."""

from textwrap import dedent

import pytest

from dibs.textdiff.syntax import names, references

PYTHON = "def slug(text):\n    pass\nLIMIT = 1\nclass Cart:\n    def add(self):\n        pass\n"
SCRIPT = "export function slug(text) {}\nexport const LIMIT = 1\nexport default class Cart { add() {} }\n"
GO = "package util\nfunc Slug(text string) {}\nconst Limit = 1\ntype Cart struct{ Limit int }\n"
RUST = "pub fn slug(text: &str) {}\npub const LIMIT: u8 = 1;\npub struct Cart;\nimpl Cart { fn new() {} }\n"
JAVA = "package shop.util;\nclass Text {\n static int LIMIT = 1;\n static void slug(String text) {}\n}\n"
FILES = {
    "src/shop/__init__.py": "from elsewhere import version\n",
    "src/shop/util.py": PYTHON,
    "src/shop/json.py": PYTHON,
    "web/util/index.ts": SCRIPT,
    "web/old.js": "exports.slug = function (text) {}\nexports.LIMIT = 1\n",
    "go.mod": "module example.com/shop\n",
    "util/text.go": GO,
    "src/util.rs": RUST,
    "src/main/java/shop/util/Text.java": JAVA,
    "c/util.h": "#define LIMIT 1\nchar *slug(char *text);\ntypedef struct { int n; } cart;\n",
    "lib/util.rb": "LIMIT = 1\ndef slug(text) end\nclass Cart\n  def self.open; end\nend\n",
}
USERS = {
    "tests/test_page.py": """
        import json
        import shop.util
        from shop import util as u, version  <- version
        from shop.util import Cart, slug as make  <- Cart slug
        make(u.LIMIT)  <- slug LIMIT
        shop.util.Cart.add(f"{make}")  <- Cart Cart.add slug
        json.slug(other.make, "make", make=1)  # make
        def f(make, *, size=u.LIMIT):  <- LIMIT
            return make, [Cart for Cart in size], lambda u: u.LIMIT
        def g():
            print(Cart, make)
            with a as Cart: (make := 1)
        def h():
            # It ends with a dot.
            Cart.items = 1  <- Cart
            slug()
    """,
    "src/shop/page.py": """
        import json
        from . import util
        from .util import *
        from ..util import LIMIT
        def Cart(): pass
        json.slug(LIMIT)
        util.slug()  <- slug
        slug()  <- slug
    """,
    "own.py": """
        def load(): pass
        class Page:
            size = load()
            def load(self):
                return load(), other.show()  <- load
            def show(self):
                def inner(): pass
                return inner(), self.load()  <- Page.load
        def inner(): return Page  <- Page
    """,
    "web/page.tsx": """
        import Basket, { slug as make } from "./util"  <- default slug
        import * as util from "./util/index.js"
        import { LIMIT } from "util"
        export { LIMIT as MOST } from "./util"  <- LIMIT
        f({ make }, util.LIMIT)  <- slug LIMIT
        let basket: Basket = <Basket make="make">{other.make}</Basket>  <- default
        function g({ make }: A, ...Basket) { return make(Basket) }
        type F = (make: string) => void
        for (const make of all) make()
        x = { make: 1, y: `make ${make}` }  <- slug
    """,
    "web/page.js": """
        const { slug } = require("./old")  <- slug
        const old = require("./old.js")
        slug(old.LIMIT)  <- slug LIMIT
        list.map((slug) => slug).map(old => old.LIMIT)
        class Page {
          show() { return () => this.load() }  <- Page.load
          load() { return function () { this.show() } }
        }
    """,
    "cmd/main.go": """
        package main
        import (
            "example.com/shop/util"
            other "example.com/other/util"
        )
        var c util.Cart  <- Cart
        func f() { util.Slug(other.Limit); Slug() }  <- Slug
        func g(util T) { util.Slug() }
    """,
    "util/more.go": """
        package util
        var _ = Cart{Limit: 1}  <- Cart
        func h() { _ = 1 }
        func (c *T) f() { Slug(c.Limit) }  <- Slug
        func g() { Limit := 1; print(Limit) }
    """,
    "util/text_test.go": "package util_test\nvar c Cart",
    "src/page.rs": """
        use crate::util::{self, Cart, slug as make};  <- Cart slug
        use other::util::LIMIT;
        fn f(c: &Cart) { make(LIMIT) }  <- Cart slug
        fn g() { Cart::new(); super::util::slug(0..util::LIMIT) }  <- Cart Cart.new slug LIMIT
        fn h() { assert!(make(a)) }  <- slug
        fn i() { assert!(a.make(), B { make: 1 }, "make") }
        fn j(a: A) { let B { make } = a; make() }
        impl<T> Page<T> {
            fn load(&self) { self.show }
            fn show(&self) { self.load(); Self::show(self) }  <- Page.load Page.show
        }
        mod tests {
            use super::f;  <- f
            fn a() { f(); super::g(); super::util::slug() }  <- f g
        }
    """,
    "src/main.rs": "mod util;\nfn main() { util::slug(); slug() }  <- slug",
    "other/src/main.rs": "fn main() { crate::util::slug() }",
    "src/main/java/shop/Page.java": """
        package shop;
        import shop.util.Text;  <- Text
        class Page {
            int size;
            void f() { Text.slug(other.LIMIT); }  <- Text Text.slug
            void g(int size) { f(size); other.g(); }  <- Page.f
            void h() { this.g(size); }  <- Page.g Page.size
        }
    """,
    "src/test/java/shop/util/TextTest.java": "package shop.util;\nclass A { int a = Text.LIMIT; }  <- Text Text.LIMIT",
    "src/main/java/shop/Other.java": "package shop;\nclass A { int a = Text.LIMIT; }",
    "c/main.c": """
        #include "util.h"
        int f(cart *c) { return slug(c->LIMIT); }  <- cart slug
        int g(int slug) { int *LIMIT; return slug + LIMIT; }
    """,
    "c/alone.c": "int f() { return slug(); }",
    "lib/page.rb": """
        require_relative "util"
        Cart.open(LIMIT)  <- Cart Cart.open LIMIT
        class Page
          def load(slug) = slug.show
          def show = slug(load(:slug))  <- slug Page.load
        end
    """,
}


@pytest.mark.parametrize("path", USERS)
def test_a_use_refers_to_a_definition_only_where_that_is_sure(path):
    marked = [line.partition("  <- ") for line in dedent(USERS[path]).strip().splitlines()]
    files = FILES | {path: "".join(f"{code}\n" for code, _, _ in marked)}
    user = names.find(path, files[path])
    definers = filter(None, (names.find(*each) for each in files.items()))
    found = [each for definer in definers for each in references.find(user, definer, files.get)]
    assert {(each.line, ".".join(each.definition.name)) for each in found} == {
        (line, name) for line, (_, _, expected) in enumerate(marked) for name in expected.split()
    }


@pytest.mark.parametrize(
    ("path", "text", "parameters"),
    [
        ("a.py", "def f(\n    a,  # first\n    b = 'c',\n): pass\n", ("a", 'b="c"')),
        ("a.ts", "export const f = (\n  a: A,\n  { b, }: B,\n) => 1\n", ("a:A", "{b}:B")),
        ("a.js", "let f = a =>\n\n\n1\n", ("a",)),
        ("a.go", "func f(\n\ta, b int,\n\tc ...C,\n) {}\n", ("a,b int", "c...C")),
        ("a.rs", "fn f(\n    a: &A,\n    mut b: B,\n) {}\n", ("a:&A", "mut b:B")),
        ("a.c", "int f(\n  int a,\n  char *b\n) {}\n", ("int a", "char*b")),
        ("a.rb", "def f(a,\n  b: 1)\n  a\nend\n", ("a", "b:1")),
    ],
)
def test_a_function_has_its_lines_and_its_parameters_without_layout(path, text, parameters):
    assert names.find(path, "\n" + text).definitions == (
        names.Definition(("f",), "function", 1, range(1, 5), parameters),
    )


def test_a_use_has_the_import_that_gives_its_name():
    text = "import os, sys\ndef f():\n    import re\n    re.sub(os.sep)\nre.sub(é, '\udce9')\n"
    uses = names.find("a.py", text.replace("\n", "\r\n")).uses
    assert [(".".join(use.name), use.line, [each.line for each in use.imports]) for use in uses] == [
        ("re.sub", 3, [2]),
        ("os.sep", 3, [0]),
        ("re.sub", 4, []),
        ("é", 4, []),
    ]


@pytest.mark.parametrize(("path", "text"), [("a.py", "def f(:\n"), ("a.json", "{}"), ("a.txt", "def f(): 1")])
def test_nothing_is_known_of_a_file_that_does_not_parse_or_has_no_names(path, text):
    assert names.find(path, text) is None
