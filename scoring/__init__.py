"""Pure functions of a tool list. Nothing here uses the network, the store or the clock."""
