(function_definition name: (_) @name parameters: (_) @parameters) @function @scope
(class_definition name: (_) @name) @class @owner
(expression_statement (assignment left: (identifier) @name)) @constant
[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope

(import_from_statement module_name: (_) @from) @within
(import_from_statement name: (dotted_name) @imported)
(import_from_statement name: (aliased_import name: (_) @imported alias: (_) @as))
(import_statement name: (dotted_name) @imported @as)
(import_statement name: (aliased_import name: (_) @imported alias: (_) @as))
(wildcard_import) @everything

(identifier) @use
(attribute object: (identifier) @_self attribute: (_) @own (#any-of? @_self "self" "cls"))
[(import_statement) (import_from_statement) (future_import_statement)] @other
(attribute attribute: (_) @other)
(keyword_argument name: (_) @other)

(parameters [(identifier) (list_splat_pattern) (dictionary_splat_pattern)] @local)
(typed_parameter . (_) @local)
(default_parameter name: (_) @local)
(typed_default_parameter name: (_) @local)
(assignment left: [(identifier) (pattern_list) (tuple_pattern) (list_pattern)] @local)
(for_statement left: (_) @local)
(for_in_clause left: (_) @local)
(named_expression name: (_) @local)
(function_definition type_parameters: (_) @local)
[(lambda_parameters) (as_pattern_target) (case_pattern)] @local
