([(function_definition declarator: [
    (function_declarator declarator: (identifier) @name parameters: (_) @parameters)
    (pointer_declarator (function_declarator declarator: (identifier) @name parameters: (_) @parameters))])
  (declaration declarator: [
    (function_declarator declarator: (identifier) @name parameters: (_) @parameters)
    (pointer_declarator (function_declarator declarator: (identifier) @name parameters: (_) @parameters))])]
  @function @scope)
(preproc_function_def name: (_) @name parameters: (_) @parameters) @function @scope
(struct_specifier name: (_) @name body: (_)) @class
(type_definition declarator: (type_identifier) @name) @class
(preproc_def name: (_) @name) @constant
(enumerator name: (_) @name) @constant
(declaration declarator: (init_declarator declarator: (identifier) @name)) @constant
[(function_definition) (field_declaration) (type_definition)] @scope

(preproc_include path: (string_literal) @imported) @everything

[(identifier) (type_identifier)] @use

(parameter_declaration declarator: (_) @local)
(init_declarator declarator: (_) @local)
(declaration declarator: [(identifier) (pointer_declarator) (array_declarator) (function_declarator)] @local)
(preproc_params) @local
