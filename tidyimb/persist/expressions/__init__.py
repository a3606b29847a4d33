"""Polars expressions as data: a list of operations from a fixed table, each after its inputs.

Polars' own serialised form changes between versions and can hold a pickle, so no file has it.
"""
