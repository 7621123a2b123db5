"""From a tool's schema and examples to the exact call that a request spells, or to the word that prevents one."""
