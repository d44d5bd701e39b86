"""From a paper's headline specifications to a config of library parts, and its costs."""
