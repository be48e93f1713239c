; What JavaScript's grammar has and TypeScript's has not.
(formal_parameters) @local
