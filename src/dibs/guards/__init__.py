"""The decisions of the hooks: values in, an objection or none out, and no I/O."""
