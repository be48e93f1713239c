(function_item name: (_) @name parameters: (_) @parameters) @function @scope
(struct_item name: (_) @name) @class @scope
(enum_item name: (_) @name) @class @scope
(trait_item name: (_) @name) @class @owner
(type_item name: (_) @name) @class @scope
(const_item name: (_) @name) @constant
(static_item name: (_) @name) @constant
(impl_item type: [(type_identifier) @of (generic_type type: (type_identifier) @of)]) @owner
(impl_item) @owner
[(closure_expression) (function_signature_item)] @scope
(mod_item body: (_) @scope @module)

(scoped_use_list path: (_) @from list: (_) @within)
(use_declaration argument: [(identifier) (scoped_identifier)] @imported)
(use_list [(identifier) (scoped_identifier) (self)] @imported)
(use_as_clause path: (_) @imported alias: (_) @as)
(use_wildcard (_)? @imported) @everything

[(identifier) (type_identifier) (crate) (super)] @use
(call_expression function: (field_expression value: (self) field: (_) @own))
(scoped_identifier path: (identifier) @_self name: (_) @own (#eq? @_self "Self"))
[(use_declaration) (attribute_item) (inner_attribute_item) (macro_definition) (lifetime) (label)
  (visibility_modifier)] @other
(mod_item name: (_) @other)
(enum_variant name: (_) @other)
(macro_invocation macro: (identifier) @other)
(type_binding name: (_) @other)
(token_tree (identifier) @other . [":" "=" "!"])

(parameter pattern: (_) @local)
(let_declaration pattern: (_) @local)
(let_condition pattern: (_) @local)
(for_expression pattern: (_) @local)
(match_pattern . (_) @local)
(type_parameter name: (_) @local)
(closure_parameters) @local
(shorthand_field_identifier) @use
