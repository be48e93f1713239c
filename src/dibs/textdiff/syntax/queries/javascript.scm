(function_declaration name: (_) @name parameters: (_) @parameters) @function
(generator_function_declaration name: (_) @name parameters: (_) @parameters) @function
(class_body (method_definition name: (_) @name parameters: (_) @parameters) @function)
(class_declaration name: (_) @name) @class @owner
(variable_declarator name: (identifier) @name value: (_ parameters: (_) @parameters)) @function
(variable_declarator name: (identifier) @name value: (arrow_function parameter: (_) @parameters)) @function
(variable_declarator name: (identifier) @name) @constant
(export_statement "default" @name (_ parameters: (_) @parameters)) @function
(export_statement "default" @name) @constant
((assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: (_ parameters: (_)? @parameters)) @function
  (#any-of? @_exports "exports" "module.exports"))
[(arrow_function) (statement_block) (for_statement) (for_in_statement) (catch_clause) (switch_body)] @scope
; In these, `this` is another object.
[(function_declaration) (generator_function_declaration) (function_expression) (generator_function) (class)] @owner
(object (method_definition) @owner)
(class_body (method_definition) @scope)

(import_statement source: (string) @from) @within
(import_specifier name: (_) @imported alias: (_)? @as)
(import_clause (identifier) @as @default)
(namespace_import (identifier) @as)
(export_statement source: (string) @from) @within @other
(export_statement (export_clause (export_specifier name: (_) @imported)) source: (_))
((variable_declarator
  name: [
    (identifier) @as
    (object_pattern (shorthand_property_identifier_pattern) @imported)
    (object_pattern (pair_pattern key: (_) @imported value: (identifier) @as))]
  value: (call_expression function: (identifier) @_require arguments: (arguments . (string) @from))) @within @other
  (#eq? @_require "require"))

[(identifier) (shorthand_property_identifier) (shorthand_property_identifier_pattern)] @use
(member_expression object: (this) property: (_) @own)
(import_statement) @other
(export_specifier alias: (_) @other)

(variable_declarator name: (_) @local)
(arrow_function parameter: (_) @local)
(for_in_statement left: (_) @local)
(catch_clause parameter: (_) @local)
(function_expression name: (_) @local)
(generator_function name: (_) @local)
(class name: (_) @local)
