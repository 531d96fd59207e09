// Stands in for a system library that is too old: it has none of the symbol versions asked of it.

extern "C" int OldFunction() { return 0; }
