; A tag in lower case is the browser's.
(jsx_opening_element name: (identifier) @other (#match? @other "^[a-z]"))
(jsx_self_closing_element name: (identifier) @other (#match? @other "^[a-z]"))
(jsx_closing_element) @other
