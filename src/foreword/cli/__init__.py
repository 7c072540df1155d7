"""The `foreword` command."""
