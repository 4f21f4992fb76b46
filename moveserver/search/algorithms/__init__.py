"""The built-in algorithms. `plugins/builtin.py` registers them through the pluggy hook."""
