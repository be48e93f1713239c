(package_clause (package_identifier) @package) @other
(function_declaration name: (_) @name parameters: (_) @parameters) @function @scope
(type_spec name: (_) @name) @class @scope
(type_alias name: (_) @name) @class
(const_spec (identifier) @name) @constant
(var_spec (identifier) @name) @constant
[(method_declaration) (func_literal) (function_type)] @scope

(import_spec !name path: (_) @imported)
(import_spec name: (package_identifier) @as path: (_) @imported)

[(identifier) (type_identifier) (package_identifier)] @use
(import_declaration) @other
(keyed_element key: (literal_element (identifier) @other))

(parameter_declaration (identifier) @local)
(variadic_parameter_declaration (identifier) @local)
(type_parameter_declaration (identifier) @local)
(short_var_declaration left: (_) @local)
(range_clause left: (_) @local)
(receive_statement left: (_) @local)
(type_switch_statement alias: (_) @local)
