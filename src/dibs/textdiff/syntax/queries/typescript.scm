(abstract_class_declaration name: (_) @name) @class @owner
(interface_declaration name: (_) @name) @class @scope
(type_alias_declaration name: (_) @name) @class @scope
(enum_declaration name: (_) @name) @class
[(function_type) (constructor_type) (function_signature) (method_signature) (abstract_method_signature)
  (call_signature) (construct_signature) (index_signature)] @scope

(type_identifier) @use

(required_parameter pattern: (_) @local)
(optional_parameter pattern: (_) @local)
(type_parameter name: (_) @local)
(index_signature name: (_) @local)
(mapped_type_clause name: (_) @local)
(infer_type . (_) @local)
