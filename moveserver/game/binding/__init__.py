"""Bindings, which present each tier of rules to compiled code as one function table."""
