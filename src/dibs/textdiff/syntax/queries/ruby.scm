(method name: (_) @name parameters: (_)? @parameters) @function @scope
(singleton_method object: (self) name: (_) @name parameters: (_)? @parameters) @function @scope
(class name: (_) @name) @class @owner
(module name: (_) @name) @class @owner
(assignment left: (constant) @name) @constant
[(block) (do_block) (lambda)] @scope

((call !receiver method: (identifier) @_require arguments: (argument_list . (string) @imported)) @everything
  (#any-of? @_require "require" "require_relative"))

[(identifier) (constant)] @use @own
(call receiver: (self) method: (_) @own)

(assignment left: [(identifier) (left_assignment_list)] @local)
(operator_assignment left: (identifier) @local)
(for pattern: (_) @local)
(in_clause pattern: (_) @local)
[(method_parameters) (block_parameters) (lambda_parameters) (exception_variable)] @local
