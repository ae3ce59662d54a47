"""treelab beside its peers. Run `python -m benchmarks`; `docs/speed.md` has the method."""
