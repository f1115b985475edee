"""The plugins that ship with the package. They use only what any other plugin can."""
