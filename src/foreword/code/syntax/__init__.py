"""Finding a file's definitions with tree-sitter, in a process of its own.

Nothing inside a process can bound a parser: some inputs take it gigabytes in a single step. So
`process` sends each file to a child, `__main__`, which the kernel ends at its limits. The child
cuts the file down to a `skeleton`, parses that with one of the `grammars`, and does a `walk` of the
tree. It imports nothing else of ours, so that it starts quickly.
"""
