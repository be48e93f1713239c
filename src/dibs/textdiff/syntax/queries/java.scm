(package_declaration [(identifier) (scoped_identifier)] @package) @other
(class_declaration name: (_) @name) @class @owner
(interface_declaration name: (_) @name) @class @owner
(enum_declaration name: (_) @name) @class @owner
(record_declaration name: (_) @name) @class @owner
(method_declaration name: (_) @name parameters: (_) @parameters) @function @scope
(field_declaration declarator: (_ name: (_) @name)) @constant
(enum_constant name: (_) @name) @constant
(object_creation_expression (class_body) @owner)
[(constructor_declaration) (lambda_expression) (block)] @scope

(import_declaration (scoped_identifier) @imported .)
(import_declaration (_) @imported (asterisk) @everything)

(type_identifier) @use
(identifier) @use @own
(field_access object: (this) field: (_) @own)
(method_invocation object: (this) name: (_) @own)
(import_declaration) @other
(constructor_declaration name: (_) @other)
(element_value_pair key: (_) @other)

(formal_parameter name: (_) @local)
(catch_formal_parameter name: (_) @local)
(spread_parameter (variable_declarator name: (_) @local))
(local_variable_declaration declarator: (_ name: (_) @local))
(enhanced_for_statement name: (_) @local)
(resource name: (_) @local)
(instanceof_expression name: (_) @local)
(type_pattern (identifier) @local)
(type_parameter (type_identifier) @local)
(lambda_expression parameters: [(identifier) (inferred_parameters)] @local)
