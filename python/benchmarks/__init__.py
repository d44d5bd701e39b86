"""The benchmarks behind docs/performance.md and docs/functional.md."""
