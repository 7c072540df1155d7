"""Only the module that installed hooks name. The installer is in `foreword.install`."""
